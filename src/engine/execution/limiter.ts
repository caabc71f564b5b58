import pLimit, { type LimitFunction } from 'p-limit';
import { UserError } from '../../model/diagnostic.ts';
import { remember } from '../../model/maps.ts';

/** Thrown in place of starting a script once the run is stopping. Whatever stopped it tells the user why. */
export class Stopped extends UserError {
  constructor() {
    super([]);
  }
}

/**
 * Limits how many instances run scripts at once. One passage covers all the scripts of a change,
 * so that a replacement's create follows straight on its delete.
 */
export class Gate {
  readonly #slots: LimitFunction;
  readonly #mutexes = new Map<string, LimitFunction>();
  readonly #signal: AbortSignal;

  constructor(parallelism: number, signal: AbortSignal) {
    this.#slots = pLimit(parallelism);
    this.#signal = signal;
  }

  pass<T>(mutex: string | undefined, work: () => Promise<T>): Promise<T> {
    const inSlot = (): Promise<T> => this.#slots(() => (this.#signal.aborted ? Promise.reject(new Stopped()) : work()));
    if (mutex === undefined) return inSlot();
    // The mutex comes first: waiting for it must not use up a slot.
    const queue = remember(this.#mutexes, mutex, () => pLimit(1));
    return queue(inSlot);
  }
}
