import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { LIMITS } from '../../model/limits.ts';
import { unlessMissing } from '../../platform/files.ts';
import { removeFile } from '../run-folder.ts';
import type { Job } from '../runner.ts';
import type { RawResult } from './parse.ts';
import { isOver, parseResultStream } from './stream.ts';

/** A result's file holds what went to descriptor 3, or to standard output, or (`remote`) both, as sent over SSH. */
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

/** The files of one script's result. */
export interface ResultFiles {
  readonly folder: string;
  readonly token: string;
  readonly channels: readonly Channel[];
}

/** Reads just enough of an oversized result for the parser to refuse it. Throws if a file cannot be read. */
export function readResult({ folder, token, channels }: ResultFiles): RawResult {
  const read = (channel: Channel, most = LIMITS.resultBytes + 1): Buffer =>
    channels.includes(channel) ? readStart(resultPath(folder, token, channel), most) : EMPTY;
  if (!channels.includes('remote')) return { descriptor: read('descriptor'), stdout: read('stdout') };
  return parseResultStream(read('remote', 3 * LIMITS.resultBytes), token);
}

/** False for a script that runs on this machine, and if the file cannot be read now. */
export function hasEndedOnHost(folder: string, token: string): boolean {
  try {
    return isOver(readStart(resultPath(folder, token, 'remote'), 3 * LIMITS.resultBytes), token);
  } catch {
    return false;
  }
}

export function removeResult({ folder, token, channels }: ResultFiles): void {
  for (const channel of channels) removeFile(resultPath(folder, token, channel));
}

function readStart(path: string, most: number): Buffer {
  // The script may have put a FIFO in the file's place.
  const descriptor = unlessMissing(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), undefined);
  if (descriptor === undefined) return EMPTY;
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile() || stats.size === 0) return EMPTY;
    const bytes = Buffer.allocUnsafe(Math.min(stats.size, most));
    return bytes.subarray(0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}
