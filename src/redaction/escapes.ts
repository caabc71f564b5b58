// Programs disagree on which characters to escape: `a!b c` is `a%21b%20c` to jq and `a!b%20c` to Node.
// So rather than list every spelling of a secret, masking undoes the escapes in the text and searches that too.
import { isUtf8 } from 'node:buffer';
import type { Match } from './text-index.ts';

export interface Escaping {
  /** Finds one escape. It has no capturing group. */
  readonly pattern: RegExp;
  decode(escaped: string): string;
}

const HEX = '[0-9a-fA-F]';
/** The hex digits of a byte that continues a UTF-8 character. */
const MORE = `[89abAB]${HEX}`;

/** Bytes that are not UTF-8 are Latin-1, as in Python's `\xe4`. */
function fromBytes(codes: readonly number[]): string {
  const bytes = Buffer.from(codes);
  return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
}

function fromDigits(escaped: string, radix: 8 | 16): string {
  return fromBytes((escaped.match(/[\da-f]+/gi) ?? []).map((digits) => Number.parseInt(digits, radix)));
}

function fromCodePoint(code: number): string {
  return code <= 0x10ffff ? String.fromCodePoint(code) : '\ufffd';
}

export const PERCENT: Escaping = {
  pattern: new RegExp(`%[c-fC-F]${HEX}(?:%${MORE}){1,3}|%${HEX}{2}`, 'g'),
  decode: (escaped) => fromDigits(escaped, 16),
};

const CONTROLS: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  e: '\x1b',
  E: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** zsh writes a byte over 127 as `\M-` and the character for its low bits. */
const ZSH_BYTE = /\\M-(?:\\C-.|\\[tn\\']|.)/g;

/** JSON, Python, Go, C and the shells. */
export const BACKSLASH: Escaping = {
  pattern: new RegExp(
    [
      String.raw`\\u${HEX}{4}|\\U${HEX}{8}`,
      String.raw`\\[xX][c-fC-F]${HEX}(?:\\[xX]${MORE}){1,3}|\\[xX]${HEX}{2}`,
      String.raw`\\3[0-7]{2}(?:\\2[0-7]{2}){1,3}|\\[0-3][0-7]{2}`,
      // zsh's `printf %q` wraps each byte: `$'\303'$'\244'`.
      String.raw`\$'\\3[0-7]{2}'(?:\$'\\2[0-7]{2}'){1,3}|\$'\\(?:[01][0-7]{2}|[a-z])'`,
      String.raw`\\M-(?:\\\\|.)(?:\\M-(?:\\C-.|\\[tn']|[ -?])){1,3}|\\C-.|\\c[a-z]|\\.`,
    ].join('|'),
    'g',
  ),
  decode: decodeBackslash,
};

function decodeBackslash(escaped: string): string {
  const letter = escaped.charAt(1);
  if (escaped.length <= 2) return CONTROLS[letter] ?? escaped.slice(-1);
  if (letter === 'u' || letter === 'U') return fromCodePoint(Number.parseInt(escaped.slice(2), 16));
  if (letter === 'x' || letter === 'X') return fromDigits(escaped, 16);
  if (letter === 'c') return String.fromCharCode(escaped.charCodeAt(2) & 0x1f);
  if (letter === 'C') return String.fromCharCode(escaped.charCodeAt(3) ^ 0x40);
  if (letter !== 'M') return /\d/.test(escaped) ? fromDigits(escaped, 8) : decodeBackslash(escaped.slice(2, -1));
  return fromBytes((escaped.match(ZSH_BYTE) ?? []).map((byte) => decodeBackslash(byte.slice(3)).charCodeAt(0) | 0x80));
}

const ENTITIES: Readonly<Record<string, string>> = { amp: '&', apos: "'", gt: '>', lt: '<', quot: '"' };

export const HTML: Escaping = {
  pattern: new RegExp(String.raw`&(?:amp|apos|gt|lt|quot|#\d{1,7}|#x${HEX}{1,6});`, 'g'),
  decode: (escaped) => ENTITIES[escaped.slice(1, -1)] ?? fromCodePoint(Number(`0${escaped.slice(2, -1)}`)),
};

/** A quote inside quotes is `'\''`, `'"'"'` or `''`, by shell. With all of them dropped, the spellings are one. */
export const QUOTES: Escaping = { pattern: /['"\\]+/g, decode: () => '' };

/** The break after a full row of base64: `base64` wraps at 76 columns, and `openssl` at 64. A hex digest is no row. */
export const WRAPPED_BASE64: Escaping = {
  pattern: /\r?\n(?<=(?:^|[^A-Za-z\d+/])(?![\da-f]{64})[A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{12})?\r?\n)/g,
  decode: () => '',
};

export function unescapeAll(text: string, { pattern, decode }: Escaping): string {
  return text.replace(pattern, decode);
}

/** Moves matches in the unescaped text, which are in order and apart, to their places in `text`. */
export function locateMatches(matches: readonly Match[], text: string, { pattern, decode }: Escaping): Match[] {
  const escapes = text.matchAll(pattern);
  let next = escapes.next().value;
  /** How much longer than their meanings the escapes before `next` are. */
  let shift = 0;
  const sourceOf = (offset: number): Match => {
    for (; next && next.index - shift <= offset; next = escapes.next().value) {
      const { length } = decode(next[0]);
      if (offset < next.index - shift + length) return [next.index, next.index + next[0].length];
      shift += next[0].length - length;
    }
    return [offset + shift, offset + shift + 1];
  };
  return matches.map(([start, end]) => [sourceOf(start)[0], sourceOf(end - 1)[1]]);
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour starts with the escape character
const COLOR = /\x1b\[[\d;:]{0,40}[mK]/g;

export function withoutColors(text: string): string {
  return text.replace(COLOR, '');
}
