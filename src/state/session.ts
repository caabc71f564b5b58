import type { PastRun, RunOrigin } from '../model/history.ts';
import type { State, StateEdit, StateWriter } from '../model/record.ts';
import type { Variables } from '../platform/machine.ts';
import { CommitQueue } from './commit-queue.ts';
import { reasonOf, withStoreErrors } from './errors.ts';
import { type Key, keyFor } from './format/encryption.ts';
import { HistoryRecorder } from './history/recorder.ts';
import { type LoadedState, NO_STATE } from './load.ts';
import type { StateLocation } from './location.ts';
import type { LockOptions } from './lock.ts';
import { PartWriter } from './part-writer.ts';
import { rescue } from './rescue.ts';
import { SIZE_LIMITS, SizeGuard } from './size.ts';
import { damagedPart, type Store, type StoredBytes } from './stores/store.ts';

export interface OpenOptions extends LockOptions {
  /** `peek` takes no lock, and `lock` never writes. */
  readonly access: 'peek' | 'lock' | 'write';
  readonly passphrase: string | undefined;
  readonly environment: Variables;
  /** Where to save what the store would not take. */
  readonly rescueDir: string;
  /** Opens an unreadable state as an empty one, for `replace`. A wrong passphrase is refused even so. */
  readonly discardDamaged?: boolean;
  /** In bytes, in place of the store's own. */
  readonly sizeLimit?: number;
  /** Describes this run for the history. Without it, the run leaves no entry. */
  readonly origin?: () => RunOrigin;
}

interface Opened {
  readonly store: Store;
  readonly stored: StoredBytes;
  /** Undefined if the state is damaged, and `discardDamaged` is set. */
  readonly found: LoadedState | undefined;
  readonly key: Key | undefined;
  readonly failed: AbortController;
}

export class StateSession implements StateWriter {
  /** The location's identity, plus what only the store can tell, such as the schema. */
  readonly identity: string;
  readonly current: State;
  /** Whether there was a state when the session opened. */
  readonly exists: boolean;
  /** Aborted, with a UserError, when the lock is lost or a write fails. */
  readonly lost: AbortSignal;
  readonly history: HistoryRecorder;
  /** Whether what this session writes is encrypted. */
  encrypted: boolean;
  readonly #location: StateLocation;
  readonly #options: OpenOptions;
  readonly #store: Store;
  readonly #queue: CommitQueue;
  readonly #size: SizeGuard;
  /** With a passphrase, this run encrypts such a state, and its history must follow. */
  #wasPlain: boolean;
  /** What could not be read, until `replace` has set it aside. */
  #damaged: StoredBytes | undefined;
  #closing: Promise<void> | undefined;

