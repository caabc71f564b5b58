import { applyPlan, storeFindings } from '../engine/apply/apply.ts';
import { recordGuards, withGuards } from '../engine/plan/guards.ts';
import { warnOfMissingSecrets } from '../engine/plan/missing-secrets.ts';
import { makePlan } from '../engine/plan/plan.ts';
import type { Planned } from '../engine/plan/planned.ts';
import type { Run } from '../engine/run.ts';
import { replayPlan } from '../engine/saved-plan.ts';
import { UserError } from '../model/diagnostic.ts';
import type { RunHistory } from '../model/history.ts';
import { type ApplySummary, hasChanges, type Plan } from '../model/plan.ts';
import type { Context } from './context.ts';
import { notingChanges } from './history-notes.ts';
import { guardOf, locateToPlan, type PlanRequest, planOptions, showPlan } from './plan.ts';
import { readPlan, restoreProject } from './plan-file.ts';
import { withRun } from './session.ts';

export interface ApplyRequest extends PlanRequest {
  /** Asked, under the lock, only if there are changes. `signal` aborts if the run stops meanwhile. */
  approve(planned: Planned, signal: AbortSignal): boolean | Promise<boolean>;
  readonly failFast?: boolean;
  /** With no changes to make, there is then no apply phase and no summary. */
  readonly skipEmpty?: boolean;
}

export interface Applied {
  readonly plan: Plan;
  /** Absent if the plan has errors, or by `skipEmpty`. */
  readonly summary?: ApplySummary;
  readonly succeeded: boolean;
}

/** Plans and applies under one lock. With `destroy` in the request, this is the destroy command. */
export async function apply(
  context: Context,
  request: ApplyRequest,
  project = locateToPlan(context, request),
): Promise<Applied> {
  const options = planOptions(request);
  return withRun(context, project, { access: 'write', targeted: options.targets.length > 0 }, async (run, history) => {
    const planned = await makePlan(run, options);
    return carryOut(context, run, history, planned, request, () => getApproval(context, run, planned, request));
  });
}

export async function applySaved(
  context: Context,
  file: string,
  request: Omit<ApplyRequest, 'approve'>,
): Promise<Applied> {
  const saved = await readPlan(context, file);
  return withRun(context, restoreProject(context, saved, file), { access: 'write' }, async (run, history) => {
    const guard = guardOf(request);
    const planned = withGuards(await replayPlan(run, saved), guard ? [guard] : []);
    // Taking a serial uses the plan up, even if it then changes nothing.
    return carryOut(context, run, history, planned, request, () => run.state.commit([]));
  });
}

async function getApproval(context: Context, { signal }: Run, planned: Planned, request: ApplyRequest): Promise<void> {
  if (!hasChanges(planned.plan)) return;
  context.onBusy?.(false);
  const isApproved = await request.approve(planned, signal);
  context.onBusy?.(true);
  if (signal.reason instanceof UserError) throw signal.reason;
  if (isApproved) return;
  const code = signal.aborted ? 'interrupted' : 'not_approved';
  throw new UserError({ code, message: 'Cancelled. Nothing was changed.' });
}

/** Shows the plan and applies it. `accept` is the last step before anything changes, and throws to refuse. */
async function carryOut(
  context: Context,
  run: Run,
  history: RunHistory,
  planned: Planned,
  { failFast, skipEmpty }: Omit<ApplyRequest, 'approve'>,
  accept: () => Promise<void>,
): Promise<Applied> {
  const { plan } = planned;
  await showPlan(context, run, planned);
  if (plan.errors.length > 0) return { plan, succeeded: false };
  warnOfMissingSecrets(run, planned);
  await accept();
  if (!plan.destroy) await recordGuards(run);
  if (skipEmpty && !hasChanges(plan)) {
    await storeFindings(run, planned);
    return { plan, succeeded: plan.unresolved.length === 0 };
  }
  const observer = notingChanges(run.observer, history, plan);
  const outcome = await applyPlan({ ...run, observer }, planned, { failFast });
  // The lock may have been lost without any change failing.
  const { reason } = run.signal;
  const lost = outcome.failures.length === 0 && reason instanceof UserError ? reason.diagnostics : [];
  const summary = { ...outcome, failures: [...outcome.failures, ...lost] };
  if (summary.failures.length > 0) history.markFailed();
  context.view.summary(summary);
  return { plan, summary, succeeded: summary.failures.length === 0 && !summary.interrupted };
}
