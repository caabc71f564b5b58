import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { UserError } from '../model/diagnostic.ts';
import type { State, StateEdit, StateWriter } from '../model/record.ts';
import type { Archive } from './archive.ts';
import { type Key, keyFor } from './encryption.ts';
import { reasonOf } from './errors.ts';
import { applyEdits, type MutableState, mutableCopy } from './journal.ts';
import type { Loaded } from './load.ts';
import type { Unsaved } from './rescue.ts';
import { FORMAT_VERSION } from './snapshot.ts';

/** Commits that share one write and one serial. */
interface Group {
  readonly edits: StateEdit[];
  readonly written: Promise<void>;
}

/**
 * Holds the live state, and numbers and queues its writes.
 *
 * A write that fails may still have landed, so a rescued state takes that write's serial. For no other run's
 * work to hide behind the same number, a run's first serial is spent on an entry that changes nothing.
 */
export class Writer implements StateWriter {
  readonly current: MutableState;
  readonly #archive: Archive;
  readonly #found: Loaded;
  readonly #name: string;
  readonly #failed: AbortController;
  #key: Key | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #open: Group | undefined;
  #begun = false;
  #durableSerial: number;
  /** The edits of every group that is not durable yet, in order. */
  readonly #unsaved = new Set<StateEdit[]>();

  /** `failed` is aborted with a UserError, here or by whoever learns that the lock is lost. */
  constructor(archive: Archive, found: Loaded, key: Key | undefined, name: string, failed: AbortController) {
    this.current = mutableCopy(found.state);
    this.#archive = archive;
    this.#found = found;
    this.#key = key;
    this.#name = name;
    this.#failed = failed;
    this.#durableSerial = found.state.serial;
  }

  commit(edits: readonly StateEdit[]): Promise<void> {
    if (!this.#begun) this.#begin();
    this.#open ??= this.#newGroup();
    for (const edit of edits) this.#open.edits.push(edit);
    applyEdits(this.current, edits);
    return this.#open.written;
  }

  async replace({ header, lineage, serial, resources, outputs }: State): Promise<void> {
    const next = {
      header,
      lineage: lineage ?? this.current.lineage ?? randomUUID(),
      serial: Math.max(serial, this.current.serial + 2),
      resources,
      outputs,
    };
    await this.#rewrite(next, this.#key);
  }

  async rekey(passphrase: string | undefined): Promise<void> {
    const key = passphrase ? await keyFor(passphrase) : undefined;
    const { lineage = randomUUID(), serial } = this.current;
    await this.#rewrite({ ...this.current, lineage, serial: serial + 1 }, key);
  }

  /** Waits for every write. Gives what is not durable, if anything. */
  async drain(): Promise<Omit<Unsaved, 'location'> | undefined> {
    await this.#queue;
    if (this.#unsaved.size === 0) return undefined;
    return {
      failure: this.#failed.signal.reason.message,
      state: { ...this.current, serial: this.#durableSerial + 1 },
      edits: [...this.#unsaved].flat(),
      key: this.#key,
    };
  }

  /** Folds the journal, this run's or a dead one's, into the snapshot. */
  async compact(): Promise<void> {
    if (!this.#archive.hasJournal) return;
    await this.#archive.compact(this.current);
    if (this.#key && !this.#archive.encrypted) await this.#archive.save(this.current, this.#key);
  }

  #begin(): void {
    this.#begun = true;
    const before = mutableCopy(this.current);
    this.current.lineage ??= randomUUID();
    const { lineage } = this.current;
    const serial = ++this.current.serial;
    void this.#enqueue(async () => {
      await this.#archive.compact(before);
      // The snapshot is upgraded before the first line, so that an older shellform never reads a newer journal.
      const needsSnapshot =
        this.#found.format !== FORMAT_VERSION || !before.lineage || (this.#key && !this.#archive.encrypted);
      if (needsSnapshot) await this.#archive.save({ ...before, lineage, serial }, this.#key);
      else await this.#archive.append({ serial, edits: [] }, lineage);
      this.#durableSerial = serial;
    });
  }

  #newGroup(): Group {
    const edits: StateEdit[] = [];
    const serial = ++this.current.serial;
    this.#unsaved.add(edits);
    const written = this.#enqueue(async () => {
      await nextTurn();
      this.#open = undefined;
      await this.#archive.append({ serial, edits }, this.current.lineage);
      this.#durableSerial = serial;
      this.#unsaved.delete(edits);
    });
    return { edits, written };
  }

  /** No commit may be made until this resolves. */
  #rewrite(next: State, key: Key | undefined): Promise<void> {
    return this.#enqueue(async () => {
      await this.#archive.compact(this.current);
      await this.#archive.save(next, key);
      Object.assign(this.current, mutableCopy(next));
      this.#key = key;
      this.#durableSerial = next.serial;
    });
  }

  #enqueue(write: () => Promise<void>): Promise<void> {
    const { signal } = this.#failed;
    const done = this.#queue.then(async () => {
      signal.throwIfAborted();
      try {
        await write();
      } catch (error) {
        this.#failed.abort(writeFailure(this.#name, error));
        throw signal.reason;
      }
    });
    this.#queue = done.catch(() => undefined);
    return done;
  }
}

export function writeFailure(name: string, error: unknown): UserError {
  return new UserError({
    code: 'state_unwritable',
    message: `The state ${name} can no longer be written: ${reasonOf(error)}.`,
  });
}
