import type { State } from '../model/record.ts';
import { type Key, sealBytes } from './format/encryption.ts';
import { encodeEntry, type PackedEntry } from './format/journal.ts';
import { encodeSnapshot } from './format/snapshot.ts';
import type { LoadedState } from './load.ts';
import type { Store } from './stores/store.ts';

/**
 * Writes the parts of a state in such an order that a crash between any two writes loses nothing. Two rules
 * always hold: the journal has the lineage and the key of the snapshot, and the backup can stand in for the snapshot.
 */
export class PartWriter {
  readonly #store: Store;
  /** The state as this run found it. */
  readonly #found: LoadedState;
  #foundBytes: Buffer | undefined;
  #key: Key | undefined;
  #hasJournal: boolean;

  constructor(store: Store, found: LoadedState) {
    this.#store = store;
    this.#found = found;
    this.#foundBytes = found.plainBytes;
    this.#key = found.key;
    this.#hasJournal = found.hasJournal;
  }

  /** What the stored snapshot is encrypted with. */
  get key(): Key | undefined {
    return this.#key;
  }

  get hasJournal(): boolean {
    return this.#hasJournal;
  }

  async append(entry: PackedEntry, lineage: string | undefined): Promise<void> {
    this.#hasJournal = true;
    await this.#store.append(encodeEntry(entry, lineage, this.#key));
  }

  /** Folds the journal into the snapshot. `state` is what the two add up to. */
  async compact(state: State): Promise<void> {
    if (!this.#hasJournal) return;
    await this.saveSnapshot(state, this.#key);
    await this.#store.clearJournal();
    this.#hasJournal = false;
  }

  /** The journal must be empty, unless replaying it gives `state` and it is encrypted with `key`. */
  async saveSnapshot(state: State, key: Key | undefined): Promise<void> {
    const keyChanges = key !== this.#key;
    if (keyChanges) {
      // These go first, so that a crash never leaves a copy under the old key beside a snapshot under the new one.
      await this.#store.remove('previous');
      await this.#store.remove('backup');
      // The journal has no entries by now, but an interrupted clearing may have left old segments in S3.
      await this.#store.clearJournal();
    }
    if (this.#found.exists && (keyChanges || state.serial !== this.#found.state.serial)) {
      this.#foundBytes ??= encodeSnapshot(this.#found.state);
      await this.#store.write('previous', sealBytes(this.#foundBytes, key, 'state'));
    }
    const content = sealBytes(encodeSnapshot(state), key, 'state');
    await this.#store.write('snapshot', content);
    this.#key = key;
    await this.#store.write('backup', content);
  }
}
