import { type Diagnostic, diagnosticsOf } from '../../model/diagnostic.ts';
import type { Observer } from '../../model/events.ts';
import type { Action, ApplySummary, Skip } from '../../model/plan.ts';
import type { ModuleDeclaration } from '../../spec/declarations.ts';
import type { Run } from '../run.ts';
import { withCalls } from '../walk/calls.ts';

export const STOPPED = 'the run was stopped';

type Ending = 'succeeded' | 'failed' | 'was skipped';

/** Tells how each change ends, once, and stops the run at a failure if it is to fail fast. */
export class Report {
  readonly done: ApplySummary['done'][number][] = [];
  readonly failures: Diagnostic[] = [];
  readonly skipped: Skip[] = [];
  readonly unneeded: string[] = [];
  /** The instances whose delete has succeeded, for a removal or a replacement. */
  readonly deleted = new Set<string>();
  /** Aborted once no further change may start. */
  readonly stop: AbortSignal;
  readonly #root: ModuleDeclaration;
  readonly #observer: Observer;
  readonly #failFast: AbortController | undefined;
  readonly #startedAt = new Map<string, number>();
  readonly #ended = new Map<string, Ending>();

  constructor({ observer, signal, configuration }: Run, failFast: boolean) {
    this.#root = configuration.spec.root;
    this.#observer = observer;
    this.#failFast = failFast ? new AbortController() : undefined;
    this.stop = this.#failFast ? AbortSignal.any([signal, this.#failFast.signal]) : signal;
  }

  hasEnded(address: string): boolean {
    return this.#ended.has(address);
  }

  /** What to tell its dependents, if it failed or was skipped. */
  setbackOf(address: string): string | undefined {
    const how = this.#ended.get(address);
    return how === undefined || how === 'succeeded' ? undefined : `${address} ${how}`;
  }

  #start(address: string, action: Action): void {
    if (this.#startedAt.has(address) || this.hasEnded(address)) return;
    this.#startedAt.set(address, performance.now());
    this.#observer.emit({ type: 'change-started', address, action });
  }

  finish(address: string, action: Action): void {
    if (!this.#end(address, 'succeeded')) return;
    const now = performance.now();
    this.done.push({ address, action });
    this.#observer.emit({
      type: 'change-finished',
      address,
      action,
      elapsedMs: now - (this.#startedAt.get(address) ?? now),
    });
  }

  /** With no diagnostic, the change was stopped rather than failed. */
  fail(address: string, diagnostics: readonly Diagnostic[]): void {
    const named = diagnostics.map((diagnostic) => ({ ...diagnostic, address: diagnostic.address ?? address }));
    const [diagnostic] = named;
    if (!diagnostic) {
      this.skip(address, STOPPED);
      return;
    }
    this.failures.push(...named);
    this.#failFast?.abort();
    if (this.#end(address, 'failed')) this.#observer.emit({ type: 'change-failed', address, diagnostic });
  }

  skip(address: string, why: string): void {
    if (!this.#end(address, 'was skipped')) return;
    const blamesFailure = (): boolean => this.failures.some((each) => why.startsWith(`${each.address} `));
    const cause = this.stop.aborted && !blamesFailure() ? STOPPED : why;
    const reason = this.deleted.has(address) ? `deleted, but not made again: ${cause}` : cause;
    this.skipped.push({ address, reason });
    this.#observer.emit({ type: 'change-skipped', address, reason });
  }

  /** Runs a change in its slot. A failure is told before the slot is free, so that failing fast starts no more. */
  async during(address: string, action: Action, work: () => Promise<void>): Promise<void> {
    this.#start(address, action);
    try {
      await work();
    } catch (error) {
      this.fail(
        address,
        diagnosticsOf(error).map((diagnostic) => withCalls(this.#root, address, diagnostic)),
      );
    }
  }

  dismiss(address: string): void {
    if (!this.#end(address, 'succeeded')) return;
    this.unneeded.push(address);
    this.#observer.emit({ type: 'change-unneeded', address });
  }

  #end(address: string, how: Ending): boolean {
    if (this.#ended.has(address)) return false;
    this.#ended.set(address, how);
    return true;
  }
}
