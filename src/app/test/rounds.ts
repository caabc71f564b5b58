// The plans and applies of a test. Each opens the state anew, as a command would.

import { isKnown } from '../../decide/inputs.ts';
import { applyPlan } from '../../engine/apply/apply.ts';
import { startExecution } from '../../engine/execution/execution.ts';
import { makePlan } from '../../engine/plan/plan.ts';
import type { Planned } from '../../engine/plan/planned.ts';
import type { Run } from '../../engine/run.ts';
import { CheckedOperations, type Checking } from '../../engine/testing/checked-operations.ts';
import { nameTaken } from '../../engine/testing/findings.ts';
import { identityOf, type TestNotes } from '../../engine/testing/notes.ts';
import type { LaterInputs } from '../../engine/testing/protection.ts';
import { RecordedView } from '../../engine/walk/recorded-view.ts';
import { locate } from '../../engine/walk/traversal.ts';
import { parseAddress } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { ApplySummary } from '../../model/plan.ts';
import { type PlanRequest, planOptions } from '../plan.ts';
import type { LocatedProject } from '../project/locate.ts';

/** Throws if the plan has errors, or was cut short. */
export async function checkedPlan(run: Run, request: PlanRequest = {}): Promise<Planned> {
  const planned = await makePlan(run, planOptions(request));
  if (planned.plan.errors.length > 0 || run.signal.aborted) throw new UserError(planned.plan.errors);
  return planned;
}

/** Throws if a change fails, or the apply is cut short. */
export async function checkedApply(run: Run, planned: Planned, checking: Checking): Promise<ApplySummary> {
  const summary = await applyPlan(run, planned, {
    makeOperations: (...parts) => new CheckedOperations(checking, ...parts),
  });
  if (summary.failures.length > 0 || summary.interrupted || checking.notes.failures.length > 0)
    throw new UserError(summary.failures);
  return summary;
}

/** Evaluates an instance with the vars of each of these projects, against what is on record by then. */
export function inputsUnder(run: Run, projects: readonly LocatedProject[]): LaterInputs {
  const records = run.state.current.resources;
  const views = projects.map(({ configuration }) => {
    const later = { ...run, configuration };
    return new RecordedView(later, records, startExecution(later, records).dataSources.valueFor);
  });
  return async (address) => {
    const found = await Promise.all(views.map(({ walk }) => locate(walk, parseAddress(address))));
    return found.flatMap((each): Desired | [] => (each?.inSpec ? each.node.evaluate('lenient') : []));
  };
}

/** A changed setting, such as `working_directory`, can point a record at another object with no script being run. */
export async function refuseTakenNames(run: Run, project: LocatedProject, { names }: TestNotes): Promise<void> {
  if (![...names.values()].includes('taken')) return;
  const inputsOf = inputsUnder(run, [project]);
  for (const [address, record] of run.state.current.resources) {
    const [desired] = await inputsOf(address);
    if (!desired || !isKnown(desired) || names.get(identityOf(address, desired)) !== 'taken') continue;
    // New inputs may be meant for an import. If they update the record instead, that is refused then.
    const isSamePlace = identityOf(address, { ...desired, inputs: record.inputs }) === identityOf(address, record);
    if (desired.import === undefined || !isSamePlace) throw new UserError(nameTaken(address, 'update'));
  }
}

/** Takes `delete` out of the records of objects that may not be the test's, so that any later destroy only forgets them. */
export async function dropDeletesOfOthers({ state }: Run, { imported, doubtful }: TestNotes): Promise<void> {
  const edits = [...state.current.resources].flatMap(([address, record]) =>
    imported.has(record.id) || doubtful.has(record.id)
      ? { put: address, record: { ...record, scripts: { ...record.scripts, delete: undefined } } }
      : [],
  );
  if (edits.length > 0) await state.commit(edits);
}
