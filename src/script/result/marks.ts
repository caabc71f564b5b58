// A mark is a line that remote.sh puts among a script's own bytes, such as `\x01TOKEN ended 0`.
import type { Sink } from '../log.ts';

const LONGEST_MARK = 200;

/** The start of every mark. No script is told its token, so none can write one by chance. */
export function markOf(token: string): string {
  return `\x01${token} `;
}

/** Splits a stream into marks and the bytes between them, wherever its pieces end. */
export function splitMarks(token: string, onBytes: Sink, onMark: (words: string[]) => void): Sink {
  const mark = Buffer.from(markOf(token));
  let held: Buffer = Buffer.alloc(0);
  return (piece) => {
    let bytes = held.length > 0 ? Buffer.concat([held, piece]) : piece;
    for (;;) {
      const start = bytes.indexOf(mark);
      const end = start < 0 ? -1 : bytes.indexOf('\n', start);
      if (end < 0) {
        const keepFrom = start >= 0 && bytes.length - start < LONGEST_MARK ? start : partialStart(bytes, mark);
        onBytes(bytes.subarray(0, keepFrom));
        held = bytes.subarray(keepFrom);
        return;
      }
      onBytes(bytes.subarray(0, start));
      onMark(bytes.toString('utf8', start + mark.length, end).split(' '));
      bytes = bytes.subarray(end + 1);
    }
  };
}

/** Where the bytes end in the beginning of a mark, or else their length. */
function partialStart(bytes: Buffer, mark: Buffer): number {
  const start = bytes.lastIndexOf(mark.subarray(0, 1));
  const isPartial = start >= 0 && bytes.subarray(start).equals(mark.subarray(0, bytes.length - start));
  return isPartial ? start : bytes.length;
}
