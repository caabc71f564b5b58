// Plans again and again, and repairs what the guard permits.
import { setTimeout as sleep } from 'node:timers/promises';
import { countRepairs, keepsDrifting, needingAPerson, pauseAfter } from '../decide/guards/reconcile.ts';
import { makePlan } from '../engine/plan/plan.ts';
import type { Planned } from '../engine/plan/planned.ts';
import { codeOf, type Diagnostic, UserError } from '../model/diagnostic.ts';
import { differsFromSpec, hasChanges } from '../model/plan.ts';
import type { Round, RoundOutcome } from '../model/round.ts';
import { LONGEST_TIMER_MS } from '../model/util/duration.ts';
import { monotonicNow } from '../platform/machine.ts';
import { apply } from './apply.ts';
import { type Context, explain } from './context.ts';
import { Deadline } from './deadline.ts';
import { type PlanRequest, planOptions, showPlan } from './plan.ts';
import { withoutAlways } from './project/always.ts';
import { locateProject } from './project/locate.ts';
import { withRun } from './session.ts';

export interface ReconcileRequest extends Pick<PlanRequest, 'target' | 'exclude' | 'allow' | 'maxDeletes'> {
  readonly everyMs: number;
  readonly rounds?: number;
  readonly failFast?: boolean;
  onStart(round: number): void;
  onErrors(errors: readonly Diagnostic[]): void;
  onEnd(round: Round): void;
}

interface RoundResult {
  readonly outcome: RoundOutcome;
  readonly repaired?: readonly string[];
}

/** Gives the outcome of the last round. A round keeps nothing but counts for the next, so memory stays flat. */
export async function reconcile(context: Context, request: ReconcileRequest): Promise<RoundOutcome> {
  let failures = 0;
  let repairs = new Map<string, number>();
  for (let number = 1; ; number++) {
    request.onStart(number);
    const startedAt = monotonicNow();
    const { outcome, repaired = [] } = await attemptRound(context, request, number);
    // A round that never got to plan says nothing about either count.
    if (outcome !== 'error') {
      failures = outcome === 'failed' ? failures + 1 : 0;
      repairs = countRepairs(repairs, repaired);
      for (const [address, count] of repairs) if (keepsDrifting(count)) warnOfDrift(context, address, count);
    }
    const isLast = context.stop.aborted || number === request.rounds;
    const pause = Math.min(pauseAfter(failures, request.everyMs, Math.random()), LONGEST_TIMER_MS);
    request.onEnd({ number, outcome, elapsedMs: monotonicNow() - startedAt, nextInMs: isLast ? undefined : pause });
    if (isLast || !(await sleep(pause, true, { signal: context.stop }).catch(() => false))) return outcome;
  }
}

async function attemptRound(context: Context, request: ReconcileRequest, number: number): Promise<RoundResult> {
  const deadline = new Deadline(context);
  try {
    const result = await runRound({ ...context, ...deadline.signals }, request);
    return result.outcome === 'interrupted' && deadline.error ? { ...result, outcome: 'failed' } : result;
  } catch (error) {
    const problems = explain(error, context.machine.variables);
    if (context.stop.aborted && problems.every((each) => codeOf(each) === 'interrupted')) {
      return { outcome: 'interrupted' };
    }
    // Waiting does not mend a command line.
    if (number === 1 && problems.some((each) => codeOf(each) === 'usage')) throw error;
    request.onErrors(problems);
    return { outcome: 'error' };
  } finally {
    deadline.clear();
    if (deadline.error) request.onErrors([deadline.error]);
  }
}

async function runRound(context: Context, request: ReconcileRequest): Promise<RoundResult> {
  const { target, exclude = [], allow, maxDeletes, failFast } = request;
  const { planned, held } = await planWithoutLock(context, { target, exclude, allow, maxDeletes });
  const { errors, changes } = planned.plan;
  if (errors.length > 0) return { outcome: outcomeOfErrors(errors) };
  if (!hasChanges(planned.plan)) {
    return { outcome: held.length > 0 || differsFromSpec(planned.plan) ? 'reported' : 'unchanged' };
  }
  if (!allow) return { outcome: 'reported' };

  const { plan, summary, succeeded } = await apply(context, {
    target,
    exclude: [...exclude, ...held],
    allow,
    maxDeletes,
    failFast,
    skipEmpty: true,
    approve: (locked) => refuseNewFailures(locked, held),
  });
  if (plan.errors.length > 0) return { outcome: outcomeOfErrors(plan.errors) };
  if (!summary) return { outcome: succeeded ? 'unchanged' : 'reported' };
  const needed = new Set(changes.flatMap(({ address, conditional }) => (conditional ? [] : address)));
  const repaired = summary.done.flatMap(({ address }) => (needed.has(address) ? address : []));
  if (succeeded) return { outcome: 'repaired', repaired };
  return { outcome: summary.interrupted ? 'interrupted' : 'failed', repaired };
}

/** Plans without the lock. The plan is shown unless an apply follows, which shows its own. */
function planWithoutLock(context: Context, request: PlanRequest): Promise<{ planned: Planned; held: string[] }> {
  const options = planOptions(request);
  const project = withoutAlways(locateProject(context));
  return withRun(context, project, { access: 'peek', targeted: options.targets.length > 0 }, async (run) => {
    const whole = await makePlan(run, options);
    const held = heldIn(whole);
    for (const address of held) warnOfHeld(context, address, whole);
    const rest = planOptions({ ...request, exclude: [...(request.exclude ?? []), ...held] });
    // With the answers at hand, no script runs a second time.
    const planned = held.length > 0 ? await makePlan(run, rest, whole.answers) : whole;
    const willApply = request.allow && hasChanges(planned.plan) && planned.plan.errors.length === 0;
    if (!willApply || run.signal.aborted) await showPlan(context, run, planned);
    return { planned, held };
  });
}

/** The instances that need a person, out of those that the plan would act on or complains of. */
function heldIn({ records, plan }: Planned): string[] {
  const named = new Set([...plan.changes, ...plan.errors, ...plan.unresolved].map(({ address }) => address));
  return needingAPerson(records).filter((address) => named.has(address));
}

function refuseNewFailures(locked: Planned, held: readonly string[]): true {
  const [address] = heldIn(locked).filter((each) => !held.includes(each));
  if (address === undefined) return true;
  const message = `${address} failed in another run while this round was planning. Nothing was changed.`;
  throw new UserError({ code: 'unresolved', message, address });
}

function outcomeOfErrors(errors: readonly Diagnostic[]): RoundOutcome {
  return errors.every((each) => ['guard', 'prevent_destroy'].includes(codeOf(each))) ? 'reported' : 'error';
}

function warnOfHeld({ view }: Context, address: string, { records }: Planned): void {
  const { status, cause = 'it did not finish' } = records.get(address) ?? {};
  const message = `${address} is ${status} (${cause}) and not idempotent, so reconcile leaves it and its dependents alone.`;
  view.emit({
    type: 'warning',
    diagnostic: { message, hint: 'Unless an apply is under way, look at it and run "shellform apply".', address },
  });
}

function warnOfDrift({ view }: Context, address: string, count: number): void {
  const message = `${address} drifts again after each repair: ${count} rounds in a row.`;
  const hint = 'Something else may manage it too, or its read gives a value that always changes. See "ignore_changes".';
  view.emit({ type: 'warning', diagnostic: { message, hint, address } });
}
