import { type Diagnostic, errorMessage, UserError } from '../model/diagnostic.ts';
import type { Observer, RunEvent } from '../model/events.ts';
import type { ApplySummary, Plan } from '../model/plan.ts';
import type { Round } from '../model/round.ts';
import type { Dict } from '../model/util/dict.ts';
import type { Json } from '../model/util/json.ts';
import type { Value } from '../model/value.ts';
import type { LogFolder } from '../platform/log-files.ts';
import type { MaskedPlan, MaskedSummary } from '../redaction/plan.ts';
import { isError, type Problem, type Severity } from '../redaction/problem.ts';
import { type MaskedEvent, Redactor } from '../redaction/redactor.ts';
import { GitHubStep } from './github.ts';
import { FORMAT_VERSION, jsonText, NO_PLAN, planJson, problemJson, summaryJson } from './json/documents.ts';
import { EventStream } from './json/event-stream.ts';
import { type Progress, TextProgress } from './live/progress.ts';
import { Screen } from './live/screen.ts';
import { TaskProgress } from './live/task-progress.ts';
import { markdownComment } from './markdown/comment.ts';
import { Output } from './output.ts';
import { printable } from './printable.ts';
import type { Block } from './text/block.ts';
import { planText } from './text/plan.ts';
import { problemText } from './text/problem.ts';
import { roundText } from './text/round.ts';
import { summaryText } from './text/summary.ts';
import { outline } from './text/values.ts';

export interface DisplayOptions {
  readonly stdout: NodeJS.WriteStream;
  readonly stderr: NodeJS.WriteStream;
  readonly environment: Dict<string | undefined>;
  /** `json` and `markdown` are one document, written by `close`. `events` is one JSON event a line. */
  readonly format: 'text' | 'json' | 'events' | 'markdown';
  /** False forbids colour. True leaves it to NO_COLOR, FORCE_COLOR and the terminal. */
  readonly color: boolean;
  readonly verbose: boolean;
  /** Reveals values. Logs, errors and the step summary stay masked. */
  readonly showSensitive?: boolean;
  /** For `run`: the address that it was given. */
  readonly tasksOf?: string;
}

/** The saved logs of so many failed runs of one command stay on disk. */
const MOST_LOG_FOLDERS = 20;

/** All that shellform prints goes through here. Each method passes its input through the Redactor first. */
export class Display implements Observer {
  readonly #options: DisplayOptions;
  #redactor: Redactor;
  readonly #screen: Screen;
  /** Where lines for people go, other than diagnostics. */
  readonly #people: Output;
  readonly #progress: Progress;
  readonly #events: EventStream | undefined;
  readonly #github: GitHubStep | undefined;
  readonly #earlierLogs: LogFolder[] = [];
  #problems: Problem[] = [];
  #plan: MaskedPlan | undefined;
  /** For the step summary, which stays masked under `--show-sensitive`. */
  #publishedPlan: MaskedPlan | undefined;
  #summary: MaskedSummary | undefined;
  /** Standard output has its one document. */
  #answered = false;

