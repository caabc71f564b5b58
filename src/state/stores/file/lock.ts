// The lock is a folder with one subfolder, named after its holder: `STATE.lock/ID/holder.json`.
// To take it, a run renames a prepared folder to `STATE.lock`, which works only if that is absent or empty.
// To clear it, a run removes `ID`. No later holder has that name, so clearing never harms a newer lock,
// several runs may clear it at once, and one that is killed half-way blocks nobody.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { callbackify } from 'node:util';
import { errorCode } from '../../../model/diagnostic.ts';
import { unlessMissing } from '../../../platform/files.ts';
import { onProcessExit } from '../../../platform/process.ts';
import { LockLostError } from '../../errors.ts';
import { describeHolder, type Holder, hasEnded, markEnded, parseHolder } from '../../holder.ts';
import { RACED, retryRaces } from '../store.ts';

const HOLDER_FILE = 'holder.json';
const WATCH_INTERVAL_MS = 1000;

export interface FileLock {
  /** Exists only while the lock is held, so a rename into or out of it fails afterwards. */
  readonly folder: string;
  assertHeld(): void;
  release(): Promise<void>;
}

/** Gives the lock, or describes who has it. */
export function tryFileLock(
  lockPath: string,
  holder: Holder,
  onLost: (error: Error) => void,
): Promise<FileLock | string> {
  return retryRaces<FileLock | string>('its lock', async () => {
    const lock = await acquire(lockPath, holder, onLost);
    if (lock) return lock;
    for (const { id, content } of holdersIn(lockPath)) {
      const other = parseHolder(content);
      // A lock arrives with its holder file complete. If that is missing or empty, a crash or a power cut did it.
      const abandoned = content === '' || (other !== undefined && hasEnded(other));
      if (!abandoned) return describeHolder(other);
      removeHolder(lockPath, id);
    }
    // Not every file system can rename onto an empty folder.
    removeIfEmpty(lockPath);
    return RACED;
  });
}

export function forceFileUnlock(lockPath: string): string | undefined {
  const found = holdersIn(lockPath);
  for (const { id } of found) removeHolder(lockPath, id);
  return found[0] && describeHolder(parseHolder(found[0].content));
}

async function acquire(
  lockPath: string,
  holder: Holder,
  onLost: (error: Error) => void,
): Promise<FileLock | undefined> {
  const folder = join(lockPath, holder.id);
  const holderFile = join(folder, HOLDER_FILE);
  const firstMade = fs.mkdirSync(dirname(lockPath), { recursive: true });
  const removeLock = (): void => {
    removeHolder(lockPath, holder.id);
    // If the state's folder was made only for the lock, it goes too.
    for (let made = dirname(lockPath); firstMade && made.startsWith(firstMade); made = dirname(made)) {
      removeIfEmpty(made);
    }
  };
  const isHeld = (): boolean => fs.existsSync(holderFile);
  const { default: lockfile } = await import('proper-lockfile');
  try {
    // proper-lockfile takes, watches and releases the lock, through our own mkdir and rmdir. Its takeover by age is
    // off: that can let two runs win, and takes the lock from a suspended run. The build leaves out its exit hook,
    // which would install signal handlers for the life of the process.
    const unlock = await lockfile.lock(holderFile, {
      lockfilePath: holderFile,
      realpath: false,
      stale: Number.POSITIVE_INFINITY,
      update: WATCH_INTERVAL_MS,
      // It also fires when something merely touches the file.
      onCompromised: () => isHeld() || onLost(new LockLostError()),
      fs: {
        stat: fs.stat,
        utimes: fs.utimes,
        mkdir: callbackify(async () => renameIntoPlace(lockPath, holder)),
        rmdir: callbackify(async () => removeLock()),
        rmdirSync: removeLock,
      },
    });
    const forgetExitHook = onProcessExit(removeLock);
    return {
      folder,
      assertHeld() {
        if (!isHeld()) throw new LockLostError();
      },
      async release() {
        forgetExitHook();
        await unlock()
          .catch(removeLock)
          .catch((error: unknown) => {
            markEnded(holder);
            throw error;
          });
      },
    };
  } catch (error) {
    if (errorCode(error) === 'ELOCKED') return undefined;
    throw error;
  }
}

function renameIntoPlace(lockPath: string, holder: Holder): void {
  const staging = `${lockPath}-${holder.id}`;
  try {
    fs.mkdirSync(join(staging, holder.id), { recursive: true });
    fs.writeFileSync(join(staging, holder.id, HOLDER_FILE), JSON.stringify(holder));
    fs.renameSync(staging, lockPath);
  } catch (error) {
    fs.rmSync(staging, { recursive: true, force: true });
    throw isOccupied(error) ? Object.assign(new Error('The lock is held'), { code: 'ELOCKED' }) : error;
  }
}

function removeHolder(lockPath: string, id: string): void {
  fs.rmSync(join(lockPath, id), { recursive: true, force: true, maxRetries: 5 });
  removeIfEmpty(lockPath);
}

function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch (error) {
    if (!isOccupied(error) && errorCode(error) !== 'ENOENT') throw error;
  }
}

function isOccupied(error: unknown): boolean {
  return errorCode(error) === 'ENOTEMPTY' || errorCode(error) === 'EEXIST';
}

function holdersIn(lockPath: string): { id: string; content: string }[] {
  return unlessMissing(() => fs.readdirSync(lockPath, { withFileTypes: true }), []).map((entry) => {
    const read = (): string => fs.readFileSync(join(lockPath, entry.name, HOLDER_FILE), 'utf8');
    return { id: entry.name, content: entry.isDirectory() ? unlessMissing(read, '') : '' };
  });
}
