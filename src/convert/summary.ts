import { join } from 'node:path';
import { plural, shellQuote } from '../model/util/text.ts';
import type { Converted } from './convert.ts';
import { OUTPUTS_FILE, SENSITIVE_VARS_FILE } from './output-names.ts';

/** What a conversion wrote and what to do next. `dir` and `out` are the folders as the user typed them. */
export function summarize(result: Converted, dir: string, out: string): string {
  const { problems, remarks, remaining } = result.findings;
  const verdict =
    problems.length === 0
      ? 'The conversion is complete.'
      : `The conversion is not complete: ${plural(problems.length, 'problem')} above.`;
  return [
    whatWasWritten(result, out),
    remaining.size > 0 ? ['These stay in Terraform:', ...[...remaining].map((address) => `  ${address}`)] : [],
    [...remarks],
    nextSteps(result, dir, out),
    [verdict],
  ]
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

function nextSteps(result: Converted, dir: string, out: string): string[] {
  const { files, adopted, unsetVars, needsRefresh, outputFiles } = result;
  const command = (name: string): string =>
    [
      '  shellform',
      ...(out === '.' ? [] : ['-C', shellQuote(out)]),
      name,
      ...(files.includes(SENSITIVE_VARS_FILE) ? ['--var-file', SENSITIVE_VARS_FILE] : []),
      ...unsetVars.map((unset) => `--var ${unset}=VALUE`),
    ].join(' ');
  const terraform = ['  terraform', ...(dir === '.' ? [] : [`-chdir=${shellQuote(dir)}`])].join(' ');
  const copies = outputFiles.map(
    ({ path, modulePath }) => `  cp ${shellQuote(join(out, path))} ${shellQuote(join(dir, modulePath, OUTPUTS_FILE))}`,
  );
  const addOutputs = [
    'Give Terraform (or tofu) the outputs that the spec reads:',
    ...copies,
    `${terraform} apply -refresh-only`,
    '',
  ];
  const steps = [...(copies.length > 0 ? addOutputs : []), 'Check the plan:', command('plan')];
  if (needsRefresh) steps.push('', 'Record what each read gives now, so that later drift shows:', command('refresh'));
  if (!adopted?.length) return steps;
  return [
    ...steps,
    '',
    'Then make Terraform (or tofu) forget what is adopted, and remove those blocks from its configuration:',
    [`${terraform} state rm`, ...adopted.map(shellQuote)].join(' \\\n    '),
  ];
}
