// A module instance holds its turn in a rollout until all of it is done. So each output of such a call may wait for
// every var of the call, and references that are sound without `rollout` can form a cycle with it.
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { ModuleCall, ModuleDeclaration } from '../declarations.ts';
import { buildGraph, findCycles, findVarUse, type VarUse } from './graph.ts';

export class RolloutCycles {
  /** For each module that has such a call, however deep. */
  readonly #varUses = new Map<ModuleDeclaration, VarUse>();

  /** For a module that has no other cycle, after the modules that it calls. `plainUse` disregards rollouts. */
  find(module: ModuleDeclaration, plainUse: (call: ModuleCall) => VarUse): Diagnostic[] {
    const calls = [...module.modules.values()];
    if (!calls.some((call) => call.rollout || this.#varUses.has(call.module))) return [];
    const graph = buildGraph(module, (call) =>
      call.rollout ? everyVar(call) : (this.#varUses.get(call.module) ?? plainUse(call)),
    );
    this.#varUses.set(module, findVarUse(module, graph));
    return findCycles(graph).map((cycle) => ({
      ...cycle,
      message: `A module call with "rollout" is given a value that waits for the call itself. ${cycle.message}`,
      hint:
        'A rollout finishes one module instance before the next, so all its vars are needed before its outputs. ' +
        'Split the module in two, or move "rollout" to a resource inside it.',
    }));
  }
}

function everyVar({ vars, module }: ModuleCall): VarUse {
  const blocks = new Set(vars.keys());
  return { blocks, outputs: new Map(Array.from(module.outputs.keys(), (name) => [name, blocks])) };
}