  constructor(location: StateLocation, options: OpenOptions, { store, stored, found, key, failed }: Opened) {
    const loaded = found ?? NO_STATE;
    this.#location = location;
    this.#options = options;
    this.#store = store;
    this.#queue = new CommitQueue(new PartWriter(store, loaded), loaded, key, location.display, failed);
    this.history = new HistoryRecorder(store, this.#queue, {
      passphrase: options.passphrase,
      origin: options.origin,
      interrupted: options.signal,
      unfinished: loaded.unfinished,
      warn: (diagnostic) => options.emit({ type: 'warning', diagnostic }),
    });
    this.#wasPlain = loaded.exists && !loaded.key;
    this.#damaged = found ? undefined : stored;
    this.identity = store.namespace === undefined ? location.identity : `${location.identity}#${store.namespace}`;
    this.current = this.#queue.current;
    this.exists = loaded.exists;
    this.lost = failed.signal;
    this.encrypted = Boolean(options.passphrase);
    const storedBytes = (stored.snapshot?.length ?? 0) + stored.journal.length;
    this.#size = new SizeGuard(this.current, storedBytes, options.sizeLimit ?? SIZE_LIMITS[location.kind]);
  }

  /** Until the session closes, a script that is running may yet bring a result. */
  get hasWorkToSave(): boolean {
    return this.#queue.isSaving || (this.#queue.hasBegun && !this.#closing && !this.lost.aborted);
  }

  assertRoomFor(address: string): void {
    this.#size.assertRoomFor(address);
  }

  /** The runs that started at or after a time in ISO 8601, newest first. What cannot be read gives a warning. */
  readHistory(since?: string): Promise<PastRun[]> {
    return this.history.read(since);
  }

  commit(edits: readonly StateEdit[]): Promise<void> {
    const queue = this.#writableQueue();
    try {
      this.#size.checkIntents(edits);
    } catch (error) {
      return Promise.reject(error);
    }
    const { written, bytes } = queue.commit(edits, this.history.notesFor(edits));
    this.#size.add(bytes);
    return written;
  }

  /** Takes the lineage of `state`, and a serial no lower than either's. Await it before any commit. */
  async replace(state: State): Promise<void> {
    const damaged = this.#damaged;
    if (damaged) {
      const kept = await withStoreErrors('replace', this.#location, () => setAside(this.#store, damaged));
      const message = `What was there is kept, as it was, in ${kept.join(' and ')}.`;
      if (kept.length > 0) warn(this.#options, message, 'Remove it when you no longer need it.');
      this.#damaged = undefined;
    }
    await this.#writableQueue().replace(state);
    this.history.open();
  }

  /** Leaves no copy under the old passphrase. Without a new one it decrypts. Await it before any commit. */
  async rekey(passphrase: string | undefined): Promise<void> {
    const queue = this.#writableQueue();
    const key = passphrase ? await keyFor(passphrase) : undefined;
    await withStoreErrors('rekey', this.#location, () => this.history.addKey(key));
    await queue.rekey(key);
    this.#wasPlain = false;
    await this.history.dropOtherKeys(passphrase);
    this.history.open();
    this.encrypted = Boolean(passphrase);
  }

  /** Always releases the lock. If commits failed, it saves them and throws a UserError that says where. */
  close(): Promise<void> {
    this.#closing ??= this.#finishWrites().finally(() => this.#releaseLock());
    return this.#closing;
  }

  #writableQueue(): CommitQueue {
    const cannot = this.#options.access !== 'write' || this.#closing || this.#damaged;
    if (cannot) throw new Error('This state session cannot write');
    return this.#queue;
  }

  async #finishWrites(): Promise<void> {
    await this.history.finish();
    const unsaved = await this.#queue.drain();
    if (unsaved) throw rescue(unsaved, this.#location, this.#options.rescueDir);
    if (this.#options.access !== 'write' || this.lost.aborted) return;
    await this.#queue.compact().catch((error: unknown) => {
      warn(
        this.#options,
        `The snapshot of ${this.#location.display} could not be brought up to date: ${reasonOf(error)}.`,
        `Nothing is lost: every change is in ${this.#store.nameOf('journal')}, and the next run reads it.`,
      );
    });
    if (this.#wasPlain && this.#queue.storedKey) await this.history.dropOtherKeys(this.#options.passphrase);
  }

  #releaseLock(): Promise<void> {
    return this.#store.close().catch((error: unknown) => {
      warn(
        this.#options,
        `The lock on ${this.#location.display} could not be released: ${reasonOf(error)}.`,
        'If the next run finds it still locked, run `shellform force-unlock`.',
      );
    });
  }
}

export function warn(options: OpenOptions, message: string, hint: string): void {
  options.emit({ type: 'warning', diagnostic: { message, hint } });
}

/** Copies the parts of a damaged state to new names, and gives those names. */
async function setAside(store: Store, stored: StoredBytes): Promise<string[]> {
  const kept: string[] = [];
  for (const [what, content] of Object.entries(stored)) {
    if (!content?.length) continue;
    const part = damagedPart(what);
    await store.write(part, content);
    kept.push(store.nameOf(part));
  }
  await store.clearJournal();
  return kept;
}
