// Reads what remote.sh writes to standard output. Each [word] is a mark:
//
//   [draft]…[end-draft]  [descriptor]…[stdout]…[end]  [exit 0]  [over]
//
// A draft is the start of the result, sent while the script still runs. It counts only if the rest never arrives.

import { endingOf } from '../endings.ts';
import type { Ending } from '../runner.ts';
import { markOf, splitMarks } from './marks.ts';
import type { RawResult } from './parse.ts';

const EMPTY = Buffer.alloc(0);

/** A part that the connection cut short keeps only its whole lines, since `id=12` may be the start of `id=123`. */
export function parseResultStream(bytes: Buffer, token: string): RawResult {
  const parts = new Map<string, Buffer[]>();
  let pieces: Buffer[] = [];
  let draft: Buffer[] = [];
  let ending: Ending | undefined;
  const onMark = ([word = '', status, remarked]: string[]): void => {
    if (word === 'end-draft') draft = pieces;
    if (word === 'exit' && parts.has('end')) ending = endingOf(Number(status), remarked !== undefined);
    pieces = [];
    parts.set(word, pieces);
  };
  splitMarks(token, (piece) => pieces.push(piece), onMark)(bytes);

  const part = (name: string): Buffer => Buffer.concat(parts.get(name) ?? []);
  if (parts.has('stdout')) {
    const stdout = parts.has('end') ? part('stdout') : withoutTornLine(part('stdout'));
    return { descriptor: part('descriptor'), stdout, ending };
  }
  const [sent, drafted] = [withoutTornLine(part('descriptor')), withoutTornLine(Buffer.concat(draft))];
  return { descriptor: sent.length > drafted.length ? sent : drafted, stdout: EMPTY, ending };
}

/** Whether the host's shell has exited. The session may outlast it, if something that the login started holds it open. */
export function isOver(bytes: Buffer, token: string): boolean {
  return bytes.includes(`${markOf(token)}over\n`);
}

function withoutTornLine(bytes: Buffer): Buffer {
  // A JSON object shows by itself whether it is whole, and often has no final newline.
  if (/^\s*\{/.test(bytes.toString('latin1', 0, 100))) return bytes;
  return bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
}
