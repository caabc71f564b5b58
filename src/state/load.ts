import { UserError } from '../model/diagnostic.ts';
import type { State } from '../model/record.ts';
import { decodeText } from '../model/text.ts';
import { type Key, unsealWithKey } from './encryption.ts';
import { DamagedError } from './errors.ts';
import { replay } from './journal.ts';
import { parseSnapshot } from './snapshot.ts';
import type { Store, Stored } from './stores/store.ts';

export interface Loaded {
  readonly state: State;
  readonly exists: boolean;
  /** The format of the snapshot, and so of its journal. Absent if there is none. */
  readonly format?: number;
  /** What the snapshot and the journal are encrypted with. */
  readonly key?: Key;
  /** The snapshot's plain text, unless a journal has changed the state since. */
  readonly text?: string;
  /** A run that died, or is still writing, left one. */
  readonly hasJournal: boolean;
}

export const NOTHING: Loaded = {
  state: { serial: 0, resources: new Map(), outputs: {} },
  exists: false,
  hasJournal: false,
};

/** Refuses whatever it cannot read in full, since a record that is overlooked is an object that is lost. */
export async function load(store: Store, stored: Stored, passphrase: string | undefined): Promise<Loaded> {
  const name = store.nameOf('snapshot');
  const backup = store.nameOf('backup');
  const journal = store.nameOf('journal');
  if (!stored.snapshot) {
    if (stored.journal.length === 0 && (await recordsNothing(stored.backup, passphrase))) return NOTHING;
    const left = [stored.backup && backup, stored.journal.length > 0 && journal].filter(Boolean).join(' and ');
    const restore = stored.backup ? `copy ${backup} to ${name}` : `put ${name} back`;
    throw new DamagedError(
      `The state ${name}`,
      `it is missing, though there is still ${left}`,
      `To go on where you left off, ${restore}. To start afresh and forget all that is on record, remove ${left}.`,
    );
  }

  const snapshot = await readSnapshot(stored.snapshot, passphrase, `The state ${name}`).catch(async (error) => {
    if (!(error instanceof DamagedError)) throw error;
    const restore = (await store.read(true)).backup
      ? `Its backup, ${backup}, is a copy of the last good one: copy that over it`
      : `There is no backup at ${backup}. Check that this is the right location`;
    throw error.withHint(`Nothing was changed. ${restore}, or replace it with \`shellform state push --force FILE\`.`);
  });
  if (stored.journal.length === 0) return { ...snapshot, exists: true, hasJournal: false };
  try {
    const state = replay(snapshot.state, stored.journal.toString(), snapshot.key, `The journal ${journal}`);
    return { state, format: snapshot.format, key: snapshot.key, exists: true, hasJournal: true };
  } catch (error) {
    if (!(error instanceof DamagedError)) throw error;
    throw error.withHint(
      `Nothing was changed. It holds what an unfinished run did after the backup, ${backup}, was written. If ${name} ` +
        'was swapped, copy the backup over it. Otherwise move the journal away, and import what that run made.',
    );
  }
}

async function readSnapshot(
  bytes: Buffer,
  passphrase: string | undefined,
  name: string,
): Promise<{ state: State; format: number; key?: Key; text: string }> {
  const stored = decodeText(bytes);
  if (stored === undefined) throw new DamagedError(name, 'it is not text');
  const { plain, key } = await unsealWithKey(stored, passphrase, 'state', name);
  return { ...parseSnapshot(plain, name), key, text: plain };
}

/** After a destroy the backup shows that nothing is on record, and the snapshot may safely have been removed. */
async function recordsNothing(backup: Buffer | undefined, passphrase: string | undefined): Promise<boolean> {
  try {
    return !backup || (await readSnapshot(backup, passphrase, 'The backup')).state.resources.size === 0;
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}
