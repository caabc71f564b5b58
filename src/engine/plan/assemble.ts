import { describeBlocker } from '../../decide/graph/blockers.ts';
import { aheadOf } from '../../decide/graph/order.ts';
import { RecordGraph, type Records } from '../../decide/graph/record-graph.ts';
import type { LeftOut } from '../../decide/graph/targeting.ts';
import { protectionErrors } from '../../decide/guards/refusals.ts';
import { type Diagnostic, withoutRepeats } from '../../model/diagnostic.ts';
import type { Change, Plan } from '../../model/plan.ts';
import { sortNaturallyBy } from '../../model/util/natural-order.ts';
import type { FormerAddresses } from './former-addresses.ts';
import type { PlannedInstance, PlanOptions } from './planned.ts';
import type { Planner } from './planner.ts';
import type { Removals } from './removals.ts';
import { builtInOf, recordView } from './views.ts';
import { hostWarnings, importWarnings, leftOutWarnings, unmatchedMoveWarnings } from './warnings.ts';

export interface PlanParts
  extends Removals,
    Pick<FormerAddresses, 'moves' | 'unmatched'>,
    Pick<Plan, 'deferred' | 'outputs'> {
  readonly options: PlanOptions;
  readonly records: Records;
  readonly planner: Planner;
  /** Removed instances that `--target` or `--exclude` leaves on record. */
  readonly leftOut: readonly LeftOut[];
}

/** Applies the rules that need the whole picture, and puts the plan in order. */
export function assemble(parts: PlanParts): { plan: Plan; instances: ReadonlyMap<string, PlannedInstance> } {
  const { options, records, planner, removals, leftOut } = parts;
  const instances = new Map(planner.instances);
  const changes = new Map(planner.changes);
  for (const [address, { action, reasons, desired }] of removals) {
    const record = records.get(address);
    const before = record ? recordView(record, desired) : null;
    const builtIn = builtInOf(desired);
    changes.set(address, { address, action, conditional: false, reasons, before, after: null, builtIn });
  }
  confirmReplacements(records, instances, changes);
  addMoves(parts, changes);
  const skipped = leftOut.flatMap(({ address, blocker }) =>
    blocker.kind === 'not-a-target' ? [] : { address, reason: describeBlocker(blocker, address) },
  );
  const plan: Plan = {
    destroy: options.destroy,
    changes: byAddress([...changes.values()]),
    deferred: byAddress(parts.deferred),
    laterReads: byAddress(planner.laterReads),
    notices: byAddress(planner.notices),
    outputs: parts.outputs,
    skipped: byAddress([...planner.skips, ...skipped]),
    unchanged: [...instances.keys()].filter((address) => !changes.has(address)).length,
    warnings: options.destroy
      ? []
      : [
          ...withoutRepeats(byAddress(planner.warnings)),
          ...leftOutWarnings(leftOut),
          ...importWarnings(instances, removals, records),
          ...hostWarnings(instances, records),
          ...unmatchedMoveWarnings(parts.unmatched, changes, records),
        ],
    errors: withoutRepeats(byAddress([...planner.errors, ...parts.errors, ...refusals(parts, changes)])),
    unresolved: byAddress(parts.unresolved),
  };
  return { plan, instances };
}

function isCertainDelete({ action, conditional }: Change): boolean {
  return action === 'delete' || (action === 'replace' && !conditional);
}

function confirmReplacements(
  records: Records,
  instances: Map<string, PlannedInstance>,
  changes: Map<string, Change>,
): void {
  const all = [...changes.values()];
  if (!all.some(({ action, conditional }) => action === 'replace' && conditional)) return;
  const certain = all.filter(isCertainDelete).map(({ address }) => address);
  for (const [address, dependency] of new RecordGraph(records).allDependents(certain)) {
    const [instance, change] = [instances.get(address), changes.get(address)];
    if (!instance || !change) continue;
    const decision = aheadOf(dependency, instance.decision);
    instances.set(address, { ...instance, decision });
    changes.set(address, { ...change, conditional: decision.conditional, reasons: decision.reasons });
  }
}

function addMoves({ moves, records, planner }: PlanParts, changes: Map<string, Change>): void {
  for (const [movedFrom, { to: address }] of moves) {
    const change = changes.get(address);
    const record = records.get(address);
    const view = record ? recordView(record, planner.instances.get(address)?.desired) : null;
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

function refusals({ records, planner, removals }: PlanParts, changes: ReadonlyMap<string, Change>): Diagnostic[] {
  return [...changes.values()].filter(isCertainDelete).flatMap(({ address, action }) => {
    const desired = (removals.get(address) ?? planner.instances.get(address))?.desired;
    return protectionErrors(action === 'delete' ? action : 'replace', address, records.get(address), desired);
  });
}

function byAddress<T extends { readonly address?: string }>(items: readonly T[]): T[] {
  return sortNaturallyBy(items, ({ address = '' }) => address);
}
