import { codeOf, type Diagnostic, type Location } from '../model/diagnostic.ts';
import type { Observer, RunEvent } from '../model/events.ts';
import { type ApplySummary, type Difference, hasChanges, type Plan } from '../model/plan.ts';
import type { Json } from '../model/util/json.ts';
import type { Value } from '../model/value.ts';
import { LogFolder } from '../platform/log-files.ts';
import { Comparison } from './comparison.ts';
import type { MaskedPlan, MaskedSummary } from './plan.ts';
import { type Excerpt, excerptOf, type Problem, type Severity } from './problem.ts';
import { SecretRegistry } from './registry.ts';
import { ScriptLog } from './script-log.ts';
import { storePlan } from './stored-plan.ts';
import { ValueMasker } from './values.ts';

type Reshaped =
  | { readonly type: 'script-started'; readonly job: ScriptLog }
  /** Whole lines, or a piece of a very long one. */
  | { readonly type: 'script-log'; readonly job: ScriptLog; readonly text: string }
  | { readonly type: 'script-finished'; readonly job: ScriptLog; readonly ok: boolean }
  | { readonly type: 'change-failed'; readonly address: string; readonly problem: Problem }
  | { readonly type: 'warning'; readonly problem: Problem };

export type MaskedEvent = Reshaped | Exclude<RunEvent, { type: Reshaped['type'] }>;

/**
 * The one way out of a run. It is told the run's secrets, takes events, plans, summaries, errors and values
 * as they are, and gives them back masked. What formats them never sees a secret.
 */
export class Redactor implements Observer {
  readonly logFolder = new LogFolder();
  readonly #onEvent: (event: MaskedEvent) => void;
  readonly #secrets = new SecretRegistry();
  readonly #values: ValueMasker;
  /** The logs of the scripts that are running or have failed. */
  readonly #logs = new Map<number, ScriptLog>();

  /** `showSensitive` reveals values. Logs and errors stay masked. */
  constructor(onEvent: (event: MaskedEvent) => void, showSensitive = false) {
    this.#onEvent = onEvent;
    this.#values = new ValueMasker(showSensitive ? undefined : this.#secrets);
  }

  conceal(text: string): void {
    this.#secrets.add(text);
  }

  emit(event: RunEvent): void {
    switch (event.type) {
      case 'script-started': {
        const job = new ScriptLog(event.job, event.address, event.script, this.#secrets);
        this.#logs.set(job.id, job);
        this.#onEvent({ type: event.type, job });
        break;
      }
      case 'script-log':
      case 'script-finished':
        this.#follow(event);
        break;
      case 'change-failed':
        this.#onEvent({ type: event.type, address: event.address, problem: this.problem('error', event.diagnostic) });
        break;
      case 'warning':
        this.#onEvent({ type: event.type, problem: this.problem('warning', event.diagnostic) });
        break;
      default:
        this.#onEvent({
          ...event,
          ...('message' in event && { message: this.text(event.message) }),
          ...('cause' in event && { cause: this.text(event.cause) }),
        });
    }
  }

  /** A `published` plan stays masked under `showSensitive`. */
  plan(plan: Plan, { published = false } = {}): MaskedPlan {
    const masker = published ? new ValueMasker(this.#secrets) : this.#values;
    const { changes, notices, outputs, warnings, errors, unresolved: _, ...rest } = plan;
    const compare = (pair: Partial<Difference>): Comparison => new Comparison(pair.before, pair.after, masker);
    return {
      ...rest,
      state: plan.state && masker.text(plan.state),
      hasChanges: hasChanges(plan),
      changes: changes.map(({ before, after, drift, ...change }) => ({
        instance: new Comparison(before ?? undefined, after ?? undefined, masker),
        drift: drift && compare(drift),
        // Last, because on Node 20 an object that starts with a spread and then grows takes several times the memory.
        ...change,
      })),
      notices: notices.map(({ message, difference, ...notice }) => ({
        ...notice,
        message: masker.text(message),
        difference: difference && compare(difference),
      })),
      outputs: outputs.map(({ name, changed, ...pair }) => ({ name, changed, value: compare(pair) })),
      warnings: warnings.map((warning) => this.problem('warning', warning)),
      errors: errors.map((error) => this.problem('error', error)),
    };
  }

  /** It stays masked under `showSensitive`. */
  storedPlan(plan: Plan): Json {
    return storePlan(plan, new ValueMasker(this.#secrets));
  }

  summary(summary: ApplySummary): MaskedSummary {
    const failures = summary.failures.map((failure) => this.problem('error', failure));
    return { ...summary, failures, outputs: this.#values.named(summary.outputs) };
  }

  /** If a script's log explains it, that log is saved to a file. */
  problem(severity: Severity, diagnostic: Diagnostic): Problem {
    const { message, hint, address, location, related = [] } = diagnostic;
    const job = diagnostic.job === undefined ? undefined : this.#logs.get(diagnostic.job);
    const lines = job?.tail() ?? [];
    const excerpt = (place: Location): Excerpt => excerptOf(place, this.#secrets);
    return {
      severity,
      code: severity === 'error' ? codeOf(diagnostic) : undefined,
      message: this.text(message),
      hint: hint && this.text(hint),
      address,
      excerpt: location && excerpt(location),
      related: related.map((place) => ({ message: this.text(place.message), excerpt: excerpt(place.location) })),
      log: lines.length > 0 ? { lines, file: job?.save(this.logFolder) } : undefined,
    };
  }

  /** The keys of a map are taken for public names, as those of outputs and of an instance's view are. */
  value(value: Value): Json {
    return this.#values.view(value);
  }

  text(text: string): string {
    return this.#secrets.mask(text);
  }

  /** Drops the logs that were not saved. */
  close(): void {
    for (const log of this.#logs.values()) log.discard();
  }

  #follow(event: Extract<RunEvent, { type: 'script-log' | 'script-finished' }>): void {
    const job = this.#logs.get(event.job);
    if (!job) return;
    const text = event.type === 'script-log' ? job.write(event.text) : job.end();
    if (text !== '') this.#onEvent({ type: 'script-log', job, text });
    if (event.type === 'script-log') return;
    this.#onEvent({ type: event.type, job, ok: event.ok });
    if (event.ok) {
      job.discard();
      this.#logs.delete(job.id);
    }
  }
}
