import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { errorCode } from '../../../model/diagnostic.ts';
import { unlessMissing } from '../../../platform/files.ts';
import { LockLostError } from '../../errors.ts';
import type { Holder } from '../../holder.ts';
import { type HistoryPart, type Part, pathOfPart, RACED, retryRaces, type Store, type StoredBytes } from '../store.ts';
import { type FileLock, forceFileUnlock, tryFileLock } from './lock.ts';

const PRIVATE = 0o600;
const fdatasync = promisify(fs.fdatasync);

/** A file is written or removed by a rename through the lock's own folder, which fails once the lock is lost. */
export class FileStore implements Store {
  readonly #path: string;
  readonly #display: string;
  #lock: FileLock | undefined;
  #journal: number | undefined;

  constructor(path: string, display: string) {
    this.#display = display;
    this.#path = path;
  }

  nameOf(part: Part | 'journal'): string {
    return pathOfPart(this.#display, part);
  }

  async tryLock(holder: Holder, onLost: (error: Error) => void): Promise<string | undefined> {
    const outcome = await tryFileLock(this.#pathOf('lock'), holder, onLost);
    if (typeof outcome === 'string') return outcome;
    this.#lock = outcome;
    return undefined;
  }

  async forceUnlock(): Promise<string | undefined> {
    return forceFileUnlock(this.#pathOf('lock'));
  }

  async read(withBackup = false): Promise<StoredBytes> {
    const contentOf = (part: 'journal' | 'backup'): Buffer | undefined =>
      unlessMissing(() => fs.readFileSync(this.#pathOf(part)), undefined);
    return retryRaces('its snapshot', async () => {
      const file = unlessMissing(() => fs.openSync(this.#path, 'r'), undefined);
      try {
        const snapshot = file === undefined ? undefined : fs.readFileSync(file);
        const journal = contentOf('journal') ?? Buffer.alloc(0);
        const backup = snapshot && !withBackup ? undefined : contentOf('backup');
        // A writer replaces the snapshot before it clears the journal. While open, the old inode is not reused.
        const inode = file === undefined ? undefined : fs.fstatSync(file).ino;
        const isUnchanged = inode === unlessMissing(() => fs.statSync(this.#path).ino, undefined);
        return isUnchanged ? { snapshot, journal, backup } : RACED;
      } finally {
        if (file !== undefined) fs.closeSync(file);
      }
    });
  }

  async readHistory(part: HistoryPart): Promise<Buffer | undefined> {
    return unlessMissing(() => fs.readFileSync(this.#pathOf(part)), undefined);
  }

  async write(part: Part, content: Buffer): Promise<void> {
    fs.closeSync(this.#install(part, content));
  }

  async remove(part: Part | 'journal'): Promise<void> {
    this.#viaLockFolder((scratch) => unlessMissing(() => fs.renameSync(this.#pathOf(part), scratch), undefined));
  }

  async append(line: string): Promise<void> {
    this.#journal ??= this.#install('journal', Buffer.alloc(0));
    this.#heldLock().assertHeld();
    fs.writeFileSync(this.#journal, line);
    await fdatasync(this.#journal);
    // The lock's next holder may have read the journal just before this line reached it.
    this.#heldLock().assertHeld();
    if (fs.fstatSync(this.#journal).nlink === 0) throw new Error(`${this.nameOf('journal')} was removed`);
  }

  async clearJournal(): Promise<void> {
    this.#closeJournal();
    await this.remove('journal');
  }

  async close(): Promise<void> {
    try {
      this.#closeJournal();
    } finally {
      await this.#lock?.release();
    }
  }

  #pathOf(part: Part | 'journal' | 'lock'): string {
    return pathOfPart(this.#path, part);
  }

  #heldLock(): FileLock {
    if (!this.#lock) throw new LockLostError();
    return this.#lock;
  }

  #closeJournal(): void {
    const file = this.#journal;
    this.#journal = undefined;
    if (file !== undefined) fs.closeSync(file);
  }

  /** Replaces the part in one step. Gives its descriptor, still open. */
  #install(part: Part | 'journal', content: Buffer): number {
    return this.#viaLockFolder((scratch) => {
      const file = fs.openSync(scratch, 'ax', PRIVATE);
      try {
        fs.writeFileSync(file, content);
        fs.fsyncSync(file);
        fs.renameSync(scratch, this.#pathOf(part));
        return file;
      } catch (error) {
        fs.closeSync(file);
        throw error;
      }
    });
  }

  #viaLockFolder<T>(action: (scratch: string) => T): T {
    const lock = this.#heldLock();
    const scratch = join(lock.folder, 'scratch');
    lock.assertHeld();
    try {
      const result = action(scratch);
      syncFolder(dirname(this.#path));
      return result;
    } finally {
      fs.rmSync(scratch, { force: true });
      lock.assertHeld();
    }
  }
}

function syncFolder(path: string): void {
  const folder = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(folder);
  } catch (error) {
    // Some network and virtual file systems cannot sync a folder.
    if (errorCode(error) !== 'EINVAL' && errorCode(error) !== 'ENOTSUP') throw error;
  } finally {
    fs.closeSync(folder);
  }
}
