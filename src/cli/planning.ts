// What the commands that make a plan have in common.
import type { Planned, PlanOptions } from '../engine/plan/planned.ts';
import type { Run } from '../engine/run.ts';
import type { Selection } from '../engine/walk/selection.ts';
import { parseAddress } from '../model/address.ts';
import { diagnosticsOf, UserError } from '../model/diagnostic.ts';
import type { Context } from './context.ts';
import type { Flags } from './flags.ts';
import { type LocatedProject, openProject, openProjectOrState } from './project.ts';

export function selectionOf({ target = [], exclude = [] }: Flags): Selection {
  return { targets: target.map(parseAddress), excludes: exclude.map(parseAddress) };
}

export function planOptions(flags: Flags, destroy: boolean): PlanOptions {
  if (destroy && flags.replace) {
    throw new UserError({ message: '--replace has no meaning in a destroy.', hint: 'Did you mean --target?' });
  }
  const replace = (flags.replace ?? []).map(parseAddress);
  return { ...selectionOf(flags), replace, destroy, refresh: flags.refresh, deleteFailed: flags.deleteFailed === true };
}

export function openToPlan(context: Context, { destroy }: PlanOptions): LocatedProject {
  return destroy ? openToDestroy(context) : openProject(context);
}

function openToDestroy(context: Context): LocatedProject {
  try {
    return openProjectOrState(context);
  } catch (error) {
    const problems = diagnosticsOf(error);
    if (!problems.some(({ location }) => location)) throw error;
    const hint = 'Or move the spec away: the state alone is enough, and --state names it.';
    throw new UserError([...problems, { message: 'destroy uses the spec while there is one, so fix it first.', hint }]);
  }
}

/** Gives the plan if it is fit to be applied. One that was cut short is not even shown. */
export async function showPlan(
  { display }: Context,
  run: Run,
  make: () => Promise<Planned>,
): Promise<Planned | undefined> {
  const planned = await make();
  if (run.signal.aborted) {
    throw run.signal.reason instanceof UserError
      ? run.signal.reason
      : new UserError({ message: 'Interrupted. Nothing was changed.' });
  }
  await display.plan(planned.plan);
  return planned.plan.errors.length === 0 ? planned : undefined;
}
