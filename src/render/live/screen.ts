import type { Output } from '../output.ts';
import { type LiveStatus, LiveView } from './live-view.ts';

/** Standard output and error together: at a terminal they share the rows that the live view draws on. */
export class Screen {
  readonly out: Output;
  readonly err: Output;
  #live: LiveView | undefined;
  /** Where the last line went, unless it was blank. */
  #lastLine: Output | undefined;

  constructor(out: Output, err: Output) {
    this.out = out;
    this.err = err;
  }

  /** Whole lines for people. */
  print(output: Output, text: string): void {
    this.#lastLine = text === '\n' ? undefined : output;
    if (this.#live?.output === output) {
      this.#live.print(text);
      return;
    }
    this.#live?.clear();
    output.print(text);
  }

  /** Lines set apart from whatever came before. */
  paragraph(output: Output, text: string): void {
    this.gap();
    this.print(output, text);
  }

  /** A blank line. It follows the last line, so that neither stream starts with one. */
  gap(): void {
    if (this.#lastLine) this.print(this.#lastLine, '\n');
  }

  /** Exactly this text. */
  write(output: Output, text: string): void {
    this.#live?.clear();
    output.write(text);
  }

  startLive(output: Output, status: () => LiveStatus): void {
    this.stopLive();
    this.#live = new LiveView(output, status);
  }

  stopLive(): void {
    this.#live?.stop();
    this.#live = undefined;
  }
}
