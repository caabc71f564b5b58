// The commands that help to start a project.
import { relative } from 'node:path';
import { init, schemaText } from '../../app/init.ts';
import { shellQuote } from '../../model/util/text.ts';
import type { Handler } from '../context.ts';

export const initCommand: Handler = async (context) => {
  const { spec, test, schemas, gitignore, hasTerraform } = init(context);
  const { chdir, file } = context.options;
  const shown = (path: string): string => relative(context.machine.cwd, path);
  const repeated = (flag: string, value?: string): string =>
    value === undefined ? '' : ` ${flag} ${shellQuote(value)}`;
  const lines = [
    `Wrote ${shown(spec)}, a spec to start from.`,
    ...(test ? [`Wrote ${shown(test)}, which "shellform test" runs.`] : []),
    `Wrote ${schemas.map(shown).join(' and ')}, for completion in your editor.`,
    `${shown(gitignore)} keeps the state and saved plans out of git: they may hold secrets.`,
    '',
    `Next: shellform plan${repeated('-C', chdir)}${repeated('-f', file)}`,
    ...(hasTerraform ? ['To bring the Terraform files here across instead: shellform convert --help'] : []),
  ];
  context.view.message(lines.join('\n'));
};

export const schemaCommand: Handler = async ({ view, options }) => view.raw(schemaText(options.test ? 'test' : 'spec'));
