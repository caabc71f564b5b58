import { randomUUID } from 'node:crypto';
import { closeSync, mkdtempSync, openSync, readSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ScriptName } from '../model/record.ts';
import { MaskedStream } from '../redaction/masked-stream.ts';
import type { SecretRegistry } from '../redaction/registry.ts';
import { shorten } from './printable.ts';

const IN_MEMORY = 32 * 1024;
const TAIL = { characters: 8 * 1024, lines: 20, lineLength: 400 };

/** One run of a script, and its masked log. Memory stays flat however much it logs. */
export class JobLog {
  readonly id: number;
  readonly address: string;
  readonly script: ScriptName;
  readonly startedAt = Date.now();
  readonly #stream: MaskedStream;
  #tail = '';
  #unsaved = '';
  /** A file without a name, so that not even a crash leaves it behind. */
  #spool: number | undefined;
  /** Set when the disk let us down. That must not fail the script. */
  #lost = false;
  #file: string | undefined;

  constructor(id: number, address: string, script: ScriptName, masker: SecretRegistry) {
    this.id = id;
    this.address = address;
    this.script = script;
    this.#stream = new MaskedStream(masker);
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

  /** Saves the whole log for the user. Undefined if it is empty or cannot be saved. */
  keep(folder: LogFolder): string | undefined {
    if (this.#file !== undefined || this.#lost || this.#tail === '') return this.#file;
    let path: string | undefined;
    try {
      path = folder.pathFor(this);
      this.#copyTo(path);
      this.#file = path;
    } catch {
      if (path) rmSync(path, { force: true });
      this.#lost = true;
    }
    this.discard();
    return this.#file;
  }

  discard(): void {
    if (this.#spool !== undefined) closeSync(this.#spool);
    this.#spool = undefined;
    this.#unsaved = '';
  }

  #record(masked: string): string {
    if (masked === '') return masked;
    const endsSplitLineBreak = this.#tail.endsWith('\r') && masked.startsWith('\n');
    this.#tail = (masked.length < TAIL.characters ? this.#tail + masked : masked).slice(-TAIL.characters);
    if (!this.#lost) this.#unsaved += masked;
    if (this.#unsaved.length > IN_MEMORY) this.#spill();
    return endsSplitLineBreak ? masked.slice(1) : masked;
  }

  #spill(): void {
    try {
      if (this.#spool === undefined) {
        const path = join(tmpdir(), `shellform-log-${randomUUID()}`);
        this.#spool = openSync(path, 'wx+', 0o600);
        unlinkSync(path);
      }
      writeFileSync(this.#spool, this.#unsaved);
      this.#unsaved = '';
    } catch {
      this.#lost = true;
      this.discard();
    }
  }

  #copyTo(path: string): void {
    const file = openSync(path, 'wx', 0o600);
    try {
      if (this.#spool !== undefined) copy(this.#spool, file);
      writeFileSync(file, this.#unsaved);
    } finally {
      closeSync(file);
    }
  }
}

function copy(from: number, to: number): void {
  const buffer = Buffer.allocUnsafe(1024 * 1024);
  for (let position = 0; ; ) {
    const size = readSync(from, buffer, 0, buffer.length, position);
    if (size === 0) return;
    writeFileSync(to, buffer.subarray(0, size));
    position += size;
  }
}

/** A private folder for the logs of failed scripts, made when the first is kept. */
export class LogFolder {
  #path: string | undefined;

  pathFor({ id, address, script }: JobLog): string {
    this.#path ??= mkdtempSync(join(tmpdir(), 'shellform-logs-'));
    const name = address.replace(/[^\w-]+/g, '-').replace(/-$/, '');
    return join(this.#path, `${name.slice(0, 80)}.${script}.${id}.log`);
  }
}
