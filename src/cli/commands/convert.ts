import { convert } from '../../convert/convert.ts';
import { summarize } from '../../convert/summary.ts';
import type { Handler } from '../context.ts';

/** Gives 0 if everything was converted and adopted. */
export const convertCommand: Handler = async ({ machine, view, options }, [dir = '.']) => {
  const { cwd, variables: environment } = machine;
  const request = { dir, out: '.', varFile: [], var: [], force: false, live: false, ...options };
  const result = await convert({ ...request, cwd, environment, observer: view });
  const { problems, warnings } = result.findings;
  view.errors(problems);
  for (const diagnostic of warnings) view.emit({ type: 'warning', diagnostic });
  view.message(summarize(result, dir, request.out));
  return problems.length === 0 ? 0 : 1;
};
