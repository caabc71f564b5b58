import type { Location } from '../model/diagnostic.ts';

export type ScalarValue = null | boolean | bigint | number | string;

const WORDS = new Map<string, ScalarValue>([
  ['true', true],
  ['false', false],
  ...['', '~', 'null', 'Null', 'NULL'].map((word) => [word, null] as const),
]);

/** A number or boolean only if it prints back as typed, so `1.10`, `0755` and `no` stay text. */
export function readPlainScalar(text: string): ScalarValue {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^-?\d+(?:\.\d+)?$/.test(text)) return text;
  const number = text.includes('.') ? Number(text) : BigInt(text);
  return String(number) === text ? number : text;
}

/** Maps spans of a scalar's text to the file, across quotes, escapes, indentation and folded lines. */
export function scalarLocator(text: string, whole: Location): (start: number, end: number) => Location {
  let offsets: number[] | undefined;
  return (start, end) => {
    const { file } = whole;
    if (whole.end - whole.start === text.length) return { file, start: whole.start + start, end: whole.start + end };
    offsets ??= align(text, file.text.slice(whole.start, whole.end));
    const from = offsets[Math.min(start, text.length - 1)] ?? 0;
    const to = end > start ? (offsets[Math.min(end, text.length) - 1] ?? from) + 1 : from;
    return { file, start: whole.start + from, end: Math.min(whole.start + to, whole.end) };
  };
}

const ESCAPE_LENGTHS: Readonly<Record<string, number>> = { x: 4, u: 6, U: 10 };

function isBlank(char: string | undefined): boolean {
  return char === ' ' || char === '\n' || char === '\t' || char === '\r';
}

/** The offset in `source` of each character of `text`. Only white space is ever added or dropped. */
function align(text: string, source: string): number[] {
  const style = source[0];
  let at = style === '|' || style === '>' ? source.indexOf('\n') + 1 : Number(style === '"' || style === "'");
  const offsets: number[] = [];
  for (let index = 0; index < text.length; index++) {
    const blank = isBlank(text[index]);
    while (!blank && (isBlank(source[at]) || (style === '"' && source.startsWith('\\\n', at)))) at++;
    offsets.push(Math.min(at, source.length - 1));
    // One escape can stand for both halves of a surrogate pair.
    if (style === '"' && source.startsWith('\\U', at) && (text.codePointAt(index) ?? 0) > 0xffff) continue;
    if (style === '"' && source[at] === '\\') at += ESCAPE_LENGTHS[source[at + 1] ?? ''] ?? 2;
    else if (style === "'" && source[at] === "'") at += 2;
    else if (!blank || isBlank(source[at])) at++;
  }
  return offsets;
}
