import { type Diagnostic, errorMessage, UserError } from '../model/diagnostic.ts';
import type { Dict } from '../model/dict.ts';
import type { Observer, RunEvent } from '../model/events.ts';
import type { Json } from '../model/json.ts';
import { type ApplySummary, hasChanges, type Plan } from '../model/plan.ts';
import { isMap, type Value } from '../model/value.ts';
import { SecretRegistry } from '../redaction/registry.ts';
import type { Block } from './block.ts';
import { EventStream } from './event-stream.ts';
import { GitHubStep } from './github.ts';
import { JobLog, LogFolder } from './job-log.ts';
import { FORMAT_VERSION, jsonText, NO_PLAN, planJson, problemJson, summaryJson } from './json.ts';
import { markdownReport } from './markdown.ts';
import { Output } from './output.ts';
import { planText } from './plan-text.ts';
import { printable } from './printable.ts';
import { type Problem, problemText, type Severity, toProblem } from './problem.ts';
import { type Progress, TextProgress } from './progress.ts';
import { Redactor } from './redact.ts';
import { Screen } from './screen.ts';
import { summaryText } from './summary-text.ts';
import { outline } from './values.ts';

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
  readonly showSensitive: boolean;
}

/** All that shellform prints goes through here, and is masked on the way. */
export interface Display extends Observer {
  /** With its warnings and errors, but not its `unresolved`. */
  plan(plan: Plan): Promise<void>;
  /** With its failures. */
  summary(summary: ApplySummary): void;
  errors(diagnostics: readonly Diagnostic[]): void;
  /** A line for people: on standard output in text format, else on standard error. */
  message(text: string): void;
  /** `bare` prints a string as it is, and anything else like `text`. */
  value(value: Value, style: 'bare' | 'text' | 'json'): void;
  /** To standard output, unmasked and unchanged. */
  raw(text: string): void;
  /** Flushes everything. Rejects with a UserError if standard output lost text, as on a full disk. */
  close(): Promise<void>;
}

export function createDisplay(options: DisplayOptions): Display {
  return new RunDisplay(options);
}

class RunDisplay implements Display {
  readonly #options: DisplayOptions;
  readonly #masker = new SecretRegistry();
  readonly #redactor: Redactor;
  readonly #screen: Screen;
  /** Where lines for people go, other than diagnostics. */
  readonly #people: Output;
  readonly #progress: Progress;
  readonly #events: EventStream | undefined;
  readonly #github: GitHubStep | undefined;
  /** Those that are running or have failed. */
  readonly #jobs = new Map<number, JobLog>();
  readonly #logFolder = new LogFolder();
  #problems: Problem[] = [];
  #plan: Plan | undefined;
  #summary: ApplySummary | undefined;
  /** Standard output has its one document. */
  #answered = false;

  constructor(options: DisplayOptions) {
    const { stdout, stderr, environment, color, format, verbose, showSensitive } = options;
    const [out, err] = [new Output(stdout, environment, color), new Output(stderr, environment, color)];
    this.#options = options;
    this.#redactor = new Redactor(showSensitive ? undefined : this.#masker);
    this.#screen = new Screen(out, err);
    this.#people = format === 'text' ? out : err;
    if (format === 'events') this.#events = new EventStream(out, this.#masker, (each) => this.#explain('error', each));
    this.#progress = this.#events ?? new TextProgress(this.#screen, this.#people, this.#masker, verbose);
    if (out.onGitHub) this.#github = new GitHubStep(environment);
  }

  conceal(text: string): void {
    this.#masker.add(text);
  }

