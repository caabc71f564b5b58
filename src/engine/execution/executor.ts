import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { INTERRUPTED, type ScriptEnd } from '../../decide/conclude.ts';
import { delayAfter, isRetried } from '../../decide/retry.ts';
import { type Diagnostic, mapDiagnostics, UserError } from '../../model/diagnostic.ts';
import type { Result } from '../../model/record.ts';
import type { Dict } from '../../model/util/dict.ts';
import { formatDuration } from '../../model/util/duration.ts';
import { remember } from '../../model/util/maps.ts';
import type { Ending, Job, Outcome } from '../../script/runner.ts';
import type { Run } from '../run.ts';
import { hiddenInResult } from '../walk/values.ts';
import { newId, type ScriptCall } from './calls.ts';
import { jobFor, markResult } from './job.ts';
import { Stopped } from './limiter.ts';
import type { NewerConnections } from './newer-connections.ts';
import { type ResultSource, resolveKeys, resolveSecrets } from './secrets.ts';

/** One run of a script that is ready to start. Its `number` ties events and errors to its log. */
export interface Prepared {
  readonly call: ScriptCall;
  readonly job: Job;
  readonly number: number;
}

/** One run of a script that has ended. */
export interface Attempt extends Prepared, ScriptEnd {
  readonly outcome: Outcome;
}

/** Says what went wrong with a script that exited by itself, if anything. */
export type Judge = (code: number, outcome: Outcome) => string | undefined;

const TOKEN_PREFIX = newId();
let jobs = 0;

/** Runs scripts with their secrets, retries and events. Callers take a slot from the limiter first. */
export class ScriptExecutor {
  readonly #run: Run;
  readonly #resultOf: ResultSource;
  readonly #newerConnections: NewerConnections;
  readonly #mutexes = new Map<string, LimitFunction>();

  constructor(run: Run, resultOf: ResultSource, newerConnections: NewerConnections) {
    this.#newerConnections = newerConnections;
    this.#run = run;
    this.#resultOf = resultOf;
  }

