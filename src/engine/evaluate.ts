import { UserError } from '../model/diagnostic.ts';
import type { Value } from '../model/value.ts';
import { evaluateTerm } from '../spec/evaluate/terms.ts';
import { parseFormula } from '../spec/load/parser.ts';
import { Tools } from './execution/data-sources.ts';
import type { Run } from './run.ts';
import { RecordedView } from './walk/recorded-view.ts';

/** Evaluates an expression against the record, reading only the data sources that it needs. */
export async function evaluateExpression(run: Run, text: string): Promise<Value> {
  const { configuration, state } = run;
  const { term, needs } = parseFormula(text, configuration.spec.root);
  const tools = new Tools(run, state.current.resources);
  tools.concealRecords();
  const { walk, problems } = new RecordedView(configuration, state.current.resources, tools.readData);
  const upstream = await walk.gather(walk.root, needs);
  if (upstream.blocked) throw new UserError(problems);
  return evaluateTerm(term, walk.scope(walk.root, upstream));
}
