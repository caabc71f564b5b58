import type { Selection } from '../decide/graph/targeting.ts';
import { makePlan } from '../engine/plan/plan.ts';
import type { Planned, PlanOptions } from '../engine/plan/planned.ts';
import type { Run } from '../engine/run.ts';
import { parseAddress } from '../model/address.ts';
import { diagnosticsOf, UserError } from '../model/diagnostic.ts';
import type { Guard, GuardedAction } from '../model/guard.ts';
import type { Plan } from '../model/plan.ts';
import type { Context } from './context.ts';
import { checkPlanPath, namedPlan, savePlan } from './plan-file.ts';
import { type LocatedProject, locateProject, locateProjectOrState } from './project/locate.ts';
import { withRun } from './session.ts';

/** What shapes a plan. Each is named after its flag. */
export interface PlanRequest {
  readonly target?: readonly string[];
  readonly exclude?: readonly string[];
  readonly replace?: readonly string[];
  readonly update?: readonly string[];
  readonly destroy?: boolean;
  /** True unless it is set. */
  readonly refresh?: boolean;
  readonly deleteFailed?: boolean;
  readonly maxDeletes?: number;
  readonly allow?: readonly GuardedAction[];
  readonly overrideGuard?: boolean;
}

/** A plan that has errors is given too, but not saved. */
export async function plan(
  context: Context,
  request: PlanRequest & { readonly out?: string; readonly lock?: boolean },
  project = locateToPlan(context, request),
): Promise<Plan> {
  const { out, lock = true } = request;
  const options = planOptions(request);
  if (out !== undefined) checkPlanPath(context, project, out);
  const access = lock ? 'lock' : 'peek';
  return withRun(context, project, { access, targeted: options.targets.length > 0 }, async (run) => {
    const planned = await makePlan(run, options);
    await showPlan(context, run, planned);
    if (out !== undefined && planned.plan.errors.length === 0) await savePlan(context, project, run, planned, out);
    return planned.plan;
  });
}

export function selectionOf({ target = [], exclude = [] }: PlanRequest): Selection {
  return { targets: target.map(parseAddress), excludes: exclude.map(parseAddress) };
}

export function guardOf({ maxDeletes, allow }: PlanRequest): Guard | undefined {
  return maxDeletes === undefined && allow === undefined ? undefined : { maxDeletes, allow };
}

export function planOptions(request: PlanRequest): PlanOptions {
  const { replace = [], update = [], destroy = false, refresh = true, deleteFailed = false, overrideGuard } = request;
  if (destroy && replace.length + update.length > 0) {
    const flag = replace.length > 0 ? '--replace' : '--update';
    const hint = 'Did you mean --target?';
    throw new UserError({ code: 'usage', message: `${flag} has no meaning in a destroy.`, hint });
  }
  const patterns = { ...selectionOf(request), replace: replace.map(parseAddress), update: update.map(parseAddress) };
  return { ...patterns, destroy, refresh, deleteFailed, guard: guardOf(request), overrideGuard };
}

/** Only a destroy can do without the spec, or without some of its vars. */
export function locateToPlan(context: Context, { destroy }: PlanRequest): LocatedProject {
  if (!destroy) return locateProject(context);
  try {
    return locateProjectOrState(context);
  } catch (error) {
    const problems = diagnosticsOf(error);
    if (!problems.some(({ location }) => location)) throw error;
    const message = 'destroy uses the spec while there is one, so fix it first.';
    const hint = 'Or move the spec away: the state alone is enough, and --state names it.';
    throw new UserError([...problems, { code: 'invalid_spec', message, hint }]);
  }
}

/** A plan that was cut short is not even shown. */
export async function showPlan({ view, expectResources }: Context, run: Run, planned: Planned): Promise<void> {
  const { signal } = run;
  if (signal.reason instanceof UserError) throw signal.reason;
  if (signal.aborted) throw new UserError({ code: 'interrupted', message: 'Interrupted. Nothing was changed.' });
  expectResources?.(planned.plan.changes.length);
  await view.plan(namedPlan(run, planned));
}
