import { StringDecoder } from 'node:string_decoder';
import type { Job, Written } from './runner.ts';

const HELD_CHARACTERS = 1024 * 1024;

export type Sink = (bytes: Buffer) => void;

/** Decodes a script's log. If the result is sensitive, the log is held back until that result can be masked in it. */
export class Log {
  readonly #job: Job;
  readonly #decoders: StringDecoder[] = [];
  #held = '';
  #cut = false;

  constructor(job: Job) {
    this.#job = job;
  }

  /** Each source needs a sink of its own, since a chunk may end inside a character. */
  sink(): Sink {
    const decoder = new StringDecoder();
    this.#decoders.push(decoder);
    return (bytes) => this.#write(decoder.write(bytes));
  }

  finish({ result, flaw, partial }: Written): void {
    for (const decoder of this.#decoders) this.#write(decoder.end());
    if (result) this.#job.concealResult?.(result);
    // The outputs leave out part of the text, so that has to be masked by itself.
    if (result && partial) this.#job.concealResult?.({ text: result.text, outputs: {} });
    if (this.#held === '') return;
    if (flaw) {
      this.#job.log('(The log is not shown: it may hold parts of a sensitive result that could not be read.)\n');
    } else if (this.#cut) {
      // The cut may have fallen inside a secret, whose remainder would not be recognised.
      const wholeLines = this.#held.replace(/^[^\n]*\n?/, '');
      this.#job.log(`(The start of this long log is left out.)\n${wholeLines}`);
    } else {
      this.#job.log(this.#held);
    }
  }

  #write(text: string): void {
    if (text === '') return;
    if (this.#job.concealResult) this.#held += text;
    else this.#job.log(text);
    if (this.#held.length > 2 * HELD_CHARACTERS) {
      this.#held = this.#held.slice(-HELD_CHARACTERS);
      this.#cut = true;
    }
  }
}
