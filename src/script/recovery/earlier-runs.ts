// Finds what earlier runs against the same state left on this machine: running scripts, and results.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage, UserError } from '../../model/diagnostic.ts';
import type { RunEvent } from '../../model/events.ts';
import type { Capture } from '../../model/record.ts';
import { append } from '../../model/util/maps.ts';
import { unlessMissing } from '../../platform/files.ts';
import { livenessOf } from '../../platform/process.ts';
import { type Channel, hasEndedOnHost, RESULT_PREFIX, type ResultFiles, readResult } from '../result/files.ts';
import { parseResult, type RawResult } from '../result/parse.ts';
import { checkPrivate, removeFile, removeRunFolder } from '../run-folder.ts';
import type { Recovered, Recovery } from '../runner.ts';
import { type Awaited, mayHaveStarted, ownsResults } from './awaited.ts';
import { LEDGER, type Ledger, parseLedger } from './ledger.ts';

export interface RecoveryOptions {
  /** This run holds the state's lock. So any other run that is still changing an object has lost it. */
  readonly holdsLock?: boolean;
  /** This run has `--target`, so it may have nothing to do with the scripts of a run that lost the lock. */
  readonly targeted?: boolean;
  /** For a remote state, whose results may also lie in the folder of another identity. */
  readonly awaited?: Awaited;
  /** Ends waiting, for another run's scripts (with a UserError) or for a host. Running scripts go on. */
  readonly signal: AbortSignal;
  emit(event: RunEvent): void;
}

interface RunningScript {
  readonly address: string;
  readonly pid: number;
}

interface FoundResult extends ResultFiles {
  /** From the ledger, for a script that ran on this machine. */
  readonly status: number | undefined;
  readonly timedOut: boolean;
}

const POLL_MS = 100;
/** Another run may be clearing the same folder. */
const GONE = ['ENOENT', 'ENOTDIR'];

/**
 * Waits for the scripts of earlier runs, removes their inputs, and offers their results. `busy` has
 * the pid of each script that was not waited for, by its address.
 */
export async function recoverEarlierRuns(
  stateFolder: string,
  options: RecoveryOptions,
): Promise<{ recovery: Recovery; busy: ReadonlyMap<string, number> }> {
  const finishedFolders: string[] = [];
  const results = new Map<string, FoundResult>();
  const busy = new Map<string, number>();
  const { awaited } = options;
  for (const folder of checkPrivate(dirname(stateFolder)) ? runFolders(stateFolder, awaited) : []) {
    const ledger = readLedger(folder);
    // Without an owner it is being made this instant, or never ran anything.
    const liveness = ledger.closed ? 'dead' : ledger.owner && livenessOf(ledger.owner);
    const isOver = liveness === 'dead';
    if (!isOver && !(liveness === 'alive' && options.holdsLock)) continue;

    const unfinished = !isOver && options.targeted ? runningScripts(folder, isOver) : [];
    for (const { address, pid } of unfinished) busy.set(address, pid);
    if (unfinished.length > 0) continue;
    await waitForScripts(folder, isOver, options);
    const found = resultsIn(folder);
    for (const result of found) results.set(result.token, result);
    if (!isOver) continue;
    removeInputs(folder);
    if (found.length === 0) removeRunFolder(folder);
    else if (!awaited || ownsResults(ledger, found, awaited)) finishedFolders.push(folder);
  }
  const recovery: Recovery = {
    recover(token, capture) {
      const found = results.get(token);
      return found && recover(found, capture);
    },
    discard() {
      results.clear();
      for (const folder of finishedFolders.splice(0)) removeRunFolder(folder);
    },
  };
  return { recovery, busy };
}

function runFolders(stateFolder: string, awaited: Awaited | undefined): string[] {
  const within = (parent: string): string[] => list(parent).map((name) => join(parent, name));
  if (!awaited?.size) return within(stateFolder);
  const elsewhere = within(dirname(stateFolder)).flatMap((other) => (other === stateFolder ? [] : within(other)));
  return [...within(stateFolder), ...elsewhere.filter((folder) => mayHaveStarted(readLedger(folder), awaited))];
}

/** A live run's reads do not count, because `plan --no-lock` may run them at any time. */
function runningScripts(folder: string, isOver: boolean): RunningScript[] {
  return [...readLedger(folder).latest.values()].flatMap((script) => {
    if (script.status !== undefined || (!isOver && (script.action ?? 'read') === 'read')) return [];
    const alive = [script.process, script.supervisor].find((each) => each && livenessOf(each) === 'alive');
    if (alive && script.token !== undefined && hasEndedOnHost(folder, script.token)) return [];
    return alive ? { address: script.address, pid: alive.pid } : [];
  });
}

async function waitForScripts(folder: string, isOver: boolean, { signal, emit }: RecoveryOptions): Promise<void> {
  const whose = isOver ? 'an interrupted run left running' : 'a run that lost the lock is still running';
  const describe = ({ address, pid }: RunningScript): string => `a script of ${address} (pid ${pid}), which ${whose}`;
  let running = runningScripts(folder, isOver);
  for (const script of running) emit({ type: 'note', message: `Waiting for ${describe(script)}.` });
  while (running[0]) {
    if (signal.aborted) throw new UserError({ message: `Interrupted while waiting for ${describe(running[0])}.` });
    await sleep(POLL_MS);
    running = runningScripts(folder, isOver);
  }
}

function resultsIn(folder: string): FoundResult[] {
  const { scripts, timedOut } = readLedger(folder);
  const statuses = new Map(scripts.map(({ token, status }) => [token, status]));
  const channelsByToken = new Map<string, Channel[]>();
  for (const name of list(folder).filter((each) => each.startsWith(RESULT_PREFIX))) {
    const [token = '', channel] = name.slice(RESULT_PREFIX.length).split('.');
    append(channelsByToken, token, channel as Channel);
  }
  return Array.from(channelsByToken, ([token, channels]) => {
    // A script that removed its result file must not pass for one that succeeded and wrote nothing.
    const status = channels.includes('descriptor') ? statuses.get(token) : undefined;
    return { folder, token, channels, status, timedOut: timedOut.has(token) };
  });
}

function recover(found: FoundResult, capture: Capture | undefined): Recovered {
  let stored: RawResult;
  try {
    stored = readResult(found);
  } catch (error) {
    throw new UserError({
      message: `A result that an earlier run left cannot be read: ${errorMessage(error)}`,
      hint: 'It may hold the id of an object. Make the file readable, or remove it to give the result up.',
    });
  }
  const status = found.timedOut ? undefined : stored.ending?.kind === 'exit' ? stored.ending.code : found.status;
  // A shell gives 128 + n for a script that signal n ended.
  const exitCode = status !== undefined && status <= 128 ? status : undefined;
  return { ...parseResult(stored, capture, exitCode !== 0), exitCode };
}

function removeInputs(folder: string): void {
  for (const name of list(folder)) {
    if (name !== LEDGER && !name.startsWith(RESULT_PREFIX)) removeFile(join(folder, name));
  }
}

function readLedger(folder: string): Ledger {
  return parseLedger(unlessMissing(() => readFileSync(join(folder, LEDGER), 'utf8'), '', GONE));
}

function list(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder), [], GONE);
}
