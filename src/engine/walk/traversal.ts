// What to ask of a walk: everything, the targets, the outputs, or one instance.

import { type Address, parseAddress } from '../../model/address.ts';
import { UNKNOWN, type ValueMap } from '../../model/value.ts';
import type { BlockDeclaration, Repeatable } from '../../spec/declarations.ts';
import { eachOf, type Instance } from '../../spec/evaluate/expand.ts';
import type { Frame } from './frame.ts';
import { blockIn, declaredAddresses, moduleAt } from './lookup.ts';
import { NOTHING } from './upstream.ts';
import type { InstanceNode } from './visitor.ts';
import type { Expansion, Walk } from './walk.ts';

export interface WalkedOutputs {
  readonly values: ValueMap;
  /** Those that wait on something that failed or was left out. */
  readonly blocked: ReadonlySet<string>;
}

/** Visits the selected instances. The rest is then expanded too, to tell it from what was removed. */
export async function walkSelection(walk: Walk): Promise<WalkedOutputs> {
  if (walk.selection.targets.length > 0) {
    await Promise.all(walk.selection.targets.map((target) => walkTo(walk, walk.root, target)));
    while (walk.background.length > 0) await walk.background.pop();
    walk.close();
  }
  const [, outputs] = await Promise.all([walk.allBlocks(walk.root), walkOutputs(walk)]);
  while (walk.background.length > 0) await walk.background.pop();
  return outputs;
}

export async function walkOutputs(walk: Walk): Promise<WalkedOutputs> {
  const names = [...walk.root.module.outputs.keys()].sort();
  const upstreams = await Promise.all(names.map((name) => walk.formula(walk.root, 'outputs', name)));
  return {
    values: new Map(names.map((name) => [name, walk.root.outputs.get(name) ?? null])),
    blocked: new Set(names.filter((_, index) => upstreams[index]?.blocked)),
  };
}

/** Visits what an address covers, and so all that it depends on. */
async function walkTo(walk: Walk, frame: Frame, { modules, block }: Address): Promise<unknown> {
  const [first, ...rest] = modules;
  if (first) {
    const call = frame.module.modules.get(first.name);
    if (!call) return undefined;
    return walk.inModule(frame, call, async (child) => {
      const isWanted = first.key === undefined || first.key === child.caller?.instance.key;
      if (isWanted) await walkTo(walk, child, { modules: rest, block });
      return NOTHING;
    });
  }
  if (!block) return walk.allBlocks(frame);
  const declaration = blockIn(frame.module, block);
  if (!declaration) return undefined;
  if (block.key === undefined) return walk.block(frame, declaration);
  const expansion = await walk.expansion(frame, declaration);
  const instance = expansion.instances?.get(block.key);
  return instance && walk.instance(frame, declaration, expansion, instance);
}

export interface Located {
  readonly node: InstanceNode;
  /** False if the spec has its block but not this instance: it is disabled, or its key is gone or unknown. */
  readonly inSpec: boolean;
}

/**
 * Visits what an instance depends on, but not the instance. Undefined if its block is not declared.
 * `standIn` is taken for the block's declaration.
 */
export async function locate(walk: Walk, address: Address, standIn?: BlockDeclaration): Promise<Located | undefined> {
  const { modules, block } = address;
  let frame = walk.root;
  let inSpec = true;
  for (const { name, key } of modules) {
    const parent = frame;
    const call = parent.module.modules.get(name);
    if (!call) return undefined;
    const expansion = await parent.once(`enter ${name}`, async () => {
      await walk.inModule(parent, call, async () => NOTHING);
      return walk.expansion(parent, call);
    });
    const child = parent.children.get(name)?.get(key);
    inSpec &&= child !== undefined;
    frame =
      child ??
      (await parent.once(`absent ${name} ${key}`, async () => walk.child(parent, call, expansion, absent(call, key))));
  }
  const declaration = standIn ?? blockIn(frame.module, block);
  if (!block || !declaration) return undefined;
  const expansion: Expansion = await walk.expansion(frame, declaration);
  const instance = expansion.instances?.get(block.key);
  const node = walk.node(frame, declaration, expansion, instance ?? absent(declaration, block.key));
  return { node, inSpec: inSpec && instance !== undefined };
}

/**
 * Evaluates deferred blocks as far as it can without their instances. That fixes the files and variables
 * that they read at their present values, for the apply and for a saved plan. It closes the walk.
 */
export async function previewDeferred(walk: Walk, deferred: Iterable<string>): Promise<void> {
  walk.close();
  for (const text of deferred) {
    const address = parseAddress(text);
    const module = moduleAt(walk.root.module, address.modules);
    const addresses =
      address.block || !module ? [address] : Array.from(declaredAddresses(module, `${text}.`), parseAddress);
    for (const each of addresses) (await locate(walk, each))?.node.evaluate('lenient');
  }
}

/** Stands in for an instance that the spec does not have, so that its block can still be evaluated. */
function absent(declaration: Repeatable, key: string | undefined): Instance {
  return { key, each: declaration.forEach && eachOf(key ?? UNKNOWN, UNKNOWN) };
}
