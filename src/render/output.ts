import { fstatSync, writeFileSync } from 'node:fs';
import { Chalk, type ChalkInstance } from 'chalk';
import { errorCode } from '../model/diagnostic.ts';
import type { Dict } from '../model/util/dict.ts';
import { defuseCommands } from './github.ts';

/** Past this much unwritten text, logs are left out rather than held in memory. */
const MOST_BACKLOG = 16 * 1024 * 1024;
/** The reader went away, which is its right. */
const HUNG_UP = new Set(['EPIPE', 'EIO', 'ECONNRESET', 'ENOTCONN', 'ERR_STREAM_DESTROYED']);

/** Standard output or error. Writing never throws. */
export class Output {
  readonly stream: NodeJS.WriteStream;
  readonly chalk: ChalkInstance;
  /** A person is watching a terminal that can be redrawn. */
  readonly interactive: boolean;
  readonly onGitHub: boolean;
  /** Set for a regular file, to which Node's own stream may write only part of a text and say nothing. */
  readonly #file: number | undefined;
  #error: unknown;
  #written: Promise<void> = Promise.resolve();

  constructor(stream: NodeJS.WriteStream, environment: Dict<string | undefined>, color: boolean) {
    const { TERM, CI, GITHUB_ACTIONS, NO_COLOR, FORCE_COLOR } = environment;
    const isTerminal = Boolean(stream.isTTY) && TERM !== 'dumb';
    const wantsColor = FORCE_COLOR ? isOn(FORCE_COLOR) : isTerminal && !NO_COLOR;
    this.stream = stream;
    this.#file = regularFileOf(stream);
    this.chalk = new Chalk({ level: color && wantsColor ? 1 : 0 });
    this.onGitHub = GITHUB_ACTIONS === 'true';
    this.interactive = isTerminal && !isOn(CI) && !this.onGitHub;
    // Never removed: an error can arrive after the last write.
    stream.on('error', (error) => this.#fail(error));
  }

  get backedUp(): boolean {
    return this.stream.writableLength > MOST_BACKLOG;
  }

  /** Why text was lost, unless the reader simply left. */
  get failure(): unknown {
    return HUNG_UP.has(errorCode(this.#error) ?? '') ? undefined : this.#error;
  }

  /** Whole lines for people. */
  print(text: string): void {
    this.write(this.onGitHub ? defuseCommands(text) : text);
  }

  write(text: string): void {
    if (this.#error || text === '') return;
    this.#written = new Promise<void>((resolve, reject) => {
      if (this.#file === undefined) this.stream.write(text, (error) => (error ? reject(error) : resolve()));
      else resolve(writeFileSync(this.#file, text));
    }).catch((error: unknown) => this.#fail(error));
  }

  flushed(): Promise<void> {
    return this.#written;
  }

  #fail(error: unknown): void {
    this.#error ??= error;
  }
}

function regularFileOf(stream: NodeJS.WriteStream): number | undefined {
  return 'fd' in stream && typeof stream.fd === 'number' && fstatSync(stream.fd).isFile() ? stream.fd : undefined;
}

function isOn(setting: string | undefined): boolean {
  return Boolean(setting) && setting !== '0' && setting !== 'false';
}
