// The commands that run `read` scripts outside a plan.
import { evaluate, importObject, refresh } from '../../app/objects.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { Handler } from '../context.ts';

export const refreshCommand: Handler = async (context) => {
  const { view } = context;
  const { findings, errors, interrupted } = await refresh(context, context.options);
  for (const { address, finding } of findings) view.message(`${address}: ${finding}`);
  view.errors(errors);
  if (errors.length > 0 || interrupted) return 1;
  if (findings.length === 0) view.message('Refreshed. Nothing had drifted.');
  return 0;
};

export const evalCommand: Handler = async (context, [expression = '']) =>
  context.view.value(await evaluate(context, expression), context.options.json ? 'json' : 'bare');

const REMARKS = {
  present: '',
  stale: ' Its read script says that it is stale, which the next apply mends.',
  unread: ' It has no read script, so nothing was checked.',
};

export const importCommand: Handler = async (context, [typed = '', ...pairs]) => {
  const { address, answer } = await importObject(context, typed, Object.fromEntries(pairs.map(splitPair)));
  context.view.message(`Imported ${address}.${REMARKS[answer]}`);
};

function splitPair(pair: string, index: number): [string, string] {
  const equals = pair.indexOf('=');
  if (equals > 0) return [pair.slice(0, equals), pair.slice(equals + 1)];
  throw new UserError({
    code: 'usage',
    message: `Argument ${index + 2} of import is not KEY=value.`,
    hint: 'Name the output that read needs, as in "shellform import web id=42".',
  });
}
