import { randomUUID } from 'node:crypto';
import { closeSync, mkdtempSync, openSync, readSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const IN_MEMORY = 32 * 1024;

/** Collects text of any length with flat memory. A full disk loses the text, but never throws. */
export class Spool {
  #unsaved = '';
  /** A file without a name, so that not even a crash leaves it behind. */
  #file: number | undefined;
  #isClosed = false;

  append(text: string): void {
    if (this.#isClosed) return;
    this.#unsaved += text;
    if (this.#unsaved.length <= IN_MEMORY) return;
    try {
      if (this.#file === undefined) {
        const path = join(tmpdir(), `shellform-log-${randomUUID()}`);
        this.#file = openSync(path, 'wx+', 0o600);
        unlinkSync(path);
      }
      writeFileSync(this.#file, this.#unsaved);
      this.#unsaved = '';
    } catch {
      this.close();
    }
  }

  /** Moves the text to a new file, and gives its path. Undefined if the text is lost. */
  saveAs(folder: LogFolder, name: string): string | undefined {
    if (this.#isClosed) return undefined;
    let path: string | undefined;
    try {
      path = folder.pathFor(name);
      this.#copyTo(path);
      return path;
    } catch {
      if (path) rmSync(path, { force: true });
      return undefined;
    } finally {
      this.close();
    }
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
    this.#unsaved = '';
    this.#isClosed = true;
  }

  #copyTo(path: string): void {
    const file = openSync(path, 'wx', 0o600);
    try {
      if (this.#file !== undefined) copy(this.#file, file);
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

/** A private folder for the logs of one run's failed scripts, made when the first is saved. */
export class LogFolder {
  #path: string | undefined;

  get isEmpty(): boolean {
    return this.#path === undefined;
  }

  pathFor(name: string): string {
    this.#path ??= mkdtempSync(join(tmpdir(), 'shellform-logs-'));
    return join(this.#path, name);
  }

  remove(): void {
    if (this.#path) rmSync(this.#path, { recursive: true, force: true });
  }
}
