import { findClose } from '../../yaml/braces.ts';
import type { Slot } from '../split.ts';

/** A noncharacter: Unicode sets it aside for a program's own use. */
const MARK = '\uFDD0';
const PLACEHOLDER = new RegExp(`${MARK}([^${MARK}]*)${MARK}`);

export const ESCAPED = Symbol('$${{');
export const UNCLOSED = Symbol('${{');
export type Piece = string | Slot | typeof ESCAPED | typeof UNCLOSED;

/**
 * A text in which each `${{ … }}` is a harmless word of the same length. So YAML reads the structure
 * alone, wherever an expression stands, and its offsets hold for the original too.
 */
export class Placeholders {
  readonly text: string;
  readonly #slots: Slot[] = [];

  constructor(original: string) {
    this.text = original.replace(/[^\n]+/g, (line, offset: number) => this.#substitute(line, offset));
  }

  #substitute(line: string, offset: number): string {
    let result = '';
    for (let open = line.indexOf('${{'); open >= 0; open = line.indexOf('${{', result.length)) {
      const isEscaped = line[open - 1] === '$';
      const close = isEscaped ? -1 : findClose(line, open + 3);
      result += line.slice(result.length, isEscaped ? open - 1 : open);
      if (close < 0) {
        result += `${MARK}${isEscaped ? '$$' : '$'}${MARK}`;
        continue;
      }
      result += `${MARK}${this.#slots.length.toString(36).padStart(close - open, '0')}${MARK}`;
      this.#slots.push({ start: offset + open + 3, end: offset + close, source: line.slice(open + 3, close) });
    }
    return result + line.slice(result.length);
  }

  /** The literal texts and the placeholders in a part of `this.text`. Undefined if it has no placeholder. */
  pieces(text: string): Piece[] | undefined {
    if (!text.includes(MARK)) return undefined;
    return text
      .split(PLACEHOLDER)
      .map((part, index): Piece => {
        if (index % 2 === 0) return part;
        return part === '$$' ? ESCAPED : (this.#slots[Number.parseInt(part, 36)] ?? UNCLOSED);
      })
      .filter((piece) => piece !== '');
  }
}
