import { evaluateExpression } from '../engine/evaluate.ts';
import type { Value } from '../model/value.ts';
import type { Context } from './context.ts';
import { locateProjectOrState } from './locate.ts';
import { withRun } from './session.ts';

export async function evaluate(context: Context, expression: string): Promise<Value> {
  // It runs only this spec's data sources and no recorded script, so any project's state will do.
  const project = { ...locateProjectOrState(context), ownsState: true, hasSpec: true };
  return withRun(context, project, { access: 'peek' }, (run) => evaluateExpression(run, expression));
}
