import { join } from 'node:path';
import { plural, shellQuote } from '../model/text.ts';
import type { Converted } from './convert.ts';
import { SENSITIVE_VARS_FILE } from './output/names.ts';

/** What a conversion wrote and what to do next. `dir` and `out` are the folders as the user typed them. */
export function summarize(result: Converted, dir: string, out: string): string {
  const { problems, remarks } = result.findings;
  const verdict =
    problems.length === 0
      ? 'The conversion is complete.'
      : `The conversion is not complete: ${plural(problems.length, 'problem')} above.`;
  return [whatWasWritten(result, out), [...remarks], nextSteps(result, dir, out), [verdict]]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function whatWasWritten({ files, adopted }: Converted, out: string): string[] {
  const caution = ' (sensitive values: keep it out of version control)';
  return [
    ...files.map((path) => `Wrote ${join(out, path)}${path === SENSITIVE_VARS_FILE ? caution : ''}`),
    adopted
      ? `Adopted ${plural(adopted.length, 'object')}.`
      : 'There is no Terraform state here, so nothing is adopted. To name one, use --tfstate.',
  ];
}

function nextSteps({ files, adopted, unsetVars, needsRefresh }: Converted, dir: string, out: string): string[] {
  const command = (name: string): string =>
    [
      '  shellform',
      ...(out === '.' ? [] : ['-C', shellQuote(out)]),
      name,
      ...(files.includes(SENSITIVE_VARS_FILE) ? ['--var-file', SENSITIVE_VARS_FILE] : []),
      ...unsetVars.map((unset) => `--var ${unset}=VALUE`),
    ].join(' ');
  const steps = ['Check the plan:', command('plan')];
  if (needsRefresh) steps.push('', 'Record what each read gives now, so that later drift shows:', command('refresh'));
  if (!adopted?.length) return steps;
  const forget = ['  terraform', ...(dir === '.' ? [] : [`-chdir=${shellQuote(dir)}`]), 'state rm'].join(' ');
  return [
    ...steps,
    '',
    'Then make Terraform (or tofu) forget what is adopted, and remove those blocks from its configuration:',
    [forget, ...adopted.map(shellQuote)].join(' \\\n    '),
  ];
}
