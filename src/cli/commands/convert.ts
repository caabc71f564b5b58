import { convert } from '../../convert/convert.ts';
import { summarize } from '../../convert/summary.ts';
import type { Handler } from '../context.ts';

/** Gives 0 if everything was converted and adopted. */
export const convertCommand: Handler = async ({ machine, view: display, options }, [dir = '.']) => {
  const { cwd, variables: environment } = machine;
  const { out = '.', tfstate, varFile = [], var: vars = [], force = false, live = false } = options;
  const result = await convert({
    dir,
    out,
    tfstate,
    varFile,
    var: vars,
    force,
    live,
    cwd,
    environment,
    observer: display,
  });
  const { problems, warnings } = result.findings;
  display.errors(problems);
  for (const diagnostic of warnings) display.emit({ type: 'warning', diagnostic });
  display.message(summarize(result, dir, out));
  return problems.length === 0 ? 0 : 1;
};
