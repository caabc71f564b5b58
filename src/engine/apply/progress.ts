import { type Blocker, describeBlocker } from '../../decide/graph/blockers.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Observer } from '../../model/events.ts';
import type { Action, ApplySummary } from '../../model/plan.ts';
import { keysWhere } from '../../model/util/maps.ts';
import { monotonicNow } from '../../platform/machine.ts';
import type { ModuleDeclaration } from '../../spec/declarations.ts';
import type { Run } from '../run.ts';
import { diagnosticsAt } from '../walk/lookup.ts';

/** `unneeded` is for a conditional change that turned out to be no change. */
type ChangeOutcome = 'done' | 'unneeded' | 'failed' | 'skipped';

/** Hears at once, before a slot is released, that a change has started or will not be made. */
interface Listener {
  started(address: string): void;
  stoppedAt(address: string): void;
}

/** How far each change of an apply has come. Only a change's first outcome counts, and gives its event. */
export class Progress {
  /** The instances whose delete has succeeded, for a removal or a replacement. */
  readonly deleted = new Set<string>();
  readonly failures: Diagnostic[] = [];
  readonly #done: ApplySummary['done'][number][] = [];
  /** Aborted once no further change may start: on an interrupt, at a false assertion, or at a failure with `--fail-fast`. */
  readonly stop: AbortSignal;
  readonly #root: ModuleDeclaration;
  readonly #observer: Observer;
  readonly #listener: Listener;
  readonly #failFast: boolean;
  readonly #halt = new AbortController();
  readonly #startedAt = new Map<string, number>();
  readonly #outcomes = new Map<string, ChangeOutcome>();
  readonly #skipped = new Map<string, Blocker>();

  constructor({ observer, signal, configuration }: Run, failFast: boolean, listener: Listener) {
    this.#listener = listener;
    this.#root = configuration.spec.root;
    this.#observer = observer;
    this.#failFast = failFast;
    this.stop = AbortSignal.any([signal, this.#halt.signal]);
  }

  hasEnded(address: string): boolean {
    return this.#outcomes.has(address);
  }

  /** Whether nothing has failed or been skipped so far. */
  get isClean(): boolean {
    return this.failures.length === 0 && this.#skipped.size === 0;
  }

  /** What blocks its dependents, if it failed or was skipped. */
  asBlocker(address: string): Blocker | undefined {
    const kind = this.#outcomes.get(address);
    return kind === 'failed' || kind === 'skipped' ? { kind, address } : undefined;
  }

  start(address: string, action: Action): void {
    if (this.#startedAt.has(address) || this.hasEnded(address)) return;
    this.#startedAt.set(address, monotonicNow());
    this.#listener.started(address);
    this.#observer.emit({ type: 'change-started', address, action });
  }

  finish(address: string, action: Action): void {
    if (!this.#end(address, 'done')) return;
    this.#done.push({ address, action });
    const now = monotonicNow();
    const elapsedMs = now - (this.#startedAt.get(address) ?? now);
    this.#observer.emit({ type: 'change-finished', address, action, elapsedMs });
  }

  dismiss(address: string): void {
    if (this.#end(address, 'unneeded')) this.#observer.emit({ type: 'change-unneeded', address });
  }

  /** With no diagnostic, the change was stopped rather than failed. */
  fail(address: string, diagnostics: readonly Diagnostic[]): void {
    const named = diagnostics.map((diagnostic) => ({ ...diagnostic, address: diagnostic.address ?? address }));
    const [diagnostic] = named;
    if (!diagnostic) {
      this.skip(address, { kind: 'stopped' });
      return;
    }
    this.failures.push(...named);
    if (this.#failFast) this.#halt.abort();
    this.#listener.stoppedAt(address);
    if (this.#end(address, 'failed')) this.#observer.emit({ type: 'change-failed', address, diagnostic });
  }

  /** A failure of the run as a whole, after which nothing more starts. */
  halt(diagnostics: readonly Diagnostic[]): void {
    this.failures.push(...diagnostics);
    this.#halt.abort();
  }

  /** Call before the change's slot is released, so that `--fail-fast` starts no other in it. */
  failWith(address: string, error: unknown): void {
    this.fail(address, diagnosticsAt(this.#root, address, error));
  }

  /** Once the run is stopping, that is the reason given, unless the change waits on one that failed. */
  skip(address: string, cause: Blocker): void {
    const waitsOnFailure = cause.address !== undefined && this.#outcomes.get(cause.address) === 'failed';
    const blocker: Blocker = this.stop.aborted && !waitsOnFailure ? { kind: 'stopped' } : cause;
    if (!this.#end(address, 'skipped')) return;
    this.#skipped.set(address, blocker);
    if (cause.kind !== 'excluded') this.#listener.stoppedAt(address);
    this.#observer.emit({ type: 'change-skipped', address, reason: this.#skipReason(address, blocker) });
  }

  /** Each list is in the order in which its changes ended. */
  summarize(): Pick<ApplySummary, 'done' | 'skipped' | 'unneeded'> {
    const skipped = [...this.#skipped].map(([address, why]) => ({ address, reason: this.#skipReason(address, why) }));
    return { done: this.#done, skipped, unneeded: keysWhere(this.#outcomes, (outcome) => outcome === 'unneeded') };
  }

  #skipReason(address: string, blocker: Blocker): string {
    return (this.deleted.has(address) ? 'deleted, but not made again: ' : '') + describeBlocker(blocker, address);
  }

  #end(address: string, outcome: ChangeOutcome): boolean {
    if (this.hasEnded(address)) return false;
    this.#outcomes.set(address, outcome);
    return true;
  }
}
