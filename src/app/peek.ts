import type { State } from '../model/record.ts';
import type { StateLocation } from '../state/location.ts';
import { openState } from '../state/session.ts';
import { type Context, passphraseOf } from './context.ts';

/** Reads a state other than the run's own, with no lock and no warnings. Undefined if there is none. */
export async function peekState(context: Context, location: StateLocation): Promise<State | undefined> {
  for (const secret of location.secrets) context.view.conceal(secret);
  const state = await openState(location, {
    access: 'peek',
    operation: context.command,
    lockTimeoutMs: 0,
    passphrase: passphraseOf(context),
    environment: context.machine.variables,
    rescueDir: context.machine.cwd,
    signal: context.stop,
    emit() {},
  });
  await state.close();
  return state.exists ? state.current : undefined;
}
