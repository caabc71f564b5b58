import { closeSync, constants, openSync, readSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { errorCode } from '../../../model/diagnostic.ts';
import type { Sink } from '../../log.ts';

/** Sinks use their bytes at once, so every pipe can read into the same buffer. */
const buffer = Buffer.allocUnsafe(64 * 1024);
/** Enough reads to empty the largest pipe. Without a limit, a daemon that logs without pause would never let go. */
const MOST_READS = 17;

/** The reading end of a FIFO that serves one script after another. Node's own pipes are sockets, on which `>/dev/stderr` fails. */
export class LogPipe {
  sink: Sink | undefined;
  readonly #path: string;
  readonly #reader: number;
  readonly #socket: Socket;
  /** Kept open so that the reader does not reach end-of-file between scripts. */
  #writer: number | undefined;

  constructor(path: string) {
    this.#path = path;
    this.#reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.#writer = this.#openWriter();
    const onread = { buffer, callback: (size: number) => this.sink?.(buffer.subarray(0, size)) };
    const options = { fd: this.#reader, readable: true, writable: false, onread };
    this.#socket = new Socket(options as SocketConstructorOpts).resume();
  }

  /** Delivers what is waiting. False if some process still has the pipe open, or it has been removed. */
  drain(): boolean {
    if (this.#writer === undefined) return false;
    closeSync(this.#writer);
    const ended = this.#readAll();
    this.#writer = this.#openWriter();
    return ended && this.#writer !== undefined;
  }

  close(): void {
    this.#socket.destroy();
    if (this.#writer !== undefined) closeSync(this.#writer);
  }

  #readAll(): boolean {
    try {
      for (let reads = 0; reads < MOST_READS; reads++) {
        const size = readSync(this.#reader, buffer);
        if (size === 0) return true;
        this.sink?.(buffer.subarray(0, size));
      }
    } catch (error) {
      if (errorCode(error) !== 'EAGAIN') throw error;
    }
    return false;
  }

  #openWriter(): number | undefined {
    try {
      return openSync(this.#path, constants.O_WRONLY | constants.O_NONBLOCK);
    } catch {
      return undefined;
    }
  }
}
