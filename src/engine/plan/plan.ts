import { applyMoves } from '../../decide/moves.ts';
import type { Records } from '../../decide/record-graph.ts';
import { blockOf } from '../../model/address.ts';
import { UserError } from '../../model/diagnostic.ts';
import { keysWhere } from '../../model/maps.ts';
import { recoverRecords } from '../execution/crash-recovery.ts';
import { Tools } from '../execution/data-sources.ts';
import { Reader } from '../execution/object-reader.ts';
import type { Run } from '../run.ts';
import { RecordedView } from '../walk/recorded-view.ts';
import { isCovered, isPartial } from '../walk/selection.ts';
import { previewDeferred, type WalkedOutputs, walkSelection } from '../walk/traversal.ts';
import { Walk } from '../walk/walk.ts';
import { assemble, type Findings } from './assemble.ts';
import { type FormerAddresses, findFormerAddresses } from './former-addresses.ts';
import { heldUntilLast, selectRemoved } from './left-out.ts';
import { movesToMissingKeys, sortRecords, stillInSpec } from './orphans.ts';
import { planOutputs, remainingOutputs } from './outputs.ts';
import { checkPatterns } from './patterns.ts';
import type { Answers, Planned, PlanOptions } from './planned.ts';
import { Planner } from './planner.ts';
import { RemovalPlanner, type Removals } from './removals.ts';

/** Compares the spec with the record. It runs `read` scripts and writes nothing. */
export async function makePlan(run: Run, options: PlanOptions, given?: Answers): Promise<Planned> {
  const { root } = run.configuration.spec;
  const recovered = recoverRecords(run);
  const former = findFormerAddresses(root, recovered);
  const records = applyMoves(recovered, new Map(Array.from(former.moves, ([from, { to }]) => [from, to])));
  const mistakes = [...(options.destroy ? [] : former.errors), ...checkPatterns(options, root, records)];
  if (mistakes.length > 0) throw new UserError(mistakes);

  const answers = given ?? { readings: new Map(), data: new Map() };
  const tools = new Tools(run, records, answers.data);
  tools.concealRecords();
  const reader = new Reader(tools, options, answers.readings);
  const planner = new Planner(tools, reader, options, records);
  const walk = new Walk(run.configuration, planner, { selection: options });
  const reads = [...records.values()].filter((record) => options.refresh && record.scripts.read !== undefined).length;
  run.observer.emit({ type: 'phase-started', phase: 'refresh', total: given ? 0 : reads + root.data.size });
  try {
    const walked = options.destroy ? undefined : await walkSelection(walk);
    const remover = new RemovalPlanner(tools, reader, options, records);
    const { removed, removals, errors, ...leaving } = await planLeaving({
      options,
      records,
      walk,
      planner,
      remover,
      former,
    });
    const outputs = walked ?? (await outputsAfterDestroy(run, options, records, removals));
    if (walked) errors.push(...stillInSpec(former, walk), ...checkPatterns(options, root, records, walk.instances));
    if (walked) errors.push(...movesToMissingKeys(former, walk));
    await previewDeferred(walk, planner.deferrals.keys());
    const planned = {
      outputs: planOutputs(outputs, run.state.current.outputs),
      moves: former.moves,
      unmatched: former.unmatched,
    };
    const { plan, steps } = assemble({ options, records, planner, removals, errors, ...leaving, ...planned });
    const { shrinking } = planner;
    return { plan, options, answers, records, steps, removals, removed, shrinking };
  } finally {
    run.observer.emit({ type: 'phase-finished', phase: 'refresh' });
  }
}

interface Walked {
  readonly options: PlanOptions;
  readonly records: Records;
  readonly walk: Walk;
  readonly planner: Planner;
  readonly remover: RemovalPlanner;
  readonly former: FormerAddresses;
}

type Leaving = Removals & Pick<Findings, 'leftOut' | 'deferred'> & Pick<Planned, 'removed'>;

/** What becomes of the records that the walk did not claim. */
async function planLeaving({ options, records, walk, planner, remover, former }: Walked): Promise<Leaving> {
  const { removed, undecided } = sortRecords(records, options.destroy ? undefined : walk);
  const isWanted = (address: string): boolean =>
    options.targets.length === 0 || isCovered(options.targets, address) || walk.wholeBlocks.has(blockOf(address));
  const replaced = keysWhere(planner.changes, ({ action }) => action === 'replace');
  const { selected, leftOut } = selectRemoved(removed, records, options, isWanted, replaced);
  const found = await remover.plan(selected, former.forgotten);
  const deferred = Array.from(planner.deferrals, ([address, reason]) => {
    const recorded = (undecided.get(address) ?? []).filter(
      (each) => isWanted(each) && !isCovered(options.excludes, each),
    );
    return { address, reason, recorded: recorded.sort() };
  });
  const taken = new Set([...planner.steps.keys(), ...selected, ...deferred.flatMap(({ recorded }) => recorded)]);
  const held = heldUntilLast(found.removals, records, options, (address) => taken.has(address));
  for (const { address } of held) found.removals.delete(address);
  return { ...found, deferred, leftOut: [...leftOut, ...held], removed: new Set(removed) };
}

/** A partial destroy takes along only the outputs that depend on what it deletes. */
async function outputsAfterDestroy(
  { configuration, state }: Run,
  options: PlanOptions,
  records: Records,
  removals: ReadonlyMap<string, unknown>,
): Promise<WalkedOutputs> {
  if (!isPartial(options)) return remainingOutputs(state.current.outputs, () => true);
  const { walk } = new RecordedView(configuration, new Map([...records].filter(([address]) => !removals.has(address))));
  const gone = new Set<string>();
  for (const name of walk.root.module.outputs.keys()) {
    if ((await walk.formula(walk.root, 'outputs', name)).pending) gone.add(name);
  }
  return remainingOutputs(state.current.outputs, (name) => gone.has(name));
}
