import { RecordGraph, type Records } from '../../decide/record-graph.ts';
import { protectedFrom, withoutRepeats } from '../../decide/refusals.ts';
import { recipeFor } from '../../decide/scripts.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { compareText } from '../../model/dict.ts';
import type { Change, Deferral, Plan, PlannedOutput, Skip } from '../../model/plan.ts';
import type { Claim, Unmatched } from './former-addresses.ts';
import { NOT_A_TARGET } from './left-out.ts';
import type { PlannedStep, PlanOptions, Removal } from './planned.ts';
import type { Planner } from './planner.ts';
import { recordView } from './views.ts';
import { importWarnings, leftOutWarnings, unmatchedMoveWarnings } from './warnings.ts';

export interface Findings {
  readonly options: PlanOptions;
  readonly records: Records;
  readonly planner: Planner;
  readonly removals: ReadonlyMap<string, Removal>;
  readonly moves: ReadonlyMap<string, Claim>;
  readonly unmatched: readonly Unmatched[];
  /** Removed instances that `--target` or `--exclude` leaves on record. */
  readonly leftOut: readonly Skip[];
  readonly deferred: readonly Deferral[];
  readonly outputs: readonly PlannedOutput[];
  readonly errors: readonly Diagnostic[];
  readonly unresolved: readonly Diagnostic[];
}

/** Applies the rules that need the whole picture, and puts the plan in order. */
export function assemble(findings: Findings): { plan: Plan; steps: ReadonlyMap<string, PlannedStep> } {
  const { options, records, planner, removals, leftOut } = findings;
  const steps = new Map(planner.steps);
  const changes = new Map(planner.changes);
  for (const [address, { action, reasons, desired }] of removals) {
    const record = records.get(address);
    const before = record ? recordView(record, desired) : null;
    changes.set(address, { address, action, conditional: false, reasons, before, after: null });
  }
  settleCaught(records, steps, changes);
  addMoves(findings, changes);
  const plan: Plan = {
    destroy: options.destroy,
    changes: byAddress([...changes.values()]),
    deferred: byAddress(findings.deferred),
    laterReads: byAddress(planner.laterReads),
    notices: byAddress(planner.notices),
    outputs: findings.outputs,
    skipped: byAddress([...planner.skips, ...leftOut.filter(({ reason }) => reason !== NOT_A_TARGET)]),
    unchanged: [...steps.keys()].filter((address) => !changes.has(address)).length,
    warnings: options.destroy
      ? []
      : [
          ...withoutRepeats(byAddress(planner.warnings)),
          ...leftOutWarnings(leftOut),
          ...importWarnings(steps, removals, records),
          ...unmatchedMoveWarnings(findings.unmatched, changes, records),
        ],
    errors: withoutRepeats(byAddress([...planner.errors, ...findings.errors, ...refusals(findings, changes)])),
    unresolved: byAddress(findings.unresolved),
  };
  return { plan, steps };
}

function isCertainDelete({ action, conditional }: Change): boolean {
  return action === 'delete' || (action === 'replace' && !conditional);
}

/** A conditional replacement that must go before a certain delete is as certain as that delete. */
function settleCaught(records: Records, steps: Map<string, PlannedStep>, changes: Map<string, Change>): void {
  const all = [...changes.values()];
  if (!all.some(({ action, conditional }) => action === 'replace' && conditional)) return;
  const certain = all.filter(isCertainDelete).map(({ address }) => address);
  for (const [address, catcher] of new RecordGraph(records).allDependents(certain)) {
    const [step, change] = [steps.get(address), changes.get(address)];
    if (!step || change?.action !== 'replace' || !change.conditional || step.decision.awaitsRead) continue;
    const reasons = [...change.reasons, `it is deleted before ${catcher}, which it depends on`];
    steps.set(address, { ...step, decision: { ...step.decision, conditional: false, reasons } });
    changes.set(address, { ...change, conditional: false, reasons });
  }
}

function addMoves({ moves, records, planner }: Findings, changes: Map<string, Change>): void {
  for (const [movedFrom, { to: address }] of moves) {
    const change = changes.get(address);
    const record = records.get(address);
    const view = record ? recordView(record, planner.steps.get(address)?.desired) : null;
    const after = view && new Map([...view].filter(([name]) => !['id', 'status', 'outputs', 'text'].includes(name)));
    const base = change ?? { address, action: 'record', reasons: [], before: view, after };
    const isOnlyMoved = base.action === 'record';
    changes.set(address, {
      ...base,
      action: isOnlyMoved ? 'move' : base.action,
      conditional: !isOnlyMoved && change?.conditional === true,
      reasons: [`moved from ${movedFrom}`, ...base.reasons],
      movedFrom,
    });
  }
}

function refusals({ records, planner, removals }: Findings, changes: ReadonlyMap<string, Change>): Diagnostic[] {
  return [...changes.values()].filter(isCertainDelete).flatMap(({ address, action }) => {
    const record = records.get(address);
    const desired = (removals.get(address) ?? planner.steps.get(address))?.desired;
    const isProtected = record
      ? recipeFor(record, desired).settings.prevent_destroy
      : desired?.settings.prevent_destroy;
    return isProtected ? protectedFrom(action === 'delete' ? action : 'replace', address, desired) : [];
  });
}

function byAddress<T extends { readonly address?: string }>(items: readonly T[]): T[] {
  return items.toSorted((left, right) => compareText(left.address ?? '', right.address ?? ''));
}
