// The commands that handle a state as a whole.
import { type Diagnostic, UserError } from '../../model/diagnostic.ts';
import type { State } from '../../model/record.ts';
import { snapshotPieces } from '../../state/format/snapshot.ts';
import { readSnapshot } from '../../state/load.ts';
import type { StateLocation } from '../../state/location.ts';
import { forceUnlock } from '../../state/open.ts';
import { type Context, passphraseOf } from '../context.ts';
import { noteDifferences } from '../history-notes.ts';
import { locateState } from '../project/locate.ts';
import { asPushedTo } from '../project/ownership.ts';
import { withState } from '../session.ts';

/** Decrypted and unmasked. It comes in pieces, since a large state does not fit in one string. */
export async function pullState(context: Context): Promise<Iterable<string>> {
  const location = locateState(context);
  // Whoever is to claim a state must be able to look at it first.
  return withState(context, { ...location, mayLackStage: true }, { access: 'peek' }, async (state) => {
    if (!state.exists) throw new UserError(noState(location));
    return snapshotPieces(state.current);
  });
}

/** `name` is what errors call the incoming state. */
export async function pushState(
  context: Context,
  { name, bytes, force }: { name: string; bytes: Buffer; force?: boolean },
): Promise<{ location: StateLocation; instances: number }> {
  const location = locateState(context);
  const { state: incoming } = await readSnapshot(bytes, passphraseOf(context), name);
  const stage = (location.mayLackStage ? undefined : location.stage) ?? incoming.header?.stage;
  if (!force && (incoming.header?.stage ?? stage) !== stage) {
    const message = `${name} belongs to the stage "${incoming.header?.stage}", not to "${stage}".`;
    throw new UserError({
      code: 'wrong_project',
      message,
      hint: 'Name its stage, or pass --force to give it to this one.',
    });
  }
  const access = { access: 'write', discardDamaged: force, anyStage: force } as const;
  await withState(context, { ...location, mayLackStage: true }, access, async (state) => {
    if (state.exists && !force) checkSuccession(incoming, state.current, name, location);
    const before = new Map(state.current.resources);
    await state.replace(
      asPushedTo(location, stage ? { ...incoming, header: { ...incoming.header, stage } } : incoming),
    );
    noteDifferences(state.history, before, state.current.resources, () => []);
  });
  return { location, instances: incoming.resources.size };
}

/** Without a new passphrase it decrypts. */
export async function rekeyState(context: Context, passphrase: string | undefined): Promise<StateLocation> {
  const location = locateState(context);
  await withState(context, location, { access: 'write' }, async (state) => {
    if (!state.exists) throw new UserError(noState(location));
    await state.rekey(passphrase);
  });
  return location;
}

/** `holder` describes who had the lock, if anyone did. */
export async function unlockState(context: Context): Promise<{ location: StateLocation; holder?: string }> {
  const location = locateState(context);
  return { location, holder: await forceUnlock(location, context.machine.variables) };
}

function checkSuccession(incoming: State, current: State, name: string, { display }: StateLocation): void {
  const hint = 'Nothing was changed. Compare it with "shellform state pull", and pass --force if it should win.';
  if (incoming.lineage !== current.lineage) {
    throw new UserError({ message: `${name} has another lineage than ${display}: they are different states.`, hint });
  }
  if (incoming.serial < current.serial) {
    const serials = `its serial is ${incoming.serial}, against ${current.serial}`;
    throw new UserError({ message: `${name} is older than ${display}: ${serials}.`, hint });
  }
}

export function noState({ display }: StateLocation): Diagnostic {
  const hint = 'The first apply makes one. To name another, use --state.';
  return { code: 'not_found', message: `There is no state at ${display}.`, hint };
}
