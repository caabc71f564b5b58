import { convert } from '../../convert/convert.ts';
import { summarize } from '../../convert/summary.ts';
import type { Handler } from '../context.ts';

/** Gives 0 if everything was converted and adopted. */
export const convertCommand: Handler = async ({ machine, view: display, options }, [dir = '.']) => {
  const { cwd, variables: environment } = machine;
  const { out = '.', tfstate, varFile = [], var: vars = [], force = false } = options;
  const result = await convert({ dir, out, tfstate, varFile, var: vars, force, cwd, environment, observer: display });
  const { problems, warnings } = result.findings;
  for (const diagnostic of warnings) display.emit({ type: 'warning', diagnostic });
  if (result.adopted && environment.SHELLFORM_STATE) {
    const hint = 'Unset it, or move the new state there with "shellform state push".';
    display.emit({
      type: 'warning',
      diagnostic: { message: 'SHELLFORM_STATE names another state than the one just written.', hint },
    });
  }
  display.errors(problems);
  display.message(summarize(result, dir, out));
  return problems.length === 0 ? 0 : 1;
};
