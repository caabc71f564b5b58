import type { Dict } from './dict.ts';

const ENCODING_OF_BOM: Dict<string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/**
 * The text of a file: UTF-16 if a BOM says so, else UTF-8. The BOM is dropped and CRLF becomes LF.
 * Undefined if the bytes are not valid in that encoding.
 */
export function decodeText(bytes: Buffer): string | undefined {
  const decoder = new TextDecoder(ENCODING_OF_BOM[bytes.toString('hex', 0, 2)] ?? 'utf-8', { fatal: true });
  try {
    return decoder.decode(bytes).replaceAll('\r\n', '\n');
  } catch {
    return undefined;
  }
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** "a, b, c and 4 more". */
export function listSome(items: readonly string[], most = 8): string {
  const shown = items.slice(0, most).join(', ');
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** One word of a POSIX shell command, quoted only if it needs to be. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function withFinalNewline(text: string): string {
  return text.endsWith('\n') ? text : `${text}\n`;
}

/** Keeps the start of a long text, and says how much is missing. */
export function shorten(text: string, most: number): string {
  if (text.length <= most + 30) return text;
  const kept = text.slice(0, most).replace(/\p{Cs}$/u, '');
  return `${kept}… (${text.length - kept.length} more characters)`;
}

/** A final line feed ends the last line; it does not start another. */
export function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

/** Matches a sticky pattern at one position. */
export function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}