  constructor(options: DisplayOptions) {
    const { stdout, stderr, environment, color, format, verbose } = options;
    const [out, err] = [new Output(stdout, environment, color), new Output(stderr, environment, color)];
    this.#options = options;
    this.#redactor = this.#newRedactor();
    this.#screen = new Screen(out, err);
    this.#people = format === 'text' ? out : err;
    if (format === 'events') this.#events = new EventStream(out);
    this.#progress =
      this.#events ??
      (options.tasksOf === undefined
        ? new TextProgress(this.#screen, this.#people, verbose)
        : new TaskProgress(this.#screen, options.tasksOf, verbose));
    if (out.onGitHub) this.#github = new GitHubStep(environment);
  }

  conceal(text: string): void {
    this.#redactor.conceal(text);
  }

  emit(event: RunEvent): void {
    this.#redactor.emit(event);
  }

  /** With its warnings and errors, but not its `unresolved`. */
  async plan(unmasked: Plan): Promise<void> {
    const plan = this.#redactor.plan(unmasked);
    this.#progress.stop?.();
    this.#plan = plan;
    this.#publishedPlan = this.#github && this.#redactor.plan(unmasked, { published: true });
    this.#events?.send('plan', planJson(plan));
    if (this.#options.format === 'text') {
      const { out } = this.#screen;
      const columns = (out.interactive && out.stream.columns) || Infinity;
      this.#screen.paragraph(out, planText(plan, await this.#blocks(plan), out.chalk, columns));
    }
    for (const problem of [...plan.warnings, ...plan.errors]) this.#announce(problem);
  }

  /** It prints nothing. */
  storedPlan(plan: Plan): Json {
    return this.#redactor.storedPlan(plan);
  }

  /** The end of a round of `reconcile`. */
  round(round: Round): void {
    const { number, outcome, elapsedMs, nextInMs } = round;
    this.#progress.stop?.();
    const fields = { round: number, outcome, elapsed_ms: Math.round(elapsedMs), next_in_ms: nextInMs };
    if (this.#events) this.#events.send('round-finished', fields);
    else this.#screen.paragraph(this.#people, roundText(round));
  }

  /** With its failures. */
  summary(unmasked: ApplySummary): void {
    const summary = this.#redactor.summary(unmasked);
    this.#progress.stop?.();
    this.#summary = summary;
    for (const failure of summary.failures) this.#print(failure);
    if (this.#events) this.#events.send('summary', summaryJson(summary));
    else this.#screen.paragraph(this.#people, summaryText(summary, this.#options.verbose, this.#people.chalk));
  }

  errors(diagnostics: readonly Diagnostic[]): void {
    for (const diagnostic of diagnostics) this.#announce(this.masked('error', diagnostic));
  }

  /** Masks a diagnostic for a report that goes to a file. It prints nothing. */
  masked(severity: Severity, diagnostic: Diagnostic): Problem {
    return this.#redactor.problem(severity, diagnostic);
  }

  /** A line for people: on standard output in text format, else on standard error. */
  message(text: string): void {
    this.#say(this.#people, this.#redactor.text(text));
  }

  /** `bare` prints a string as it is, and anything else like `text`. */
  value(value: Value, style: 'bare' | 'text' | 'json'): void {
    const { out } = this.#screen;
    const json = this.#redactor.value(value);
    this.#answered = true;
    if (style === 'json') this.#screen.write(out, jsonText(json, 2));
    else if (style === 'text' || typeof json !== 'string') this.#screen.print(out, `${outline(json).join('\n')}\n`);
    else this.#screen.write(out, `${out.stream.isTTY ? printable(json) : json}\n`);
  }

  /** To standard output, unmasked and unchanged. */
  raw(text: string): void {
    this.#answered = true;
    this.#screen.write(this.#screen.out, text);
  }

  /** For a command with many runs: forgets this run's secrets, plan and problems, so that memory stays flat. */
  nextRun(): void {
    const { logFolder } = this.#redactor;
    if (!logFolder.isEmpty && this.#earlierLogs.push(logFolder) > MOST_LOG_FOLDERS) this.#earlierLogs.shift()?.remove();
    this.#progress.stop?.();
    this.#forgetRun();
    this.#redactor = this.#newRedactor();
  }

  /** Flushes everything. Rejects with a UserError if standard output lost text, as on a full disk. */
  async close(): Promise<void> {
    const { out, err } = this.#screen;
    this.#progress.stop?.();
    if (this.#plan || this.#problems.some(isError)) await this.#writeDocuments();
    this.#forgetRun();
    await Promise.all([out.flushed(), err.flushed()]);
    if (out.failure) throw new UserError({ message: `Could not write the output: ${errorMessage(out.failure)}` });
  }

  #newRedactor(): Redactor {
    return new Redactor((event) => this.#show(event), this.#options.showSensitive);
  }

  #forgetRun(): void {
    this.#plan = this.#publishedPlan = this.#summary = undefined;
    this.#problems = [];
    this.#redactor.close();
  }

  #show(event: MaskedEvent): void {
    if (event.type === 'note') this.#say(this.#screen.err, event.message);
    else if (event.type !== 'warning') this.#progress.show(event);
    else {
      this.#announce(event.problem);
      this.#screen.gap();
    }
  }

  #say(output: Output, message: string): void {
    this.#events?.send('note', { message });
    this.#screen.print(output, `${printable(message)}\n`);
  }

  #print(problem: Problem): void {
    const { err } = this.#screen;
    this.#problems.push(problem);
    this.#screen.paragraph(err, problemText(problem, err.chalk));
    if (this.#github) this.#screen.write(err, this.#github.annotation(problem));
  }

  /** Prints it, and sends it as an event. */
  #announce(problem: Problem): void {
    this.#print(problem);
    this.#events?.send(problem.severity, problemJson(problem));
  }

  async #blocks(plan: MaskedPlan | undefined): Promise<Block[]> {
    if (!plan || !hasEntries(plan)) return [];
    const { planBlocks } = await import('./text/plan-blocks.ts');
    return planBlocks(plan, this.#options.verbose);
  }

  async #markdown(plan: MaskedPlan | undefined): Promise<string> {
    const blocks = await this.#blocks(plan);
    return markdownComment({ plan, blocks, summary: this.#summary, problems: this.#problems });
  }

  /** These come last, so that they hold every error. */
  async #writeDocuments(): Promise<void> {
    const { format } = this.#options;
    if (format === 'markdown' && !this.#answered) this.raw(await this.#markdown(this.#plan));
    if (format === 'json' && !this.#answered) {
      const errors = this.#problems.filter(isError).map(problemJson);
      const plan = this.#plan ? planJson(this.#plan) : NO_PLAN;
      this.raw(jsonText({ format_version: FORMAT_VERSION, ...plan, ...(errors.length > 0 && { errors }) }, 2));
    }
    if (!this.#github) return;
    const summary = await this.#markdown(this.#publishedPlan);
    try {
      this.#github.addSummary(summary);
    } catch (error) {
      const message = `Could not write the step summary: ${errorMessage(error)}`;
      this.#announce(this.masked('warning', { message }));
    }
  }
}

function hasEntries(plan: MaskedPlan): boolean {
  return plan.hasChanges || plan.notices.length + plan.skipped.length + plan.laterReads.length > 0;
}
