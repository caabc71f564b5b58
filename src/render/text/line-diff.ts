import { diffArrays } from 'diff/lib/diff/array.js';

export interface DiffLine {
  readonly mark: '+' | '-' | ' ';
  /** Stands for its text: equal lines have equal numbers. */
  readonly line: number;
}

/** A line, or the number of unchanged lines left out at that place. */
export type DiffRow = DiffLine | number;

const CONTEXT = 3;
/** A diff costs up to its lines times its edits. Past this, all that differs shows as one block. */
const MOST_STEPS = 20_000_000;
const MOST_EDITS = 1000;

export function diffLines(before: readonly number[], after: readonly number[]): DiffRow[] {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const removed = before.slice(head, before.length - tail);
  const added = after.slice(head, after.length - tail);
  const maxEditLength = Math.min(MOST_EDITS, Math.ceil(MOST_STEPS / (removed.length + added.length + 1)));
  const middle = diffArrays(removed, added, { maxEditLength })?.flatMap((part) =>
    part.added || part.removed ? marked(part.added ? '+' : '-', part.value) : withContext(part.value, CONTEXT, CONTEXT),
  );
  return [
    ...withContext(before.slice(0, head), 0, CONTEXT),
    ...(middle ?? [...marked('-', removed), ...marked('+', added)]),
    ...withContext(before.slice(before.length - tail), CONTEXT, 0),
  ];
}

export function marked(mark: DiffLine['mark'], lines: readonly number[]): DiffLine[] {
  return lines.map((line) => ({ mark, line }));
}

function withContext(lines: readonly number[], first: number, last: number): DiffRow[] {
  const hidden = lines.length - first - last;
  if (hidden < 2) return marked(' ', lines);
  return [...marked(' ', lines.slice(0, first)), hidden, ...marked(' ', lines.slice(first + hidden))];
}
