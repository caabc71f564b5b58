import { matchAt } from '../../model/util/text.ts';
import type { Span } from '../failure.ts';

// At the start of a line these end a document wherever they stand, so no parsing is needed to find them.
const MARKER = /(?<![^\n])(?:---|\.\.\.)(?=[ \t\n]|$)[ \t]*/g;
const BLANK_LINES = /(?:[ \t]*\n)*/y;
const CONTENT = /^(?!%)[ \t]*[^\s#]/m;

/** The documents of a YAML stream that hold more than comments, without their markers. */
export function splitDocuments(text: string): Span[] {
  const spans: Span[] = [];
  let start = 0;
  const add = (end: number): void => {
    start += matchAt(BLANK_LINES, text, start)?.[0].length ?? 0;
    if (CONTENT.test(text.slice(start, end))) spans.push({ start, end });
  };
  for (const { 0: marker, index } of text.matchAll(MARKER)) {
    add(index);
    start = index + marker.length;
  }
  add(text.length);
  return spans;
}
