import { importInstance } from '../../engine/import.ts';
import { normalizeAddress, parseAddress } from '../../model/address.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { Handler } from '../context.ts';
import { openProject } from '../project.ts';
import { withRun } from '../session.ts';

const REMARKS = {
  present: '',
  stale: ' Its read script says that it is stale, which the next apply mends.',
  unread: ' It has no read script, so nothing was checked.',
};

export const importCommand: Handler = async (context, [typed = '', ...pairs]) => {
  const address = normalizeAddress(typed);
  const { block } = parseAddress(address);
  if (block?.kind !== 'resource') {
    throw new UserError({
      code: 'usage',
      message: `${address} is ${block ? 'a data source' : 'a module'}, and only a resource can be imported.`,
      hint: block ? 'A data source is read afresh in each run.' : `Name a resource in it, as in ${address}.NAME.`,
    });
  }
  const outputs = Object.fromEntries(pairs.map(splitPair));
  return withRun(context, openProject(context), 'write', async (run) => {
    const answer = await importInstance(run, address, outputs);
    context.display.message(`Imported ${address}.${REMARKS[answer]}`);
    return 0;
  });
};

function splitPair(pair: string, index: number): [string, string] {
  const equals = pair.indexOf('=');
  if (equals > 0) return [pair.slice(0, equals), pair.slice(equals + 1)];
  throw new UserError({
    message: `Argument ${index + 2} of import is not KEY=value.`,
    hint: 'Name the output that read needs, as in "shellform import web id=42".',
  });
}
