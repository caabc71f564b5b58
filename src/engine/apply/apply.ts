import { editsBetween } from '../../decide/graph/moves.ts';
import { mayBeDeletedAhead } from '../../decide/graph/order.ts';
import { RecordGraph } from '../../decide/graph/record-graph.ts';
import { firstInLine, isUnfinished } from '../../decide/graph/rollout.ts';
import { isPartial } from '../../decide/graph/targeting.ts';
import { diagnosticsOf, withoutRepeats } from '../../model/diagnostic.ts';
import type { ApplySummary } from '../../model/plan.ts';
import type { StateWriter } from '../../model/record.ts';
import { sameJson } from '../../model/util/json.ts';
import { keysWhere } from '../../model/util/maps.ts';
import type { ValueMap } from '../../model/value.ts';
import { monotonicNow } from '../../platform/machine.ts';
import { startExecution } from '../execution/execution.ts';
import { Poller } from '../execution/poller.ts';
import { outputsToRecord, recordedOutputs } from '../plan/outputs.ts';
import type { Planned } from '../plan/planned.ts';
import { Rollouts } from '../rollout/rollouts.ts';
import type { Run } from '../run.ts';
import { checkLeftOut, walkAssertions } from '../walk/assertions.ts';
import { resourceConcealer } from '../walk/conceal.ts';
import { walkSelection } from '../walk/traversal.ts';
import { Walk } from '../walk/walk.ts';
import { Admissions } from './admissions.ts';
import { Applier, type ApplierParts } from './applier.ts';
import { DeleteScheduler } from './delete-scheduler.ts';
import { Operations } from './operations.ts';
import { OrphanRemover } from './orphan-remover.ts';
import { Progress } from './progress.ts';
import { RecordStore } from './record-store.ts';
import { RecordedDependencies } from './recorded-dependencies.ts';

/** Stores what a plan or a refresh learned that changes no object: recovered results, moves and first baselines. */
export async function storeFindings({ state, recovery }: Run, { records }: Pick<Planned, 'records'>): Promise<void> {
  const edits = editsBetween(state.current.resources, records);
  if (edits.length > 0) await state.commit(edits);
  recovery.discard();
}

export interface ApplyOptions {
  readonly failFast?: boolean;
  /** Stands in for `new Operations`, so that `shellform test` can add its checks to every change. */
  readonly makeOperations?: (...parts: ConstructorParameters<typeof Operations>) => Operations;
}

/** Carries out a plan that has no errors. Failures of single changes are in the summary. */
export async function applyPlan(run: Run, planned: Planned, options: ApplyOptions = {}): Promise<ApplySummary> {
  const { plan } = planned;
  const startedAt = monotonicNow();
  await storeFindings(run, planned);
  const parts = assembleParts(run, planned, options);
  const { progress } = parts;
  run.observer.emit({ type: 'phase-started', phase: 'apply', total: plan.changes.length });
  try {
    await applyInOrder(run, planned, parts);
  } catch (error) {
    progress.failures.push(...diagnosticsOf(error));
  }
  const kind = progress.failures.length > 0 ? 'earlier-failure' : 'stopped';
  for (const { address } of plan.changes) progress.skip(address, { kind });
  run.observer.emit({ type: 'phase-finished', phase: 'apply' });
  const { done, skipped, unneeded } = progress.summarize();
  return {
    destroy: plan.destroy,
    done,
    failures: withoutRepeats([...progress.failures, ...parts.orphans.unresolved]),
    skipped: [...plan.skipped.filter(({ address }) => !progress.hasEnded(address)), ...skipped],
    unneeded,
    outputs: recordedOutputs(run.state.current.outputs),
    interrupted: run.signal.aborted,
    elapsedMs: monotonicNow() - startedAt,
  };
}

