// The lock is a folder that holds one folder, named after its holder: `STATE.lock/ID/holder.json`.
// It is taken by renaming a ready-made one into place, which succeeds only where none is or an empty one.
// It is cleared by removing `ID`, a name that no later holder has. So clearing can never hit a successor,
// any number of runs may do it at once, and one that is killed half-way blocks nobody.
import fs, { type NoParamCallback } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../../../model/diagnostic.ts';
import { livenessOf } from '../../../platform/process.ts';
import { LockLostError } from '../../errors.ts';
import { describeHolder, type Holder, parseHolder } from '../../holder.ts';

const HOLDER_FILE = 'holder.json';
const WATCH_INTERVAL_MS = 1000;

export interface FileLock {
  /** Goes when the lock does. A rename into or out of it therefore happens only while the lock is held. */
  readonly folder: string;
  assertHeld(): void;
  release(): Promise<void>;
}

/** Gives the lock, or describes who has it. */
export async function tryFileLock(
  lockPath: string,
  holder: Holder,
  onLost: (error: Error) => void,
): Promise<FileLock | string> {
  for (;;) {
    const lock = await acquire(lockPath, holder, onLost);
    if (lock) return lock;
    for (const { id, content } of occupants(lockPath)) {
      const other = parseHolder(content);
      // The holder file is whole from the start. Without it, its release was cut short or the power was.
      const abandoned = content === '' || (other !== undefined && livenessOf(other.process) === 'dead');
      if (!abandoned) return describeHolder(other);
      evict(lockPath, id);
    }
    // Not every file system can rename onto an empty folder.
    removeIfEmpty(lockPath);
  }
}

export function forceFileUnlock(lockPath: string): string | undefined {
  const found = occupants(lockPath);
  for (const { id } of found) evict(lockPath, id);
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
  const leave = (): void => {
    evict(lockPath, holder.id);
    // A run that wrote no state leaves no folder for one.
    for (let made = dirname(lockPath); firstMade && made.startsWith(firstMade); made = dirname(made)) {
      removeIfEmpty(made);
    }
  };
  const isHeld = (): boolean => fs.existsSync(holderFile);
  const { default: lockfile } = await import('proper-lockfile');
  survivePastFileSizeLimit();
  try {
    // proper-lockfile watches the lock and releases it at exit. Its own takeover, by age, can let two
    // runs win and robs a suspended one, so that is off; and its mkdir and rmdir are ours, as above.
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
        mkdir: withCallback(() => moveIn(lockPath, holder)),
        rmdir: withCallback(leave),
        rmdirSync: leave,
      },
    });
    return {
      folder,
      assertHeld() {
        if (!isHeld()) throw new LockLostError();
      },
      release: () => unlock().catch(leave),
    };
  } catch (error) {
    if (errorCode(error) === 'ELOCKED') return undefined;
    throw error;
  }
}

/** Node ignores SIGXFSZ, so that the write fails and can be rescued. proper-lockfile's exit hook would die of it. */
function survivePastFileSizeLimit(): void {
  if (!process.listeners('SIGXFSZ').includes(ignoreSignal)) process.on('SIGXFSZ', ignoreSignal);
}

function ignoreSignal(): void {}

function withCallback(action: () => void): (path: string, done: NoParamCallback) => void {
  return (_path, done) =>
    void Promise.resolve()
      .then(action)
      .then(() => done(null), done);
}

function moveIn(lockPath: string, holder: Holder): void {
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

function evict(lockPath: string, id: string): void {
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

function occupants(lockPath: string): { id: string; content: string }[] {
  return unlessMissing(() => fs.readdirSync(lockPath, { withFileTypes: true }), []).map((entry) => {
    const read = (): string => fs.readFileSync(join(lockPath, entry.name, HOLDER_FILE), 'utf8');
    return { id: entry.name, content: entry.isDirectory() ? unlessMissing(read, '') : '' };
  });
}

export function unlessMissing<T>(action: () => T, fallback: T): T {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return fallback;
    throw error;
  }
}
