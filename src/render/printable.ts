import { eastAsianWidth } from 'get-east-asian-width';

// What can move the cursor, reorder a line or hide in it. The two joiners stay: emoji and Persian need them.
const UNPRINTABLE = /(?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const PLAIN = /^[ -~]*$/;

/** Spells out all that a terminal would act on, but for tabs and line feeds. JSON stays valid. */
export function printable(text: string): string {
  if (PLAIN.test(text)) return text;
  return text.replace(UNPRINTABLE, (found) => (found === '\r' ? '\\r' : found.split('').map(spellOut).join('')));
}

function spellOut(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

export function oneLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n');
}

/** The columns that printable text without tabs takes in a terminal. */
export function widthOf(text: string): number {
  if (PLAIN.test(text)) return text.length;
  let width = 0;
  for (const character of text) {
    if (!/[\p{Mn}\p{Me}\p{Cf}]/u.test(character)) width += eastAsianWidth(character.codePointAt(0) ?? 0);
  }
  return width;
}

/** Cuts printable text to at most so many columns. */
export function clip(text: string, columns: number): string {
  if (widthOf(text) <= columns) return text;
  let kept = '';
  let room = columns - 1;
  for (const character of text) {
    room -= widthOf(character);
    if (room < 0) break;
    kept += character;
  }
  return columns > 0 ? `${kept}…` : '';
}

/** Breaks printable text into pieces of at most so many columns, after a space where there is one. */
export function wrap(text: string, columns: number): string[] {
  if (columns === Infinity) return [text];
  const pieces: string[] = [];
  let piece = '';
  let room = columns;
  for (const word of text.replaceAll('\t', '    ').split(/(?<= )/)) {
    for (const part of widthOf(word) > columns ? word : [word]) {
      const width = widthOf(part);
      if (width > room) {
        pieces.push(piece);
        [piece, room] = ['', columns];
      }
      piece += part;
      room -= width;
    }
  }
  return [...pieces, piece];
}
