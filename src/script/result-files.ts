import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { errorCode } from '../model/diagnostic.ts';
import { LIMITS } from '../model/limits.ts';
import type { Capture } from '../model/record.ts';
import type { Sink } from './log.ts';
import { flawed, parseResult, type RawResult } from './result.ts';
import { removeFile } from './run-folder.ts';
import type { Job, Written } from './runner.ts';
import { partBetween } from './transports/ssh/marks.ts';

/** `remote` holds both of the others, as an SSH client received them. */
export type Channel = 'descriptor' | 'stdout' | 'remote';

export const RESULT_PREFIX = 'result-';

const EMPTY = Buffer.alloc(0);

export function resultPath(folder: string, token: string, channel: Channel): string {
  return `${folder}/${RESULT_PREFIX}${token}.${channel}`;
}

export function channelsOf({ connection, capture }: Job): readonly Channel[] {
  if (connection) return ['remote'];
  return capture === 'stdout' ? ['descriptor', 'stdout'] : ['descriptor'];
}

/** `onStdout` gets the captured output as it was written. */
export function readResult(
  folder: string,
  token: string,
  channels: readonly Channel[],
  capture: Capture | undefined,
  onStdout?: Sink,
): Written {
  let raw: RawResult;
  try {
    raw = readRaw(folder, token, channels);
  } catch (error) {
    return flawed('', `cannot be read (${errorCode(error)})`);
  }
  onStdout?.(raw.stdout);
  return parseResult(raw, capture);
}

/** Reads just enough of an oversized result for the parser to refuse it. */
function readRaw(folder: string, token: string, channels: readonly Channel[]): RawResult {
  const read = (channel: Channel, most = LIMITS.resultBytes + 1): Buffer =>
    channels.includes(channel) ? readStart(resultPath(folder, token, channel), most) : EMPTY;
  if (!channels.includes('remote')) return { descriptor: read('descriptor'), stdout: read('stdout') };
  const both = read('remote', 3 * LIMITS.resultBytes);
  return {
    descriptor: partBetween(both, token, 'descriptor', 'stdout'),
    stdout: partBetween(both, token, 'stdout', 'end'),
  };
}

export function removeResult(folder: string, token: string, channels: readonly Channel[]): void {
  for (const channel of channels) removeFile(resultPath(folder, token, channel));
}

function readStart(path: string, most: number): Buffer {
  let descriptor: number;
  try {
    // The script may have put a FIFO in the file's place.
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return EMPTY;
    throw error;
  }
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile() || stats.size === 0) return EMPTY;
    const bytes = Buffer.allocUnsafe(Math.min(stats.size, most));
    return bytes.subarray(0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}
