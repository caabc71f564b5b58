import { isUtf8 } from 'node:buffer';
import { UserError } from '../model/diagnostic.ts';
import type { PastRun } from '../model/history.ts';
import type { State } from '../model/record.ts';
import { decodeText } from '../model/util/text.ts';
import { DamagedError } from './errors.ts';
import { type Key, unsealBytes } from './format/encryption.ts';
import { JournalRun, replay } from './format/journal.ts';
import { decodeSnapshot } from './format/snapshot.ts';
import type { Store, StoredBytes } from './stores/store.ts';

export interface LoadedState {
  readonly state: State;
  readonly exists: boolean;
  /** The format of the snapshot, and so of its journal. Absent if there is none. */
  readonly format?: number;
  /** What the snapshot and the journal are encrypted with. */
  readonly key?: Key;
  /** The decrypted snapshot, unless a journal has changed the state since. */
  readonly plainBytes?: Buffer;
  /** True if a run died, or is still writing. */
  readonly hasJournal: boolean;
  /** What that run has done, for the history. */
  readonly unfinished?: PastRun;
}

export const NO_STATE: LoadedState = {
  state: { serial: 0, resources: new Map(), outputs: {} },
  exists: false,
  hasJournal: false,
};

/** The snapshot plus the journal. Anything unreadable is an error, since a record that is skipped is a lost object. */
export async function loadState(
  store: Store,
  stored: StoredBytes,
  passphrase: string | undefined,
): Promise<LoadedState> {
  const name = store.nameOf('snapshot');
  const backup = store.nameOf('backup');
  const journal = store.nameOf('journal');
  if (!stored.snapshot) {
    if (stored.journal.length === 0 && (await recordsNothing(stored.backup, passphrase))) return NO_STATE;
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
    const run = new JournalRun();
    const state = replay(snapshot.state, stored.journal, snapshot.key, `The journal ${journal}`, (each) =>
      run.add(each),
    );
    return { state, format: snapshot.format, key: snapshot.key, exists: true, hasJournal: true, unfinished: run.entry };
  } catch (error) {
    if (!(error instanceof DamagedError)) throw error;
    throw error.withHint(
      `Nothing was changed. It holds what an unfinished run did after the backup, ${backup}, was written. If ${name} ` +
        'was swapped, copy the backup over it. Otherwise move the journal away, and import what that run made.',
    );
  }
}

/** Reads a snapshot, a backup, a rescue file or what `state pull` printed. `name` is what errors call it. */
export async function readSnapshot(
  bytes: Buffer,
  passphrase: string | undefined,
  name: string,
): Promise<{ state: State; format: number; key?: Key; plainBytes: Buffer }> {
  // UTF-8 is not decoded here, because a large state does not fit in a string.
  const stored = isUtf8(bytes) ? bytes : decodeText(bytes);
  if (stored === undefined) throw new DamagedError(name, 'it is not text');
  const utf8 = Buffer.isBuffer(stored) ? stored : Buffer.from(stored);
  const { plain, key } = await unsealBytes(utf8, passphrase, 'state', name);
  return { ...decodeSnapshot(plain, name), key, plainBytes: plain };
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
