import { WRAPPED_BASE64, withoutColors } from './escapes.ts';
import type { SecretRegistry } from './registry.ts';

/** A line longer than this comes out in pieces. */
export const LONGEST_PIECE = 64 * 1024;
/** Room for a colour code that has only half arrived. */
const COLOR_MARGIN = 64;
/** Room for a row of base64 and what stands around it. */
const ROW_MARGIN = 80;

/**
 * Masks a log that arrives in arbitrary chunks, holding back the unfinished line. Colours go first,
 * since one may sit in the middle of a secret.
 */
export class MaskedStream {
  readonly #secrets: SecretRegistry;
  /** The end of the piece of this line that has already come out. */
  #before = '';
  #held = '';

  constructor(secrets: SecretRegistry) {
    this.#secrets = secrets;
  }

  write(chunk: string): string {
    const afterBreak = Math.max(chunk.lastIndexOf('\n'), chunk.lastIndexOf('\r')) + 1;
    this.#held += chunk.slice(0, afterBreak);
    const lines = afterBreak > 0 && !this.#endsInBase64Row() ? this.end() : '';
    this.#held += chunk.slice(afterBreak);
    return lines + this.#pieceOfLongLine();
  }

  end(): string {
    const text = this.#before + withoutColors(this.#held);
    const masked = this.#secrets.maskPart(text, this.#before.length, text.length);
    this.#before = '';
    this.#held = '';
    return masked;
  }

  /** A secret may go on in the next row, so this one waits for it. */
  #endsInBase64Row(): boolean {
    const end = this.#held.slice(-ROW_MARGIN);
    const last = [...end.matchAll(WRAPPED_BASE64.pattern)].at(-1);
    return last !== undefined && last.index + last[0].length === end.length && this.#secrets.reach > 0;
  }

  #pieceOfLongLine(): string {
    if (this.#held.length < LONGEST_PIECE) return '';
    const margin = this.#secrets.reach + COLOR_MARGIN;
    if (this.#held.length < LONGEST_PIECE + 2 * margin) return '';
    const text = this.#before + withoutColors(this.#held);
    const from = this.#before.length;
    let to = text.length - margin;
    if ((text.codePointAt(to - 1) ?? 0) > 0xffff) to--;
    // Rows of base64 that were held back come out whole.
    const afterRow = text.lastIndexOf('\n', to - 1) + 1;
    to = Math.max(from, afterRow > from ? afterRow : to);
    this.#before = text.slice(Math.max(0, to - margin), to);
    this.#held = text.slice(to);
    return this.#secrets.maskPart(text, from, to);
  }
}
