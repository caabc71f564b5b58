import type { Observer } from '../model/events.ts';

const EXIT_CODES = { SIGINT: 130, SIGTERM: 143, SIGHUP: 143 } as const;
type Signal = keyof typeof EXIT_CODES;

/** npm passes on a Ctrl-C that its child has already had from the terminal. */
const NPM_ECHO_MS = 500;

/** The first signal starts nothing new and waits. The second ends the running scripts. */
export class Interrupts {
  readonly #stop = new AbortController();
  readonly #kill = new AbortController();
  readonly stop = this.#stop.signal;
  readonly kill = this.#kill.signal;
  /** Set once a signal has come. */
  exitCode: number | undefined;
  /** Scripts may be running, so stopping takes a while. */
  isBusy = false;
  readonly #observer: Observer;
  readonly #echoMs = /\bshellform\b/.test(process.env.npm_lifecycle_script ?? '') ? NPM_ECHO_MS : 0;
  #lastAt = -Infinity;
  #ignoresCtrlC = false;

  constructor(observer: Observer) {
    this.#observer = observer;
    for (const signal of Object.keys(EXIT_CODES) as Signal[]) process.on(signal, () => this.#receive(signal));
  }

  /** The terminal sends its keys' signals to the other program too, which alone decides what they mean. */
  yieldTerminal(): void {
    this.isBusy = false;
    this.#ignoresCtrlC = process.stdin.isTTY === true;
    if (this.#ignoresCtrlC) process.on('SIGQUIT', () => undefined);
  }

  #receive(signal: Signal): void {
    if (signal === 'SIGINT' && this.#ignoresCtrlC) return;
    // A closing terminal hangs up more than once, and that is no request to kill.
    if (this.stop.aborted && (signal === 'SIGHUP' || performance.now() - this.#lastAt < this.#echoMs)) return;
    this.#lastAt = performance.now();
    this.exitCode ??= EXIT_CODES[signal];
    // The journal makes this safe, and it is the way out of a store that does not answer.
    if (this.kill.aborted) process.exit(this.exitCode);
    const isFirst = !this.stop.aborted;
    const message = isFirst
      ? 'Interrupted: waiting for the running scripts. Interrupt again to end them.'
      : 'Interrupted again: ending the running scripts.';
    (isFirst ? this.#stop : this.#kill).abort();
    if (this.isBusy) this.#observer.emit({ type: 'note', message });
  }
}
