import { UserError } from '../model/diagnostic.ts';
import type { Plan } from '../model/plan.ts';
import { restorePlan } from '../redaction/stored-plan.ts';
import type { Context } from './context.ts';
import { readPlan } from './plan-file.ts';

/** Shows a saved plan from the file alone. Whether it is stale is not known without the state. */
export async function showSaved(context: Context, file: string): Promise<Plan> {
  const { shown } = await readPlan(context, file);
  if (shown === undefined) {
    const message = `${file} was saved by an older shellform, which kept nothing to show.`;
    throw new UserError({ code: 'invalid_plan', message, hint: 'It can still be applied. To see it, plan again.' });
  }
  const plan = restorePlan(shown);
  await context.view.plan(plan);
  return plan;
}
