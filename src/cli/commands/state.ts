// The commands that need only the state. None runs a script.
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { claimState } from '../../app/state/claim.ts';
import {
  forgetRecords,
  listRecords,
  moveRecords,
  NO_OUTPUTS,
  readOutput,
  readOutputs,
  showRecord,
} from '../../app/state/records.ts';
import { pullState, pushState, rekeyState, unlockState } from '../../app/state/store.ts';
import { errorCode, errorMessage, UserError } from '../../model/diagnostic.ts';
import { plural } from '../../model/util/text.ts';
import type { Handler } from '../context.ts';

export const outputCommand: Handler = async (context, [name]) => {
  const { view, options } = context;
  const style = options.json ? 'json' : 'bare';
  if (name !== undefined) return view.value(await readOutput(context, name), style);
  const outputs = await readOutputs(context);
  if (outputs.size > 0 || options.json) return view.value(outputs, style);
  return view.emit({ type: 'note', message: `There are no outputs on record. ${NO_OUTPUTS}` });
};

export const listCommand: Handler = async (context, patterns) =>
  context.view.raw((await listRecords(context, patterns)).map((address) => `${address}\n`).join(''));

export const showCommand: Handler = async (context, [address = '']) =>
  context.view.value(await showRecord(context, address), context.options.json ? 'json' : 'text');

export const removeCommand: Handler = async (context, patterns) => {
  for (const address of await forgetRecords(context, patterns)) {
    context.view.message(`Forgot ${address}. The object itself was left as it is.`);
  }
};

export const moveCommand: Handler = async (context, [from = '', to = '']) => {
  for (const [before, after] of await moveRecords(context, from, to))
    context.view.message(`Moved ${before} to ${after}.`);
};

export const pullCommand: Handler = async (context) => {
  for (const piece of await pullState(context)) context.view.raw(piece);
};

export const pushCommand: Handler = async (context, [file = '-']) => {
  const { machine, options, stop, view } = context;
  const name = file === '-' ? 'standard input' : file;
  const reading = file === '-' ? buffer(addAbortSignal(stop, process.stdin)) : readFile(resolve(machine.cwd, file));
  const bytes = await reading.catch((error: unknown) => {
    const why = errorCode(error) === 'ENOENT' ? 'there is no such file' : errorMessage(error);
    throw new UserError({ message: `Cannot read ${name}: ${why}.` });
  });
  const { instances, location } = await pushState(context, { name, bytes, force: options.force });
  view.message(`Pushed ${plural(instances, 'instance')} to ${location.display}.`);
};

export const claimCommand: Handler = async (context) => {
  const { location, instances, from } = await claimState(context, context.options);
  const owner = location.stage === undefined ? 'no stage' : `the stage "${location.stage}"`;
  const moved = from ? `, moved from ${from.display}` : '';
  context.view.message(`${location.display} belongs to ${owner}. It has ${plural(instances, 'instance')}${moved}.`);
};

export const rekeyCommand: Handler = async (context) => {
  const next = context.machine.variables.SHELLFORM_NEW_PASSPHRASE || undefined;
  if ((next === undefined) !== (context.options.decrypt === true)) {
    throw new UserError({
      code: 'usage',
      message: 'state rekey needs either SHELLFORM_NEW_PASSPHRASE or --decrypt.',
      hint: 'The passphrase in use, if there is one, stays in SHELLFORM_PASSPHRASE.',
    });
  }
  const location = await rekeyState(context, next);
  const outcome = next ? 'is encrypted with the new passphrase. Put that in' : 'is no longer encrypted. Unset';
  context.view.message(`${location.display} ${outcome} SHELLFORM_PASSPHRASE.`);
};

export const unlockCommand: Handler = async (context) => {
  const { location, holder } = await unlockState(context);
  context.view.message(
    holder ? `Unlocked ${location.display}, which was held by ${holder}.` : `${location.display} was not locked.`,
  );
};
