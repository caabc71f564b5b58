import type { ErrorCode, Location, SourceFile } from '../model/diagnostic.ts';
import { remember } from '../model/util/maps.ts';
import type { SecretRegistry } from './registry.ts';

export type Severity = 'error' | 'warning';

/** A diagnostic that is masked, located and joined with its log: ready for any format. */
export interface Problem {
  readonly severity: Severity;
  /** Undefined for a warning. */
  readonly code: ErrorCode | undefined;
  readonly message: string;
  readonly hint: string | undefined;
  readonly address: string | undefined;
  readonly excerpt: Excerpt | undefined;
  readonly related: readonly { readonly message: string; readonly excerpt: Excerpt }[];
  /** The log's last lines, and the file that holds all of it. */
  readonly log: { readonly lines: readonly string[]; readonly file: string | undefined } | undefined;
}

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

/** A place in a file, with its line split around the part at fault. The parts are masked. */
export interface Excerpt {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly before: string;
  readonly marked: string;
  readonly after: string;
}

/** How much of a long line shows. */
const WINDOW = { before: 70, marked: 80, after: 40 };

const lineStarts = new WeakMap<SourceFile, number[]>();

export function excerptOf({ file, start: wanted, end }: Location, secrets: SecretRegistry): Excerpt {
  const { text } = file;
  const start = Math.min(wanted, text.length);
  const starts = remember(lineStarts, file, () => startsOfLines(text));
  const index = lineIndex(starts, start);
  const lineStart = starts[index] ?? 0;
  const lineBreak = (starts[index + 1] ?? text.length + 1) - 1;
  const lineEnd = Math.max(start, text[lineBreak - 1] === '\r' ? lineBreak - 1 : lineBreak);
  const whole = (offset: number): number => ((text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset + 1 : offset);
  const from = whole(Math.max(lineStart, start - WINDOW.before));
  const markEnd = whole(Math.min(Math.max(start, end), lineEnd, start + WINDOW.marked));
  const to = whole(Math.min(lineEnd, Math.max(markEnd + WINDOW.after, from + WINDOW.before + WINDOW.after)));
  const part = (left: number, right: number): string => secrets.maskPart(text, left, right);
  return {
    file: file.name,
    line: index + 1,
    column: start - lineStart + 1,
    before: (from > lineStart ? '…' : '') + part(from, start),
    marked: part(start, markEnd),
    after: part(markEnd, to) + (to < lineEnd ? '…' : ''),
  };
}

function startsOfLines(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

function lineIndex(starts: readonly number[], offset: number): number {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}
