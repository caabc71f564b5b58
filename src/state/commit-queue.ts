import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { State, StateEdit } from '../model/record.ts';
import { writeFailure } from './errors.ts';
import type { Key } from './format/encryption.ts';
import { applyEdits, type MutableState, mutableCopy, type Note, packEdits } from './format/journal.ts';
import { Packer } from './format/shared-values.ts';
import { FORMAT_VERSION } from './format/snapshot.ts';
import type { LoadedState } from './load.ts';
import type { PartWriter } from './part-writer.ts';
import type { UnsavedWork } from './rescue.ts';
import { jsonSize } from './size.ts';

/** Commits that share one journal line, and so one write and one serial. */
interface Batch {
  readonly edits: StateEdit[];
  /** The same edits as they are stored, and notes. */
  readonly packed: object[];
  readonly written: Promise<void>;
  bytes: number;
}

/** A line must fit in a string, so a batch this large takes no more commits. */
const FULL_BATCH_BYTES = 2 ** 24;

/**
 * Holds the live state, and numbers and queues its writes.
 *
 * A write that fails may still have reached the store, so a rescue file takes that write's serial. Another run's
 * changes could get the same serial, and pushing the rescue file would then overwrite them unnoticed. To prevent
 * that, every run spends its first serial on an entry that changes nothing.
 */
export class CommitQueue {
  readonly current: MutableState;
  readonly #parts: PartWriter;
  readonly #found: LoadedState;
  readonly #name: string;
  readonly #failed: AbortController;
  #key: Key | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #openBatch: Batch | undefined;
  #hasBegun = false;
  /** Knows the large values that the journal holds already. */
  #packer = new Packer();
  #durableSerial: number;
  /** The edits of every batch that is not durable yet, in order. */
  readonly #unsaved = new Set<StateEdit[]>();

  /** `failed` is aborted with a UserError, here or by whoever learns that the lock is lost. */
  constructor(parts: PartWriter, found: LoadedState, key: Key | undefined, name: string, failed: AbortController) {
    this.current = mutableCopy(found.state);
    this.#parts = parts;
    this.#found = found;
    this.#key = key;
    this.#name = name;
    this.#failed = failed;
    this.#durableSerial = found.state.serial;
  }

  /** What the stored snapshot is encrypted with. */
  get storedKey(): Key | undefined {
    return this.#parts.key;
  }

  /** Whether a commit has been made that is not durable yet, and may still become so. */
  get isSaving(): boolean {
    return this.#unsaved.size > 0 && !this.#failed.signal.aborted;
  }

  get hasBegun(): boolean {
    return this.#hasBegun;
  }

  /** `bytes` is roughly what the edits take in the journal. */
  commit(edits: readonly StateEdit[], notes: readonly Note[]): { written: Promise<void>; bytes: number } {
    const packed = packEdits(edits, this.#packer);
    const bytes = jsonSize(packed);
    const batch = this.#batchWith([...packed, ...notes]);
    this.#unsaved.add(batch.edits);
    for (const edit of edits) batch.edits.push(edit);
    batch.bytes += bytes;
    applyEdits(this.current, edits);
    return { written: batch.written, bytes };
  }

  /** Writes notes alone. Losing them loses no record, so nothing waits for them, and they are not rescued. */
  annotate(notes: readonly Note[]): void {
    this.#batchWith(notes);
  }

  /** Lends the store, whose calls must not overlap, to something that never rejects. Not after a write has failed. */
  betweenWrites(action: () => Promise<void>): Promise<void> {
    return this.#enqueue(action).catch(() => undefined);
  }

  async replace(state: State): Promise<void> {
    const lineage = state.lineage ?? this.current.lineage ?? randomUUID();
    await this.#rewrite({ ...state, lineage, serial: Math.max(state.serial, this.current.serial + 2) }, this.#key);
  }

  async rekey(key: Key | undefined): Promise<void> {
    const { lineage = randomUUID(), serial } = this.current;
    await this.#rewrite({ ...this.current, lineage, serial: serial + 1 }, key);
  }

  /** Waits for every write. Gives what is not durable, if anything. */
  async drain(): Promise<UnsavedWork | undefined> {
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
    if (!this.#parts.hasJournal) return;
    await this.#parts.compact(this.current);
    if (this.#key && !this.#parts.key) await this.#parts.saveSnapshot(this.current, this.#key);
  }

  #begin(): void {
    this.#hasBegun = true;
    const before = mutableCopy(this.current);
    this.current.lineage ??= randomUUID();
    const { lineage } = this.current;
    const serial = ++this.current.serial;
    void this.#enqueue(async () => {
      await this.#parts.compact(before);
      // The snapshot is upgraded before the first line, so that an older shellform never reads a newer journal.
      const needsSnapshot = this.#found.format !== FORMAT_VERSION || !before.lineage || (this.#key && !this.#parts.key);
      if (needsSnapshot) await this.#parts.saveSnapshot({ ...before, lineage, serial }, this.#key);
      else await this.#parts.append({ serial, edits: [] }, lineage);
      this.#durableSerial = serial;
    });
  }

  #batchWith(packed: readonly object[]): Batch {
    if (!this.#hasBegun) this.#begin();
    if (!this.#openBatch || this.#openBatch.bytes > FULL_BATCH_BYTES) this.#openBatch = this.#newBatch();
    for (const each of packed) this.#openBatch.packed.push(each);
    return this.#openBatch;
  }

  #newBatch(): Batch {
    const edits: StateEdit[] = [];
    const packed: object[] = [];
    const serial = ++this.current.serial;
    const written = this.#enqueue(async () => {
      // Lets the commits of this turn of the event loop join the batch.
      await nextTurn();
      if (this.#openBatch?.edits === edits) this.#openBatch = undefined;
      await this.#parts.append({ serial, edits: packed }, this.current.lineage);
      this.#durableSerial = serial;
      this.#unsaved.delete(edits);
    });
    return { edits, packed, written, bytes: 0 };
  }

  /** No commit may be made until this resolves. */
  #rewrite(next: State, key: Key | undefined): Promise<void> {
    return this.#enqueue(async () => {
      await this.#parts.compact(this.current);
      await this.#parts.saveSnapshot(next, key);
      Object.assign(this.current, mutableCopy(next));
      this.#key = key;
      this.#packer = new Packer();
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
