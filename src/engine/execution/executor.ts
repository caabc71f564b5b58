import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { MarkedResult } from '../../decide/facts.ts';
import { type Diagnostic, diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import type { Dict } from '../../model/dict.ts';
import { formatDuration } from '../../model/duration.ts';
import { remember } from '../../model/maps.ts';
import type { Retry } from '../../model/record.ts';
import type { Ending, Job, Outcome } from '../../script/runner.ts';
import type { Run } from '../run.ts';
import { hiddenInResult } from '../walk/values.ts';
import { newId } from './id.ts';
import { type Call, markResult, placeCall } from './job.ts';
import { Stopped } from './limiter.ts';
import { type ResultSource, resolveSecrets } from './secrets.ts';

export interface Attempt {
  readonly outcome: Outcome;
  readonly result: MarkedResult | undefined;
  /** What went wrong, as in "exited with 1". Undefined if nothing did. */
  readonly failure: string | undefined;
  readonly job: number;
}

export interface Protocol {
  /** Asked again for each attempt, since an attempt may add outputs. */
  call(): Call;
  /** Says what went wrong with a script that exited by itself. */
  judge(code: number, outcome: Outcome): string | undefined;
  /** Runs just before each attempt; if it throws, no script starts. */
  before?(token: string): Promise<void>;
  /** Runs after each `before`, with no attempt if the script did not start after all. */
  after?(attempt: Attempt | undefined): Promise<void>;
}

const LONGEST_DELAY_MS = 60_000;
const TOKEN_PREFIX = newId();
let jobs = 0;

/** Runs scripts with their secrets, retries and events. Callers go through a gate first. */
export class Scripts {
  readonly #run: Run;
  readonly #resultOf: ResultSource;
  readonly #mutexes = new Map<string, LimitFunction>();

  constructor(run: Run, resultOf: ResultSource) {
    this.#run = run;
    this.#resultOf = resultOf;
  }

  /** Gives the last attempt. Throws a UserError if no script could start. */
  async run(protocol: Protocol): Promise<Attempt> {
    const { signal } = this.#run;
    for (let count = 1; ; count++) {
      const call = protocol.call();
      const { retry } = call.settings;
      const attempt = await this.#attempt(call, protocol);
      const willRetry =
        retry !== undefined && count < retry.attempts && !signal.aborted && isRetried(attempt, call, retry);
      if (!willRetry) return attempt;
      const delayMs = delayAfter(count, retry);
      this.#run.observer.emit({
        type: 'script-retrying',
        address: call.address,
        script: call.action,
        cause: attempt.failure ?? '',
        nextAttempt: count + 1,
        attempts: retry.attempts,
        delayMs,
      });
      if (!(await sleep(delayMs, true, { signal }).catch(() => false))) return attempt;
    }
  }

  /** Does all that it takes to start the script, short of running it. Throws a UserError with the bare reason. */
  async dryRun(call: Call): Promise<void> {
    const secrets = await this.secretsOf(call);
    const outcome = await this.#run.runner.run({ ...this.dryRunJob(call), secrets });
    outcome.release();
    if (this.#run.signal.aborted) throw new Stopped();
    const { ending } = outcome;
    if (ending.kind === 'not-started') throw new UserError(ending.problem);
    if (ending.kind === 'lost') throw new UserError({ message: ending.detail });
  }

  dryRunJob(call: Call): Job {
    const placement = placeCall(call, this.#run.configuration.root);
    return {
      ...placement,
      token: TOKEN_PREFIX + ++jobs,
      dryRun: true,
      secrets: {},
      concealResult: undefined,
      log() {},
    };
  }

  /**
   * The gate holds a mutex through a whole change, and so cannot be asked for another by a data source that
   * is read for a secret. This second lock covers those too. Its holder waits for no other, so it cannot deadlock.
   */
  async #attempt(call: Call, protocol: Protocol): Promise<Attempt> {
    if (this.#run.signal.aborted) throw new Stopped();
    const { secrets: references, mutex } = call.settings;
    const secrets = references ? await this.secretsOf(call) : {};
    const start = (): Promise<Attempt> => this.#start(call, secrets, protocol);
    return mutex === undefined ? start() : remember(this.#mutexes, mutex, () => pLimit(1))(start);
  }

  async #start(call: Call, secrets: Dict<string>, protocol: Protocol): Promise<Attempt> {
    const { observer, runner, configuration, signal } = this.#run;
    const placement = placeCall(call, configuration.root);
    const job = ++jobs;
    const token = TOKEN_PREFIX + job;
    let attempt: Attempt | undefined;
    try {
      await protocol.before?.(token);
      if (signal.aborted) throw new Stopped();
      const { sensitive } = call.settings;
      observer.emit({ type: 'script-started', job, address: call.address, script: call.action });
      const outcome = await runner.run({
        token,
        ...placement,
        secrets,
        concealResult: sensitive && ((result) => this.#conceal(hiddenInResult(result, sensitive))),
        log: (text) => observer.emit({ type: 'script-log', job, text }),
      });
      const { ending } = outcome;
      const goneOn = call.action === 'read' && !signal.aborted ? call.settings.gone_on : undefined;
      const judged = asListedExit(ending, goneOn);
      const failure =
        judged.kind === 'exit' ? protocol.judge(judged.code, outcome) : describeEnding(judged, placement.timeoutMs);
      observer.emit({ type: 'script-finished', job, ok: failure === undefined });
      if (ending.kind === 'not-started') {
        outcome.release();
        throw new UserError({ ...about(call), job, ...ending.problem });
      }
      const result = outcome.result && markResult(outcome.result, [...call.hidden, ...Object.values(secrets)]);
      attempt = { outcome, result, failure, job };
      return attempt;
    } finally {
      await protocol.after?.(attempt);
      attempt?.outcome.release();
    }
  }

  async secretsOf(call: Call): Promise<Dict<string>> {
    try {
      return await resolveSecrets(this.#run, call.settings, this.#resultOf);
    } catch (error) {
      const problems = diagnosticsOf(error).map((problem) => ({ ...about(call), ...problem }));
      throw problems.length > 0 ? new UserError(problems) : error;
    }
  }

  #conceal(texts: readonly string[]): void {
    for (const text of texts) this.#run.observer.conceal(text);
  }
}

/** For `create`, `update`, `delete` and data sources: anything but 0 is a failure. */
export function judgeExit(code: number, { flaw }: Pick<Outcome, 'flaw'>): string | undefined {
  if (code !== 0) return `exited with ${code}`;
  return flaw && `wrote a result that ${flaw}`;
}

export function scriptError(call: Call, { failure, job }: Attempt, hint?: string): UserError {
  const script = `${call.isRecorded ? 'recorded ' : ''}${call.action}`;
  return new UserError({ ...about(call), message: `The ${script} script of ${call.address} ${failure}.`, hint, job });
}

function about({ address, desired }: Call): Pick<Diagnostic, 'address' | 'location'> {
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
  switch (ending.kind) {
    case 'signal':
      return `was ended by ${ending.signal}`;
    case 'timeout':
      return `timed out after ${formatDuration(timeoutMs)}`;
    case 'killed':
      return 'was interrupted';
    case 'lost':
      return `was cut off (${ending.detail.replace(/\.$/, '')})`;
    case 'not-started':
      return 'could not start';
  }
}

/** A script that exits with 0 has done its work, however wrong its result: doing it again could do it twice. */
function isRetried(
  { failure, outcome: { ending, unreadable } }: Attempt,
  { action, settings }: Call,
  { on_exit: codes }: Retry,
): boolean {
  if (failure === undefined || ending.kind === 'killed') return false;
  // Another attempt would take the place on record of the one whose result is still to be read.
  if (unreadable) return false;
  // It may still be running on the host.
  if (ending.kind === 'lost' && action !== 'read' && !settings.idempotent) return false;
  if (ending.kind !== 'exit') return codes === undefined || asListedExit(ending, codes).kind === 'exit';
  return ending.code !== 0 && (codes?.includes(ending.code) ?? true);
}

/** It doubles with each attempt, up to a limit that never shortens the delay asked for. */
function delayAfter(attempts: number, { delay_ms: first }: Retry): number {
  return Math.min(first * 2 ** Math.min(attempts - 1, 30), Math.max(LONGEST_DELAY_MS, first));
}
