import type { State } from '../../model/record.ts';
import type { StateLocation } from '../../state/location.ts';
import { openState } from '../../state/open.ts';
import type { OpenOptions } from '../../state/session.ts';
import { type Context, passphraseOf } from '../context.ts';

/** Reads a state other than the run's own, with no lock and no warnings. Undefined if there is none. */
export async function peekState(context: Context, location: StateLocation): Promise<State | undefined> {
  for (const secret of location.secrets) context.view.conceal(secret);
  const state = await openState(location, { ...openOptionsOf(context), access: 'peek', lockTimeoutMs: 0, emit() {} });
  await state.close();
  return state.exists ? state.current : undefined;
}

/** What every opening of a state takes from its context. */
export function openOptionsOf(context: Context): Omit<OpenOptions, 'access' | 'lockTimeoutMs' | 'emit'> {
  const { command: operation, machine, stop: signal } = context;
  const passphrase = passphraseOf(context);
  return { operation, passphrase, environment: machine.variables, rescueDir: machine.cwd, signal };
}
