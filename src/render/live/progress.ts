import type { ChalkInstance } from 'chalk';
import type { Phase } from '../../model/events.ts';
import { formatDuration } from '../../model/util/duration.ts';
import { plural } from '../../model/util/text.ts';
import type { MaskedEvent } from '../../redaction/redactor.ts';
import type { ScriptLog } from '../../redaction/script-log.ts';
import { ACTIONS } from '../actions.ts';
import { logGroup } from '../github.ts';
import type { Output } from '../output.ts';
import { oneLine, printable } from '../printable.ts';
import { SEE_ALL } from '../text/block.ts';
import { type LiveStatus, secondsSince } from './live-view.ts';
import type { Screen } from './screen.ts';

/** The events of phases, changes and scripts. */
export type ProgressEvent = Exclude<MaskedEvent, { type: 'note' | 'warning' }>;

const CHANGE_ENDINGS = new Set<ProgressEvent['type']>([
  'change-finished',
  'change-failed',
  'change-skipped',
  'change-unneeded',
]);

/** Follows a run as it goes. */
export interface Progress {
  show(event: ProgressEvent): void;
  /** Takes down whatever is still drawn or ticking. */
  stop?(): void;
}

const HEARTBEAT_MS = { first: 10_000, later: 30_000 };
/** CI systems cut a long job log at its end, where the summary is. */
const MOST_SHOWN = 2 * 1024 * 1024;
const LARGEST_GROUP = 64 * 1024;

/** What is known of a running script's output so far. */
interface Following {
  nextBeat: number;
  shown: number;
  skipping: boolean;
  /** Lines that wait to be printed as one group, so that parallel scripts do not mix. */
  group: string;
}

/** Progress for people: a live view at a terminal, and plain lines elsewhere. */
export class TextProgress implements Progress {
  readonly #screen: Screen;
  readonly #applyOutput: Output;
  readonly #verbose: boolean;
  readonly #running = new Map<ScriptLog, Following>();
  #phase: Phase | undefined;
  #counts = { startedAt: 0, done: 0, failed: 0, total: 0 };
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(screen: Screen, applyOutput: Output, verbose: boolean) {
    this.#screen = screen;
    this.#applyOutput = applyOutput;
    this.#verbose = verbose;
  }

  get #output(): Output {
    return this.#phase === 'apply' ? this.#applyOutput : this.#screen.err;
  }

  show(event: ProgressEvent): void {
    const { chalk, interactive } = this.#output;
    if (event.type === 'phase-started') this.#start(event.phase, event.total);
    else if (event.type === 'phase-finished') this.stop();
    else if (event.type === 'script-started') this.#scriptStarted(event.job);
    else if (event.type === 'script-log') this.#log(event.job, event.text);
    else if (event.type === 'script-finished') this.#scriptFinished(event.job);
    else if (event.type !== 'change-started' || !interactive) this.#line(event.address, eventText(event, chalk));
    if (CHANGE_ENDINGS.has(event.type)) this.#counts.done++;
    if (event.type === 'change-failed') this.#counts.failed++;
  }

  stop(): void {
    for (const [job, following] of this.#running) this.#flushGroup(job, following);
    this.#screen.stopLive();
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
    this.#phase = undefined;
  }

  #scriptStarted(job: ScriptLog): void {
    this.#running.set(job, { nextBeat: job.startedAt + HEARTBEAT_MS.first, shown: 0, skipping: false, group: '' });
    if (!this.#output.interactive) this.#heartbeat ??= setInterval(() => this.#beat(), 1000).unref();
  }

  #log(job: ScriptLog, text: string): void {
    const output = this.#output;
    const following = this.#running.get(job);
    if (!following || (output.interactive && !this.#verbose)) return;
    const isLong = following.shown > MOST_SHOWN && !this.#verbose;
    if (isLong || output.backedUp) {
      if (!following.skipping) this.#skip(job, following, isLong);
      return;
    }
    const prefix = output.chalk.dim(`${oneLine(job.address)} |`);
    const lines = logLines(text).map((line) => `${prefix} ${printable(line)}\n`);
    const shown = lines.join('');
    following.skipping = false;
    following.shown += shown.length;
    if (output.onGitHub) following.group += shown;
    else this.#screen.print(output, shown);
    if (following.group.length > LARGEST_GROUP) this.#flushGroup(job, following);
  }

  #scriptFinished(job: ScriptLog): void {
    const following = this.#running.get(job);
    if (following) this.#flushGroup(job, following);
    this.#running.delete(job);
    if (this.#phase === 'refresh') this.#counts.done++;
  }

  #start(phase: Phase, total: number): void {
    this.#phase = phase;
    this.#counts = { startedAt: Date.now(), done: 0, failed: 0, total };
    const output = this.#output;
    if (phase === 'apply' && total > 0) this.#screen.gap();
    if (output.interactive) {
      this.#screen.startLive(output, () => this.#status());
    } else if (phase === 'refresh' && total > 0) {
      this.#screen.print(output, `Refreshing ${plural(total, 'instance')}...\n`);
    }
  }

  #status(): LiveStatus {
    const running = [...this.#running.keys()];
    const total = Math.max(this.#counts.total, this.#counts.done + running.length);
    return { ...this.#counts, total, running, label: this.#phase === 'apply' ? 'Applying' : 'Refreshing' };
  }

  #line(address: string, text: string): void {
    this.#screen.print(this.#output, `${oneLine(address)}: ${text}\n`);
  }

  #skip(job: ScriptLog, following: Following, isLong: boolean): void {
    following.skipping = true;
    this.#flushGroup(job, following);
    const why = isLong ? `the rest of this long log is left out (${SEE_ALL})` : BACKED_UP;
    this.#line(job.address, why);
  }

  #flushGroup(job: ScriptLog, following: Following): void {
    if (following.group !== '') {
      this.#screen.write(this.#output, logGroup(`${job.address}: ${job.script} log`, following.group));
    }
    following.group = '';
  }

  #beat(): void {
    for (const [job, following] of this.#running) {
      if (Date.now() < following.nextBeat) continue;
      following.nextBeat = Date.now() + HEARTBEAT_MS.later;
      this.#flushGroup(job, following);
      this.#line(job.address, `${job.script} is still running (${secondsSince(job.startedAt)})`);
    }
  }
}

function eventText(event: Extract<ProgressEvent, { address: string }>, chalk: ChalkInstance): string {
  if (event.type === 'change-started') return `${ACTIONS[event.action].doing}...`;
  if (event.type === 'change-failed') return chalk.red.bold('failed');
  if (event.type === 'change-skipped') return chalk.dim(`skipped (${oneLine(event.reason)})`);
  if (event.type === 'change-unneeded') return chalk.dim('needed no change');
  if (event.type === 'change-finished') {
    const { done, tone } = ACTIONS[event.action];
    return `${chalk[tone](done)} ${chalk.dim(`in ${formatDuration(event.elapsedMs)}`)}`;
  }
  const retry = `attempt ${event.nextAttempt} of ${event.attempts} in ${formatDuration(event.delayMs)}`;
  return chalk.yellow(`${event.script} will be retried (${oneLine(event.cause)}): ${retry}`);
}

export const BACKED_UP = 'some of the log is left out, because the output is not being read fast enough';

/** A line that a script redraws with carriage returns counts once for each form. */
export function logLines(text: string): string[] {
  return text
    .replace(/\r+/g, '\r')
    .replace(/^\r|\r?\n$|\r$/g, '')
    .split(/\r?\n|\r/);
}
