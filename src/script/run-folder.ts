import { createHash, randomUUID } from 'node:crypto';
import {
  accessSync,
  closeSync,
  constants,
  lstatSync,
  mkdirSync,
  openSync,
  rmdirSync,
  rmSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { errorCode, UserError } from '../model/diagnostic.ts';
import { identifyProcess, userId } from '../platform/process.ts';
import { LEDGER, type LedgerEntry } from './recovery/ledger.ts';
import type { Job } from './runner.ts';

/** The parent of a state's run folders. It is the same for every run by this user against this state, whatever TMPDIR says. */
export function stateFolder(stateIdentity: string): string {
  const base = isWritableFolder('/tmp') ? '/tmp' : tmpdir();
  const digest = createHash('sha256').update(stateIdentity).digest('hex').slice(0, 20);
  // The dot keeps it out of the way of `rm -rf /tmp/*`, with which many set-up scripts end.
  return join(base, `.shellform-${userId()}`, digest);
}

function isWritableFolder(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** False if there is no such folder. Throws if another user could have made it, or can read it. */
export function checkPrivate(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats) return false;
  if (stats.isDirectory() && stats.uid === userId() && (stats.mode & 0o077) === 0) return true;
  throw new UserError({
    message: `${folder} is not a folder that only you can use, so scripts' inputs would not be private there.`,
    hint: 'Remove it. shellform makes it again.',
  });
}

/** Where one run keeps its scripts' private files and results, and its ledger. */
export class RunFolder {
  readonly path: string;
  readonly #ledger: number;
  #prefixes = 0;

  constructor(parent: string) {
    this.path = join(parent, randomUUID().slice(0, 8));
    mkdirSync(dirname(parent), { recursive: true, mode: 0o700 });
    checkPrivate(dirname(parent));
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    this.#ledger = openSync(join(this.path, LEDGER), 'ax', 0o600);
    this.#note({ owner: identifyProcess() });
  }

  /** A new prefix for paths, such as `FOLDER/12-`. `rm PREFIX*` removes only the files made with it. */
  privatePrefix(): string {
    return join(this.path, `${++this.#prefixes}-`);
  }

  addSupervisor(pid: number): void {
    this.#note({ carrier: identifyProcess(pid) });
  }

  /** Call before the supervisor is told anything about the script. */
  assign(pid: number, { address, action, token }: Job): void {
    this.#note({ pid, address, action, token });
  }

  /** Lets the next run find the script even if its supervisor is killed too. */
  started(pid: number, script: number): void {
    this.#tryNote({ pid, script: identifyProcess(script) });
  }

  /** Call before the script is signalled. It may catch the signal and exit with 0, which is no success. */
  timedOut({ token }: Job): void {
    this.#tryNote({ timedOut: token });
  }

  close(keepResults: boolean): void {
    if (keepResults) this.#tryNote({ closed: true });
    closeSync(this.#ledger);
    if (!keepResults) removeRunFolder(this.path);
  }

  #tryNote(entry: LedgerEntry): void {
    try {
      this.#note(entry);
    } catch {
      // The disk is full. A script that is running must still be seen to its end.
    }
  }

  #note(entry: LedgerEntry): void {
    writeFileSync(this.#ledger, `${JSON.stringify(entry)}\n`);
  }
}

export function removeRunFolder(path: string): void {
  rmSync(path, { recursive: true, force: true });
  try {
    rmdirSync(dirname(path));
  } catch {
    // Other runs against this state have their folders there.
  }
}

export function writePrivateFile(path: string, content: string): void {
  writeFileSync(path, content, { mode: 0o600 });
}

/** A script may have removed the file, or put a folder in its place. */
export function removeFile(path: string): void {
  try {
    unlinkSync(path);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') rmSync(path, { recursive: true, force: true });
  }
}