  emit(event: RunEvent): void {
    if (event.type === 'script-started') {
      const job = new JobLog(event.job, event.address, event.script, this.#masker);
      this.#jobs.set(job.id, job);
      this.#progress.scriptStarted(job);
    } else if (event.type === 'script-log' || event.type === 'script-finished') {
      this.#follow(event);
    } else if (event.type === 'note') {
      this.#say(this.#screen.err, event.message);
    } else if (event.type === 'warning') {
      this.#announce('warning', [event.diagnostic]);
      this.#screen.gap();
    } else {
      this.#progress.step(event);
    }
  }

  async plan(plan: Plan): Promise<void> {
    this.#progress.stop?.();
    this.#plan = plan;
    this.#events?.send('plan', planJson(plan, this.#redactor));
    if (this.#options.format === 'text') {
      const { out } = this.#screen;
      const columns = (out.interactive && out.stream.columns) || Infinity;
      this.#screen.paragraph(out, planText(plan, await this.#blocks(this.#redactor), out.chalk, columns));
    }
    this.#announce('warning', plan.warnings);
    this.#announce('error', plan.errors);
  }

  summary(summary: ApplySummary): void {
    this.#progress.stop?.();
    this.#summary = summary;
    const failures = this.#report('error', summary.failures);
    const output = this.#people;
    if (this.#events) this.#events.send('summary', summaryJson(summary, failures, this.#redactor));
    else this.#screen.paragraph(output, summaryText(summary, this.#redactor, this.#options.verbose, output.chalk));
  }

  errors(diagnostics: readonly Diagnostic[]): void {
    this.#announce('error', diagnostics);
  }

  message(text: string): void {
    this.#say(this.#people, text);
  }

  value(value: Value, style: 'bare' | 'text' | 'json'): void {
    const { out } = this.#screen;
    const json: Json = isMap(value) ? this.#redactor.view(value) : this.#redactor.value(value);
    this.#answered = true;
    if (style === 'json') this.#screen.write(out, jsonText(json, 2));
    else if (style === 'text' || typeof json !== 'string') this.#screen.print(out, `${outline(json).join('\n')}\n`);
    else this.#screen.write(out, `${out.stream.isTTY ? printable(json) : json}\n`);
  }

  raw(text: string): void {
    this.#answered = true;
    this.#screen.write(this.#screen.out, text);
  }

  async close(): Promise<void> {
    const { out, err } = this.#screen;
    this.#progress.stop?.();
    if (this.#plan || this.#problems.some(isError)) await this.#writeReports();
    this.#plan = undefined;
    this.#problems = [];
    for (const job of this.#jobs.values()) job.discard();
    await Promise.all([out.flushed(), err.flushed()]);
    if (out.failure) throw new UserError({ message: `Could not write the output: ${errorMessage(out.failure)}` });
  }

  #follow(event: Extract<RunEvent, { type: 'script-log' | 'script-finished' }>): void {
    const job = this.#jobs.get(event.job);
    if (!job) return;
    const text = event.type === 'script-log' ? job.write(event.text) : job.end();
    if (text !== '') this.#progress.log(job, text);
    if (event.type === 'script-log') return;
    this.#progress.scriptFinished(job, event.ok);
    if (event.ok) {
      job.discard();
      this.#jobs.delete(job.id);
    }
  }

  #say(output: Output, text: string): void {
    const message = this.#masker.mask(text);
    this.#events?.send('note', { message });
    this.#screen.print(output, `${printable(message)}\n`);
  }

  #explain(severity: Severity, diagnostic: Diagnostic): Problem {
    const job = diagnostic.job === undefined ? undefined : this.#jobs.get(diagnostic.job);
    const lines = job?.tail() ?? [];
    const log = lines.length > 0 ? { lines, file: job?.keep(this.#logFolder) } : undefined;
    return toProblem(severity, diagnostic, this.#masker, log);
  }

  #report(severity: Severity, diagnostics: readonly Diagnostic[]): Problem[] {
    const { err } = this.#screen;
    return diagnostics.map((diagnostic) => {
      const problem = this.#explain(severity, diagnostic);
      this.#problems.push(problem);
      this.#screen.paragraph(err, problemText(problem, err.chalk));
      if (this.#github) this.#screen.write(err, this.#github.annotation(problem));
      return problem;
    });
  }

  #announce(severity: Severity, diagnostics: readonly Diagnostic[]): void {
    for (const problem of this.#report(severity, diagnostics)) this.#events?.send(severity, problemJson(problem));
  }

  async #blocks(redactor: Redactor): Promise<Block[]> {
    const plan = this.#plan;
    if (!plan || !hasEntries(plan)) return [];
    const { planBlocks } = await import('./plan-blocks.ts');
    return planBlocks(plan, redactor, this.#options.verbose);
  }

  async #markdown(redactor: Redactor): Promise<string> {
    const blocks = await this.#blocks(redactor);
    return markdownReport({ plan: this.#plan, blocks, summary: this.#summary, problems: this.#problems });
  }

  /** These come last, so that they hold every error. */
  async #writeReports(): Promise<void> {
    const { format } = this.#options;
    if (format === 'markdown' && !this.#answered) this.raw(await this.#markdown(this.#redactor));
    if (format === 'json' && !this.#answered) {
      const errors = this.#problems.filter(isError).map(problemJson);
      const plan = this.#plan ? planJson(this.#plan, this.#redactor) : NO_PLAN;
      this.raw(jsonText({ format_version: FORMAT_VERSION, ...plan, ...(errors.length > 0 && { errors }) }, 2));
    }
    if (!this.#github) return;
    const summary = await this.#markdown(new Redactor(this.#masker));
    try {
      this.#github.addSummary(summary);
    } catch (error) {
      this.#announce('warning', [{ message: `Could not write the step summary: ${errorMessage(error)}` }]);
    }
  }
}

function hasEntries(plan: Plan): boolean {
  return hasChanges(plan) || plan.notices.length + plan.skipped.length + plan.laterReads.length > 0;
}

function isError(problem: Problem): boolean {
  return problem.severity === 'error';
}
