import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, UserError } from '../model/diagnostic.ts';
import type { RunEvent } from '../model/events.ts';
import { livenessOf, type ProcessIdentity } from '../platform/process.ts';
import { type Channel, RESULT_PREFIX, readResult } from './result-files.ts';
import { checkPrivate, LEDGER, type LedgerEntry, removeFile, removeRunFolder } from './run-folder.ts';
import type { Leftovers } from './runner.ts';

/** The last script that a carrier was given. */
interface Assignment {
  readonly carrier: ProcessIdentity;
  address?: string;
  script?: ProcessIdentity;
}

const POLL_MS = 100;

/** Waits for the scripts of dead runs against one state, removes their inputs, and offers their results. */
export async function collectLeftovers(
  stateFolder: string,
  signal: AbortSignal,
  emit: (event: RunEvent) => void,
): Promise<Leftovers> {
  const folders: string[] = [];
  const results = new Map<string, { folder: string; channels: Channel[] }>();
  for (const run of checkPrivate(dirname(stateFolder)) ? list(stateFolder) : []) {
    const folder = join(stateFolder, run);
    const { owner, assignments } = readLedger(folder);
    // Without an owner it is being made this instant, or never ran anything.
    if (!owner || livenessOf(owner) !== 'dead') continue;
    await Promise.all(assignments.map((assignment) => outlast(assignment, signal, emit)));

    const before = results.size;
    for (const name of list(folder)) {
      if (name.startsWith(RESULT_PREFIX)) {
        const [token = '', channel] = name.slice(RESULT_PREFIX.length).split('.');
        results.set(token, { folder, channels: [...(results.get(token)?.channels ?? []), channel as Channel] });
      } else if (name !== LEDGER) {
        removeFile(join(folder, name));
      }
    }
    if (results.size > before) folders.push(folder);
    else removeRunFolder(folder);
  }
  return {
    recover(token, capture) {
      const found = results.get(token);
      return found && readResult(found.folder, token, found.channels, capture);
    },
    discard() {
      results.clear();
      for (const folder of folders.splice(0)) removeRunFolder(folder);
    },
  };
}

async function outlast(assignment: Assignment, signal: AbortSignal, emit: (event: RunEvent) => void): Promise<void> {
  const { carrier, address = 'a resource', script } = assignment;
  const running = (): ProcessIdentity | undefined =>
    [script, carrier].find((identity) => identity && livenessOf(identity) === 'alive');
  let told = false;
  for (let polls = 0, found = running(); found; polls++, found = running()) {
    const what = `a script of ${address} (pid ${found.pid}), which an interrupted run left running`;
    if (signal.aborted) throw new UserError({ message: `Interrupted while waiting for ${what}.` });
    // An idle carrier needs a moment to notice that its run is dead.
    if (!told && (found === script || polls >= 3)) {
      emit({ type: 'note', message: `Waiting for ${what}.` });
      told = true;
    }
    await sleep(POLL_MS);
  }
}

function readLedger(folder: string): { owner: ProcessIdentity | undefined; assignments: Assignment[] } {
  let owner: ProcessIdentity | undefined;
  const assignments = new Map<number, Assignment>();
  for (const line of unlessMissing(() => readFileSync(join(folder, LEDGER), 'utf8'), '').split('\n')) {
    const entry = parseEntry(line);
    if (!entry) continue;
    if ('owner' in entry) owner = entry.owner;
    else if ('carrier' in entry) assignments.set(entry.carrier.pid, entry);
    else Object.assign(assignments.get(entry.pid) ?? {}, { script: undefined }, entry);
  }
  return { owner, assignments: [...assignments.values()] };
}

/** A crash or a full disk can tear a line, before the step that it announces is taken. */
function parseEntry(line: string): LedgerEntry | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function list(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder), []);
}

/** Another run may be clearing the same folder. */
function unlessMissing<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return otherwise;
    throw error;
  }
}
