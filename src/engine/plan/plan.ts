import { applyMoves } from '../../decide/graph/moves.ts';
import type { Records } from '../../decide/graph/record-graph.ts';
import { heldUntilLast, isCovered, isPartial, isTargeted, selectRemoved } from '../../decide/graph/targeting.ts';
import { blockOf } from '../../model/address.ts';
import { UserError } from '../../model/diagnostic.ts';
import { keysWhere, mapValues } from '../../model/util/maps.ts';
import { sortNaturally } from '../../model/util/natural-order.ts';
import { recoverRecords } from '../execution/crash-recovery.ts';
import { type Answers, startExecution } from '../execution/execution.ts';
import type { Run } from '../run.ts';
import { checkLeftOut, walkAssertions } from '../walk/assertions.ts';
import { resourceConcealer } from '../walk/conceal.ts';
import { RecordedView } from '../walk/recorded-view.ts';
import { previewDeferred, type WalkedOutputs, walkSelection } from '../walk/traversal.ts';
import { Walk } from '../walk/walk.ts';
import { assemble, type PlanParts } from './assemble.ts';
import { type FormerAddresses, findFormerAddresses } from './former-addresses.ts';
import { guardsOf, moduleGuardWarnings, withGuards } from './guards.ts';
import { findOrphans, markOpenMoves, movesToMissingKeys, stillInSpec } from './orphans.ts';
import { planOutputs, recordedOutputs } from './outputs.ts';
import { checkPatterns } from './patterns.ts';
import type { Planned, PlanOptions } from './planned.ts';
import { Planner } from './planner.ts';
import { planRemovals, type RemovalContext, type Removals } from './removals.ts';
import { reviewed } from './review.ts';
import { withRollouts } from './rollouts.ts';

/** Compares the spec with the record. It runs `read` scripts and writes nothing. */
export async function makePlan(run: Run, requested: PlanOptions, given?: Answers): Promise<Planned> {
  const options = { ...requested, time: requested.time ?? run.machine.now() };
  const { root } = run.configuration.spec;
  const recovered = recoverRecords(run);
  const former = findFormerAddresses(root, recovered);
  const moves = mapValues(former.moves, ({ to }) => to);
  const records = applyMoves(recovered, moves);
  const mistakes = [...(options.destroy ? [] : former.errors), ...checkPatterns(options, root, records)];
  if (mistakes.length > 0) throw new UserError(mistakes);

  const guards = guardsOf(run, options);
  const answers = given ?? { readings: new Map(), data: new Map() };
  const { reader, dataSources, preflight, limiter, executor } = startExecution(run, records, answers);
  const planner = new Planner(run, { reader, dataSources, preflight }, options, records);
  const walk = new Walk(run.configuration, planner, { selection: options, conceal: resourceConcealer(run, records) });
  const reads = [...records.values()].filter((record) => options.refresh && record.scripts.read !== undefined).length;
  run.observer.emit({ type: 'phase-started', phase: 'refresh', total: given ? 0 : reads + root.data.size });
  try {
    const walked = options.destroy ? undefined : await walkSelection(walk);
    const { removed, ...orphans } = await planOrphans({ run, reader, options, records }, walk, planner, former);
    const { removals, errors } = orphans;
    const values = walked ?? (await outputsAfterDestroy(run, options, records, removals));
    if (walked) {
      errors.push(...stillInSpec(former, walk), ...checkPatterns(options, root, records, walk.instances));
      errors.push(...movesToMissingKeys(former, walk));
    }
    markOpenMoves(records, former, walked && walk);
    const assertions = walked && (await walkAssertions(walk, (failures) => errors.push(...failures)));
    if (assertions && isPartial(options)) {
      const unchanged = new Map(
        [...records].filter(([address]) => !planner.changes.has(address) && !removals.has(address)),
      );
      errors.push(...(await checkLeftOut(run, unchanged, options, assertions, dataSources.valueFor)));
    }
    planner.warnings.push(...moduleGuardWarnings(run.configuration));
    await previewDeferred(walk, planner.deferrals.keys());
    const outputs = planOutputs(values, run.state.current.outputs);
    const assembled = assemble({ ...former, ...orphans, options, records, planner, outputs });
    const { shrinking } = planner;
    const planned = { ...assembled, options, answers, records, removals, removed, shrinking, assertions, guards: [] };
    const checked = await reviewed(run, planned, given || !options.refresh ? undefined : { limiter, executor });
    return withGuards(withRollouts(checked, walk.rollouts), guards, options.overrideGuard);
  } finally {
    run.observer.emit({ type: 'phase-finished', phase: 'refresh' });
  }
}

/** What becomes of the records that the walk did not find in the spec. */
async function planOrphans(
  context: RemovalContext,
  walk: Walk,
  planner: Planner,
  { forgotten }: FormerAddresses,
): Promise<Removals & Pick<PlanParts, 'leftOut' | 'deferred'> & Pick<Planned, 'removed'>> {
  const { options, records } = context;
  const { removed, undecided } = findOrphans(records, options.destroy ? undefined : walk);
  const isWanted = (address: string): boolean => isTargeted(options, address) || walk.wholeBlocks.has(blockOf(address));
  const replaced = keysWhere(planner.changes, ({ action }) => action === 'replace');
  const { selected, leftOut } = selectRemoved(removed, records, options, isWanted, replaced);
  const found = await planRemovals(context, selected, forgotten);
  const mayChange = (address: string): boolean => isWanted(address) && !isCovered(options.excludes, address);
  const deferred = Array.from(planner.deferrals, ([address, reason]) => {
    return { address, reason, recorded: sortNaturally(undecided.get(address) ?? []).filter(mayChange) };
  });
  const taken = new Set([...planner.instances.keys(), ...selected, ...deferred.flatMap(({ recorded }) => recorded)]);
  const held = options.destroy ? [] : heldUntilLast(found.removals, records, options, (address) => taken.has(address));
  for (const { address } of held) found.removals.delete(address);
  return { ...found, deferred, leftOut: [...leftOut, ...held], removed: new Set(removed) };
}

/** A partial destroy takes along only the outputs that depend on what it deletes. */
async function outputsAfterDestroy(
  run: Run,
  options: PlanOptions,
  records: Records,
  removals: ReadonlyMap<string, unknown>,
): Promise<WalkedOutputs> {
  if (!isPartial(options)) return { values: new Map(), blocked: new Set() };
  const values = new Map(recordedOutputs(run.state.current.outputs));
  const { walk } = new RecordedView(run, new Map([...records].filter(([address]) => !removals.has(address))));
  for (const name of walk.root.module.outputs.keys()) {
    if ((await walk.formula(walk.root, 'outputs', name)).pending) values.delete(name);
  }
  return { values, blocked: new Set() };
}
