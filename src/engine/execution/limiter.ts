import pLimit, { type LimitFunction } from 'p-limit';
import { UserError } from '../../model/diagnostic.ts';
import { remember } from '../../model/util/maps.ts';

/** Thrown in place of starting a script once the run is stopping. Whatever stopped it tells the user why. */
export class Stopped extends UserError {
  constructor() {
    super([]);
  }
}

/** The right to run scripts, for a change that has several in a row. */
export interface Slot {
  /** Waits for a free slot, unless it holds one already. Throws `Stopped` if the run stops first. */
  take(): Promise<void>;
  release(): void;
  /** Lets others use it during a pause, and takes it back. A change that has begun goes on even if the run is stopping. */
  freeDuring(pause: Promise<unknown>): Promise<void>;
}

/** Enforces `--parallelism` and `mutex`. */
export class ConcurrencyLimiter {
  readonly #slots: LimitFunction;
  readonly #mutexes = new Map<string, LimitFunction>();
  readonly #signal: AbortSignal;

  constructor(parallelism: number, signal: AbortSignal) {
    this.#slots = pLimit(parallelism);
    this.#signal = signal;
  }

  run<T>(mutex: string | undefined, work: () => Promise<T>): Promise<T> {
    return this.#enter(mutex, () => (this.#signal.aborted ? Promise.reject(new Stopped()) : work()));
  }

  /** Lets one more script run while a script that holds a slot only waits. */
  async lendSlot<T>(wait: () => Promise<T>): Promise<T> {
    this.#slots.concurrency++;
    try {
      return await wait();
    } finally {
      this.#slots.concurrency--;
    }
  }

  slot(mutex: string | undefined): Slot {
    let taken: Promise<void> | undefined;
    let release: (() => void) | undefined;
    const hold = (enter: ConcurrencyLimiter['run']): Promise<void> =>
      new Promise((granted, refused) => {
        const untilReleased = (): Promise<void> =>
          new Promise((resolve) => {
            release = resolve;
            granted();
          });
        enter.call(this, mutex, untilReleased).catch(refused);
      });
    return {
      take: () => (taken ??= hold(this.run)),
      release: () => release?.(),
      freeDuring: async (pause) => {
        release?.();
        await pause;
        await hold(this.#enter);
      },
    };
  }

  #enter<T>(mutex: string | undefined, work: () => Promise<T>): Promise<T> {
    const inSlot = (): Promise<T> => this.#slots(work);
    // The mutex comes first: waiting for it must not use up a slot.
    return mutex === undefined ? inSlot() : remember(this.#mutexes, mutex, () => pLimit(1))(inSlot);
  }
}
