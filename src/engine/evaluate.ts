import { UserError } from '../model/diagnostic.ts';
import type { Value } from '../model/value.ts';
import { evaluateTerm } from '../spec/evaluate/terms.ts';
import { parseFormula } from '../spec/load/parser.ts';
import { startExecution } from './execution/execution.ts';
import type { Run } from './run.ts';
import { RecordedView } from './walk/recorded-view.ts';

/** Evaluates an expression against the record, reading only the data sources that it needs. */
export async function evaluateExpression(run: Run, text: string): Promise<Value> {
  const records = run.state.current.resources;
  const { term, needs } = parseFormula(text, run.configuration.spec.root);
  const { dataSources } = startExecution(run, records);
  const { walk, problems } = new RecordedView(run, records, dataSources.valueFor);
  const upstream = await walk.gather(walk.root, needs);
  if (upstream.blocked) throw new UserError(problems);
  return evaluateTerm(term, walk.scope(walk.root, upstream));
}
