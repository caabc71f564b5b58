import { LineCounter } from 'yaml';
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

const lineCounters = new WeakMap<SourceFile, LineCounter>();

export function excerptOf({ file, start: wanted, end }: Location, secrets: SecretRegistry): Excerpt {
  const { text } = file;
  const start = Math.min(wanted, text.length);
  const lines = remember(lineCounters, file, () => countLines(text));
  const { line, col: column } = lines.linePos(start);
  const lineStart = start - column + 1;
  const lineBreak = (lines.lineStarts[line] ?? text.length + 1) - 1;
  const lineEnd = Math.max(start, text[lineBreak - 1] === '\r' ? lineBreak - 1 : lineBreak);
  const whole = (offset: number): number => ((text.codePointAt(offset - 1) ?? 0) > 0xffff ? offset + 1 : offset);
  const from = whole(Math.max(lineStart, start - WINDOW.before));
  const markEnd = whole(Math.min(Math.max(start, end), lineEnd, start + WINDOW.marked));
  const to = whole(Math.min(lineEnd, Math.max(markEnd + WINDOW.after, from + WINDOW.before + WINDOW.after)));
  const part = (left: number, right: number): string => secrets.maskPart(text, left, right);
  return {
    file: file.name,
    line,
    column,
    before: (from > lineStart ? '…' : '') + part(from, start),
    marked: part(start, markEnd),
    after: part(markEnd, to) + (to < lineEnd ? '…' : ''),
  };
}

function countLines(text: string): LineCounter {
  const lines = new LineCounter();
  for (const { index } of text.matchAll(/^|(?<=\n)/g)) lines.addNewLine(index);
  return lines;
}
