import { editsBetween } from '../../decide/moves.ts';
import { RecordGraph } from '../../decide/record-graph.ts';
import { withoutRepeats } from '../../decide/refusals.ts';
import { recipeFor } from '../../decide/scripts.ts';
import { diagnosticsOf } from '../../model/diagnostic.ts';
import { sameJson } from '../../model/json.ts';
import { keysWhere } from '../../model/maps.ts';
import type { ApplySummary } from '../../model/plan.ts';
import type { StateWriter } from '../../model/record.ts';
import type { ValueMap } from '../../model/value.ts';
import { Tools } from '../execution/data-sources.ts';
import { Preflight } from '../execution/preflight.ts';
import { outputsToRecord, recordedOutputs } from '../plan/outputs.ts';
import type { Planned } from '../plan/planned.ts';
import type { Run } from '../run.ts';
import { walkSelection } from '../walk/traversal.ts';
import { Walk } from '../walk/walk.ts';
import { Applier, type ApplyParts } from './applier.ts';
import { Destroyer } from './delete-scheduler.ts';
import { Operations } from './operations.ts';
import { Pruner } from './orphan-remover.ts';
import { Report, STOPPED } from './progress.ts';
import { Ledger } from './record-store.ts';

/** Stores what the plan learned that changes no object: recovered results, moves and first baselines. */
export async function storeFindings({ state, leftovers }: Run, planned: Planned): Promise<void> {
  const edits = editsBetween(state.current.resources, planned.records);
  if (edits.length > 0) await state.commit(edits);
  leftovers.discard();
}

/** Carries out a plan that has no errors. Failures of single changes are in the summary. */
export async function applyPlan(run: Run, planned: Planned, { failFast = false } = {}): Promise<ApplySummary> {
  const { plan } = planned;
  const startedAt = performance.now();
  await storeFindings(run, planned);
  const report = new Report(run, failFast);
  const parts = assembleParts(run, planned, report);
  run.observer.emit({ type: 'phase-started', phase: 'apply', total: plan.changes.length });
  try {
    await applyInOrder(run, planned, parts);
  } catch (error) {
    report.failures.push(...diagnosticsOf(error));
  }
  const whyLeft = report.failures.length > 0 ? 'something before it failed' : STOPPED;
  for (const { address } of plan.changes) report.skip(address, whyLeft);
  run.observer.emit({ type: 'phase-finished', phase: 'apply' });
  return {
    destroy: plan.destroy,
    done: report.done,
    failures: withoutRepeats([...report.failures, ...parts.pruner.unresolved]),
    skipped: [...plan.skipped.filter(({ address }) => !report.hasEnded(address)), ...report.skipped],
    unneeded: report.unneeded,
    outputs: recordedOutputs(run.state.current.outputs),
    interrupted: run.signal.aborted,
    elapsedMs: performance.now() - startedAt,
  };
}

function assembleParts(run: Run, planned: Planned, report: Report): ApplyParts {
  const tools = new Tools(run, run.state.current.resources, planned.answers.data, report.stop);
  const ledger = new Ledger(run.state);
  const operations = new Operations(tools.scripts, ledger);
  const destroyer = new Destroyer(planned.records, { gate: tools.gate, ledger, operations, report });
  const pruner = new Pruner(tools, planned, destroyer, report);
  return { tools, ledger, operations, destroyer, pruner, preflight: new Preflight(tools), report };
}

async function applyInOrder(run: Run, planned: Planned, parts: ApplyParts): Promise<void> {
  const { destroyer, pruner, report } = parts;
  const { plan, steps, options } = planned;
  for (const { address, action } of plan.changes) if (action === 'move') report.finish(address, action);
  for (const [address, { decision, desired }] of steps) {
    if (decision.action !== 'replace' || decision.awaitsRead || decision.adopts) continue;
    destroyer.doom(address, { action: 'replace', desired });
  }
  const replaced = keysWhere(steps, ({ decision }) => decision.action === 'replace');
  await checkEarlyDeletes(planned, replaced, parts);
  const createsWait = await pruner.removeFirst(planned.removals, replaced);
  if (!plan.destroy) {
    const walk = new Walk(run.configuration, new Applier(parts, planned, createsWait), {
      selection: options,
      applying: true,
    });
    await storeOutputs(run.state, (await walkSelection(walk)).values);
  }
  await pruner.removeLast();
  await pruner.dropBridges();
  if (plan.destroy && report.failures.length + report.skipped.length === 0) {
    const remaining: ValueMap = new Map(
      plan.outputs.flatMap(({ name, after }) => (after === undefined ? [] : [[name, after]])),
    );
    await storeOutputs(run.state, remaining);
  }
}

/** A replacement that depends on something that goes is deleted first, long before its own turn. */
async function checkEarlyDeletes(
  { plan, steps, records, removals }: Planned,
  replaced: readonly string[],
  { preflight, destroyer }: ApplyParts,
): Promise<void> {
  if (replaced.length === 0) return;
  const deleted = keysWhere(removals, ({ action }) => action === 'delete');
  const going = [...replaced, ...deleted, ...plan.deferred.flatMap(({ recorded }) => recorded)];
  const checks = Array.from(new RecordGraph(records).allDependents(going).keys(), async (address) => {
    const [step, record] = [steps.get(address), records.get(address)];
    if (!record || !step?.desired || step.decision.action !== 'replace') return;
    const { scripts, settings } = recipeFor(record, step.desired);
    const hostInUse = scripts.delete === undefined ? undefined : settings.connection?.host;
    await preflight
      .beforeEarlyDelete(step.desired, hostInUse)
      .catch((error: unknown) => destroyer.veto(address, diagnosticsOf(error)));
  });
  await Promise.all(checks);
}

export async function storeOutputs(state: StateWriter, values: ValueMap): Promise<void> {
  const outputs = outputsToRecord(values, state.current.outputs);
  if (!sameJson(outputs, state.current.outputs)) await state.commit([{ outputs }]);
}
