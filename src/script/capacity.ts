// Keeps a run within the system's limits on open files and processes.
import pLimit from 'p-limit';
import { UserError } from '../model/diagnostic.ts';
import type { Observer } from '../model/events.ts';
import { resourceLimits } from '../platform/process.ts';

/** Descriptors or processes: what shellform needs for itself and its state, and what it sets aside for each script. */
const RESERVED = 40;
const PER_SCRIPT = 6;

/** As many scripts as the limits allow at once, if that is fewer than wanted. */
export function limitParallelism(wanted: number, emit: Observer['emit']): number {
  const { openFiles, processes } = resourceLimits();
  const most = Math.max(1, Math.floor((Math.min(openFiles, processes) - RESERVED) / PER_SCRIPT));
  if (most >= wanted) return wanted;
  const limit = openFiles <= processes ? `${openFiles} open files (ulimit -n)` : `${processes} processes (ulimit -u)`;
  emit({ type: 'note', message: `The system allows ${limit}, so the parallelism is ${most} instead of ${wanted}.` });
  return most;
}

/** A script did not start, perhaps for want of a descriptor or a process. It is worth trying again with fewer running. */
export class Exhausted extends UserError {
  constructor(message: string) {
    super({ message, hint: 'Check the limits on open files and processes (`ulimit -n` and `ulimit -u`).' });
  }
}

/** Other programs share the limits, so a run can fall short all the same. This then lets fewer scripts run at once. */
export class Throttle {
  readonly #limit = pLimit(Number.POSITIVE_INFINITY);
  readonly #onShortage: (isFirst: boolean) => void;

  constructor(onShortage: (isFirst: boolean) => void) {
    this.#onShortage = onShortage;
  }

  /** True once scripts may have to wait for their turn. */
  get isLimiting(): boolean {
    return Number.isFinite(this.#limit.concurrency);
  }

  /** Calls `start` again after it throws Exhausted, unless it was running alone. */
  async run<T>(start: () => T | Promise<T>): Promise<T> {
    for (;;) {
      const { concurrency } = this.#limit;
      try {
        return await this.#limit(start);
      } catch (error) {
        if (!(error instanceof Exhausted) || concurrency === 1) throw error;
        this.#onShortage(!this.isLimiting);
        this.#limit.concurrency = Math.max(1, Math.floor(Math.min(this.#limit.activeCount, concurrency) / 2));
      }
    }
  }
}
