import { matchAt } from '../../model/util/text.ts';

// The HCL library checks files and parses expressions, but it tells neither where a block is nor what
// the text of a template means. These functions find both, in text that it has already accepted.

/** Text, or the inside of `${…}` or `%{…}`, whose `~` marks trim the text beside it. */
export interface TemplateToken {
  readonly kind: 'text' | '$' | '%';
  readonly start: number;
  readonly end: number;
  readonly trimsBefore?: boolean;
  readonly trimsAfter?: boolean;
}

export interface ScannedTemplate {
  readonly style: 'quoted' | 'plain' | 'indented';
  /** Outside quotes a text token ends at each line break, as HCL's own do. */
  readonly tokens: readonly TemplateToken[];
  readonly end: number;
}

const BLANK = /(?:\s+|(?:#|\/\/).*|\/\*[\s\S]*?\*\/)*/y;
const COMMENT = /(?:#|\/\/).*|\/\*[\s\S]*?\*\//y;
const TEMPLATE_START = /"|<<(-?)([\p{ID_Continue}-]+)\n/uy;
const QUOTED_TEXT = /(?:\$\$\{|%%\{|\\.|[^"\\$%]|[$%](?!\{))+/y;
const LINE_TEXT = /(?:\$\$\{|%%\{|[^\n$%]|[$%](?!\{))+\n?|\n/y;
const LINE = /[^\n]*/y;

export function skipBlank(text: string, position: number): number {
  return position + (matchAt(BLANK, text, position)?.[0].length ?? 0);
}

/** Where an expression ends: at a bracket that it did not open, or at a line break if `endsWithLine`. */
export function endOfExpression(text: string, start: number, endsWithLine: boolean): number {
  let depth = 0;
  let position = start;
  while (position < text.length) {
    const char = text.charAt(position);
    if (depth === 0 && ('}])'.includes(char) || (endsWithLine && char === '\n'))) break;
    if ('{[('.includes(char)) depth++;
    if ('}])'.includes(char)) depth--;
    position = scanTemplate(text, position)?.end ?? position + (matchAt(COMMENT, text, position)?.[0].length ?? 1);
  }
  return position;
}

/** The quoted string or here-document that starts here, if one does. */
export function scanTemplate(text: string, start: number): ScannedTemplate | undefined {
  const opening = matchAt(TEMPLATE_START, text, start);
  if (!opening) return undefined;
  const [{ length }, dash, marker] = opening;
  if (marker === undefined) {
    return { style: 'quoted', ...scanTokens(text, start + 1, QUOTED_TEXT, (at) => Number(text[at] === '"')) };
  }
  const closing = (at: number): number => {
    const line = text[at - 1] === '\n' ? matchAt(LINE, text, at)?.[0] : undefined;
    return line?.trim() === marker ? line.length : 0;
  };
  return { style: dash ? 'indented' : 'plain', ...scanTokens(text, start + length, LINE_TEXT, closing) };
}

export function scanTemplateFile(text: string): ScannedTemplate {
  return { style: 'plain', ...scanTokens(text, 0, LINE_TEXT, () => 0) };
}

/** `closing` gives the length of the mark that ends the template, where there is one. */
function scanTokens(
  text: string,
  from: number,
  literal: RegExp,
  closing: (position: number) => number,
): Omit<ScannedTemplate, 'style'> {
  const tokens: TemplateToken[] = [];
  let position = from;
  while (position < text.length && closing(position) === 0) {
    const length = matchAt(literal, text, position)?.[0].length;
    if (length !== undefined) {
      tokens.push({ kind: 'text', start: position, end: position + length });
      position += length;
      continue;
    }
    const close = endOfExpression(text, position + 2, false);
    const [trimsBefore, trimsAfter] = [text[position + 2] === '~', text[close - 1] === '~'];
    const span = { start: position + 2 + Number(trimsBefore), end: close - Number(trimsAfter) };
    tokens.push({ kind: text[position] === '$' ? '$' : '%', ...span, trimsBefore, trimsAfter });
    position = close + 1;
  }
  return { tokens, end: position + closing(position) };
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/** What each text token stands for once escapes, `~` marks and `<<-` are applied. Other tokens give ''. */
export function literalTexts(text: string, { style, tokens }: ScannedTemplate): string[] {
  const texts = tokens.map(({ kind, start, end }, at) => {
    if (kind !== 'text') return '';
    let literal = text.slice(start, end).replace(/([$%])\1\{/g, '$1{');
    if (style === 'quoted') literal = unescapeQuoted(literal);
    if (tokens[at - 1]?.trimsAfter) literal = literal.trimStart();
    return tokens[at + 1]?.trimsBefore ? literal.trimEnd() : literal;
  });
  return style === 'indented' ? removeIndent(texts) : texts;
}

function unescapeQuoted(literal: string): string {
  return literal.replace(/\\(u.{4}|U.{8}|.)/g, (_all, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );
}

function removeIndent(texts: readonly string[]): string[] {
  const counts = (text: string, at: number): boolean =>
    (at === 0 || texts[at - 1]?.endsWith('\n') === true) && !/^\s*\n$/.test(text);
  const indent = texts
    .filter(counts)
    .reduce((least, text) => Math.min(least, text.length - text.trimStart().length), Number.POSITIVE_INFINITY);
  return texts.map((text, at) => (counts(text, at) ? text.slice(indent) : text));
}
