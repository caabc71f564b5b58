import type { Diagnostic } from '../model/diagnostic.ts';
import { formatDuration } from '../model/util/duration.ts';
import type { Context } from './context.ts';

/** How long running scripts get to finish by themselves, unless the whole timeout is shorter. */
const GRACE_MS = 30_000;

/** `--timeout`: signals that follow the context's own, and that also abort in turn once the time is up. */
export class Deadline {
  readonly #stop = new AbortController();
  readonly #kill = new AbortController();
  readonly signals = { stop: this.#stop.signal, kill: this.#kill.signal };
  /** Set once the time is up. */
  error: Diagnostic | undefined;
  readonly #unfollow = new AbortController();
  #timer: NodeJS.Timeout | undefined;

  /** `onStuck` is called if the run outlasts even the end of its scripts, as with a store that does not answer. */
  constructor({ stop, kill, view, options: { timeout } }: Context, onStuck?: () => void) {
    this.#follow(stop, this.#stop);
    if (kill) this.#follow(kill, this.#kill);
    if (timeout === undefined) return;
    const graceMs = Math.min(GRACE_MS, timeout);
    this.#after(timeout, () => {
      const message = `The run timed out after ${formatDuration(timeout)}.`;
      this.error = {
        code: 'interrupted',
        message,
        hint: 'All that ran is on record. Run it again, or raise --timeout.',
      };
      view.emit({ type: 'note', message: `Timed out: running scripts get ${formatDuration(graceMs)} to finish.` });
      this.#stop.abort();
      this.#after(graceMs, () => {
        this.#kill.abort();
        if (onStuck) this.#after(2 * GRACE_MS, onStuck);
      });
    });
  }

  clear(): void {
    clearTimeout(this.#timer);
    this.#unfollow.abort();
  }

  #follow(outer: AbortSignal, inner: AbortController): void {
    if (outer.aborted) inner.abort();
    else outer.addEventListener('abort', () => inner.abort(), { signal: this.#unfollow.signal });
  }

  #after(ms: number, action: () => void): void {
    this.#timer = setTimeout(action, ms);
  }
}