function assembleParts(run: Run, planned: Planned, options: ApplyOptions): ApplierParts {
  const { failFast = false, makeOperations = (...parts) => new Operations(...parts) } = options;
  const records = run.state.current.resources;
  const dependencies = new RecordedDependencies(run.state, planned);
  const rollouts = new Rollouts(
    firstInLine(planned.records, planned.removed, planned.rollouts),
    (address) => isUnfinished(records.get(address)) && !dependencies.isOrphan(address),
  );
  const progress = new Progress(run, failFast, rollouts);
  const answers = { data: planned.answers.data, readings: new Map() };
  const execution = startExecution(run, records, answers, progress.stop);
  const { limiter, executor, reader } = execution;
  const store = new RecordStore(run.state, () => run.machine.now());
  const operations = makeOperations(executor, new Poller(run, executor), store);
  const deletes = new DeleteScheduler(planned, { limiter, store, operations, progress, rollouts });
  const planning = { run, reader, options: planned.options, records };
  const admissions = new Admissions(planned, deletes);
  const orphans = new OrphanRemover(planned, { admissions, deletes, dependencies, progress, planning });
  return { ...execution, store, dependencies, operations, deletes, admissions, orphans, progress, rollouts };
}

/** Follows the rules under "Order" in docs/planning.md. */
async function applyInOrder(run: Run, planned: Planned, parts: ApplierParts): Promise<void> {
  const { orphans, dependencies, progress } = parts;
  const { plan, instances, options } = planned;
  for (const { address, action } of plan.changes) if (action === 'move') progress.finish(address, action);
  const replaced = keysWhere(instances, ({ decision }) => decision.action === 'replace');
  if (replaced.length > 0) await scheduleReplacements(planned, replaced, parts);
  const createBlocker = await orphans.removeFirst(planned.removals, replaced);
  if (!plan.destroy) {
    const applier = new Applier(planned, parts, createBlocker);
    const conceal = resourceConcealer(run, run.state.current.resources);
    const walk = new Walk(run.configuration, applier, { selection: options, applying: true, conceal });
    const [{ values }] = await Promise.all([walkSelection(walk), checkOpenAssertions(walk, planned, progress)]);
    await storeOutputs(run.state, values);
    if (planned.assertions && isPartial(options) && progress.failures.length === 0 && !progress.stop.aborted) {
      const { resources } = run.state.current;
      progress.failures.push(
        ...(await checkLeftOut(run, resources, options, planned.assertions, parts.dataSources.valueFor)),
      );
    }
  }
  await orphans.removeLast();
  await dependencies.dropBridges();
  if (plan.destroy && progress.isClean) {
    const remaining = plan.outputs.flatMap(({ name, after }) => (after === undefined ? [] : [[name, after] as const]));
    await storeOutputs(run.state, new Map(remaining));
  }
}

async function checkOpenAssertions(walk: Walk, { assertions }: Planned, progress: Progress): Promise<void> {
  if (!assertions?.open.size) return;
  const { held, leftOut } = assertions;
  await walkAssertions(
    walk,
    (errors) => progress.halt(errors),
    (id) => held.has(id) || leftOut.has(id),
  );
}

/** A replacement that depends on something that goes is deleted before its own turn, so its create is checked now. */
async function scheduleReplacements(
  { plan, instances, records, removals }: Planned,
  replaced: readonly string[],
  { preflight, deletes }: Pick<ApplierParts, 'preflight' | 'deletes'>,
): Promise<void> {
  const deleted = keysWhere(removals, ({ action }) => action === 'delete');
  const going = [...replaced, ...deleted, ...plan.deferred.flatMap(({ recorded }) => recorded)];
  const dependents = new RecordGraph(records).allDependents(going);
  const checks = Array.from(instances, async ([address, { decision, desired }]) => {
    const record = records.get(address);
    if (!record || !desired || !mayBeDeletedAhead(decision)) return;
    deletes.add({ address, action: 'replace', desired });
    if (!dependents.has(address)) return;
    await preflight.beforeDeleteAhead(desired, record).catch((error) => deletes.veto(address, diagnosticsOf(error)));
  });
  await Promise.all(checks);
}

export async function storeOutputs(state: StateWriter, values: ValueMap): Promise<void> {
  const outputs = outputsToRecord(values, state.current.outputs);
  if (!sameJson(outputs, state.current.outputs)) await state.commit([{ outputs }]);
}
