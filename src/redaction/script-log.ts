import type { ScriptKind } from '../model/events.ts';
import { shorten } from '../model/util/text.ts';
import { type LogFolder, Spool } from '../platform/log-files.ts';
import { MaskedStream } from './masked-stream.ts';
import type { SecretRegistry } from './registry.ts';

const TAIL = { characters: 8 * 1024, lines: 20, lineLength: 400 };

/** One run of a script, and its masked log. Memory stays flat however much it logs. */
export class ScriptLog {
  readonly id: number;
  readonly address: string;
  readonly script: ScriptKind;
  readonly startedAt = Date.now();
  readonly #stream: MaskedStream;
  #tail = '';
  readonly #spool = new Spool();
  #file: string | undefined;

  constructor(id: number, address: string, script: ScriptKind, secrets: SecretRegistry) {
    this.id = id;
    this.address = address;
    this.script = script;
    this.#stream = new MaskedStream(secrets);
  }

  /** Gives the masked text that is ready to show: whole lines, or a piece of a very long one. */
  write(chunk: string): string {
    return this.#record(this.#stream.write(chunk));
  }

  end(): string {
    return this.#record(this.#stream.end());
  }

  /** The last lines that are not blank. Of a line that was redrawn, only its last form. */
  tail(most = TAIL.lines): string[] {
    return this.#tail
      .split('\n')
      .map((line) => line.trimEnd())
      .filter((line) => line !== '')
      .slice(-most)
      .map((line) => shorten(line.slice(line.lastIndexOf('\r') + 1), TAIL.lineLength));
  }

  /** Saves the whole log for the user. Undefined if it cannot be saved. */
  save(folder: LogFolder): string | undefined {
    const name = this.address.replace(/[^\w-]+/g, '-').replace(/-$/, '');
    this.#file ??= this.#spool.saveAs(folder, `${name.slice(0, 80)}.${this.script}.${this.id}.log`);
    return this.#file;
  }

  discard(): void {
    this.#spool.close();
  }

  #record(masked: string): string {
    if (masked === '') return masked;
    const endsSplitLineBreak = this.#tail.endsWith('\r') && masked.startsWith('\n');
    this.#tail = (masked.length < TAIL.characters ? this.#tail + masked : masked).slice(-TAIL.characters);
    this.#spool.append(masked);
    return endsSplitLineBreak ? masked.slice(1) : masked;
  }
}