  /** Resolves the secrets afresh, and gives the run a token by which its result is found after a crash. */
  async prepare(call: ScriptCall): Promise<Prepared> {
    const { observer, signal } = this.#run;
    if (signal.aborted) throw new Stopped();
    const { sensitive } = call.settings;
    const secrets = call.settings.secrets
      ? await withInstance(call, resolveSecrets(this.#run, call.settings, this.#resultOf))
      : {};
    const { address, recordedConnection } = call;
    const lacksSpecConnection = recordedConnection !== undefined && call.settings.connection === recordedConnection;
    const newer = lacksSpecConnection ? await this.#newerConnections.find(address, recordedConnection) : undefined;
    const common = jobFor(call, this.#run, newer);
    const logins = common.connection && (await withInstance(call, resolveKeys(this.#run, common, this.#resultOf)));
    const number = ++jobs;
    const conceal = (result: Result): void => {
      for (const text of hiddenInResult(result, sensitive)) observer.conceal(text);
    };
    const job: Job = {
      ...common,
      ...logins,
      token: TOKEN_PREFIX + number,
      secrets,
      concealResult: sensitive && conceal,
      log: (text) => observer.emit({ type: 'script-log', job: number, text }),
    };
    return { call, job, number };
  }

  /**
   * Throws a UserError only if the script did not start. Release the outcome once its result is stored.
   *
   * The limiter holds a mutex for a whole change, but a data source that is read for a secret cannot wait for
   * that. So each script also takes its mutex here. That cannot deadlock, since the holder waits for nothing else.
   */
  run(prepared: Prepared, judge: Judge): Promise<Attempt> {
    const { mutex } = prepared.call.settings;
    const start = (): Promise<Attempt> => this.#start(prepared, judge);
    return mutex === undefined ? start() : remember(this.#mutexes, mutex, () => pLimit(1))(start);
  }

  /** One attempt whose result is not to be recorded. `adjust` may change the job before it starts. */
  async runOnce(call: ScriptCall, judge: Judge, adjust = (job: Job): Job => job): Promise<Attempt> {
    const prepared = await this.prepare(call);
    const attempt = await this.run({ ...prepared, job: adjust(prepared.job) }, judge);
    attempt.outcome.release();
    return attempt;
  }

  /** Runs a script that changes nothing, with its retries. Gives the last attempt. */
  async query(call: ScriptCall, judge: Judge): Promise<Attempt> {
    for (let count = 1; ; count++) {
      const attempt = await this.runOnce(call, judge);
      if (!(await this.waitToRetry(attempt, count))) return attempt;
    }
  }

  /** False, at once, if attempt number `count` is the last. */
  async waitToRetry({ call, failure: cause, outcome }: Attempt, count: number): Promise<boolean> {
    const { observer, signal } = this.#run;
    const { address, action: script, settings } = call;
    const { retry } = settings;
    if (cause === undefined || !retry || count >= retry.attempts || signal.aborted) return false;
    const ending = asListedExit(outcome.ending, retry.on_exit);
    const isRepeatable = script === 'read' || Boolean(settings.idempotent);
    if (!isRetried({ ending, isRepeatable, isUnreadable: outcome.unreadable === true }, retry)) return false;
    const [delayMs, nextAttempt] = [delayAfter(count, retry), count + 1];
    observer.emit({ type: 'script-retrying', address, script, cause, nextAttempt, attempts: retry.attempts, delayMs });
    return sleep(delayMs, true, { signal }).catch(() => false);
  }

  /** Takes every step of starting the script, short of running it. Throws a UserError with the bare reason. */
  async dryRun(job: Job): Promise<Ending> {
    const { ending, release } = await this.#run.runner.run({ ...job, dryRun: true, log() {} });
    release();
    if (this.#run.signal.aborted) throw new Stopped();
    if (ending.kind === 'not-started') throw new UserError(ending.problem);
    if (ending.kind === 'lost') throw new UserError({ message: ending.detail });
    return ending;
  }

  async #start({ call, job, number }: Prepared, judge: Judge): Promise<Attempt> {
    const { observer, runner, signal } = this.#run;
    if (signal.aborted) throw new Stopped();
    observer.emit({ type: 'script-started', job: number, address: call.address, script: job.action });
    const outcome = await runner.run(job);
    const goneOn = job.action === 'read' && !signal.aborted ? call.settings.gone_on : undefined;
    const ending = asListedExit(outcome.ending, goneOn);
    const failure = ending.kind === 'exit' ? judge(ending.code, outcome) : describeEnding(ending, job.timeoutMs);
    observer.emit({ type: 'script-finished', job: number, ok: failure === undefined });
    if (ending.kind === 'not-started') {
      outcome.release();
      throw new UserError({ ...about(call), job: number, notStarted: true, ...ending.problem });
    }
    const result = outcome.result && markResult(outcome.result, [...call.hidden, ...Object.values(job.secrets)]);
    const exitCode = ending.kind === 'exit' ? ending.code : undefined;
    return { call, job, number, outcome, exitCode, failure, result, answered: outcome.answered };
  }
}

/** Gives a failure the address and location of the call's instance. */
async function withInstance<T>(call: ScriptCall, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw mapDiagnostics(error, (problem) => ({ ...about(call), ...problem }));
  }
}

export function scriptError({ call, failure, number }: Attempt, hint?: string): UserError {
  const message = `The ${call.isRecorded ? 'recorded ' : ''}${call.action} script of ${call.address} ${failure}.`;
  return new UserError({ ...about(call), message, hint, job: number });
}

function about({ address, desired }: ScriptCall): Pick<Diagnostic, 'address' | 'location'> {
  return { address, location: desired?.location };
}

/** A shell cannot tell these signals from an exit with their codes. */
const AMBIGUOUS_SIGNALS: Dict<number> = { SIGINT: 130, SIGPIPE: 141, SIGTERM: 143 };

/** Takes an ambiguous signal for an exit if the spec lists its code, as in `gone_on: [141]`. */
function asListedExit(ending: Ending, listed: readonly unknown[] | undefined): Ending {
  const code = ending.kind === 'signal' ? AMBIGUOUS_SIGNALS[ending.signal] : undefined;
  return code !== undefined && listed?.includes(code) ? { kind: 'exit', code } : ending;
}

function describeEnding(ending: Exclude<Ending, { kind: 'exit' }>, timeoutMs = 0): string {
  if (ending.kind === 'signal') return `was ended by ${ending.signal}`;
  if (ending.kind === 'timeout') return `timed out after ${formatDuration(timeoutMs)}`;
  if (ending.kind === 'lost') return `was cut off (${ending.detail.replace(/\.$/, '')})`;
  return ending.kind === 'killed' ? INTERRUPTED : 'could not start';
}
