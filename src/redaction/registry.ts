import {
  BACKSLASH,
  type Escaping,
  HTML,
  locateMatches,
  PERCENT,
  QUOTES,
  unescapeAll,
  WRAPPED_BASE64,
} from './escapes.ts';
import { maskedSpellings, wholeSpellings } from './spellings.ts';
import { addMatch, type Match, SHORTEST_INSIDE_WORD, TextIndex } from './text-index.ts';

export const MASK = '(sensitive)';

/** Two layers cover a URL inside JSON, or JSON under `set -x`. */
const ESCAPE_LAYERS = 2;
/** How many characters two layers of escapes can make of one. */
const GROWTH = 32;

/** Characters that no usual escaping changes. */
const NEVER_ESCAPED = /[\w.-]+/g;
/** A letter or a digit in hex, from a program that escapes every byte. */
const ESCAPED_LETTER = /(?:%|\\x|\\u00)(?:3\d|[46][1-9a-f]|[57][\da])/i;

/** The secrets of one run, and the masking of text. It only grows, so each run needs its own. */
export class SecretRegistry {
  readonly #secrets = new Set<string>();
  /** Indexed when there is first something to mask. */
  #unindexed: string[] = [];
  #finder: Finder | undefined;

  add(secret: string): void {
    if (this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    this.#unindexed.push(secret);
  }

  /** How far from a position the text can decide whether it is masked. 0 if there is nothing to mask. */
  get reach(): number {
    for (const spelling of this.#unindexed.flatMap(maskedSpellings)) {
      this.#finder ??= new Finder();
      this.#finder.add(spelling);
    }
    this.#unindexed = [];
    return (this.#finder?.longest ?? 0) * GROWTH;
  }

  mask(text: string): string {
    return this.maskPart(text, 0, text.length);
  }

  /** Masks a slice in the light of what surrounds it. A secret's mask belongs to the slice in which it starts. */
  maskPart(text: string, from: number, to: number): string {
    const { reach } = this;
    if (!this.#finder) return text.slice(from, to);
    const offset = Math.max(0, from - reach);
    const searched = text.slice(offset, to + reach);
    let masked = '';
    let position = from;
    for (const [start, end] of this.#finder.find(searched).flatMap((match) => splitAtLineBreaks(match, searched))) {
      if (start + offset >= to) break;
      if (start + offset >= from) masked += text.slice(position, start + offset) + MASK;
      position = Math.max(position, end + offset);
    }
    return masked + text.slice(position, to);
  }
}

/**
 * Tells whether a text of at most `longestText` characters holds one of the secrets whole, in any spelling.
 * Secrets so short that they turn up by chance do not count.
 */
export function repeatsAnyOf(secrets: readonly string[], longestText: number): (text: string) => boolean {
  const fits = (text: string): boolean => text.length >= SHORTEST_INSIDE_WORD && text.length <= longestText;
  const candidates = [...new Set(secrets)].filter((secret) => fits(secret) || fits(secret.trim()));
  if (candidates.length === 0) return () => false;
  const finder = new Finder();
  for (const spelling of candidates.flatMap(wholeSpellings).filter(fits)) finder.add(spelling);
  return (text) => finder.find(text).length > 0;
}

/** Finds texts as they are, and behind escapes. The number of passes over a text has a fixed limit. */
class Finder {
  longest = 0;
  readonly #index = new TextIndex();
  readonly #escapings = new Set<Escaping>([PERCENT, BACKSLASH, HTML, WRAPPED_BASE64]);
  /**
   * A word of each text, such as `word` of `pä$$word`, which shows however the rest is escaped.
   * Undoing escapes is slow, so it is skipped where none of these shows. Undefined once a text has no such word.
   */
  #clues: TextIndex | undefined = new TextIndex();

  add(text: string): void {
    this.#index.add(text);
    this.longest = Math.max(this.longest, text.length);
    if (/['"]/.test(text)) this.#escapings.add(QUOTES);
    const clue = (text.match(NEVER_ESCAPED) ?? []).reduce(
      (best, word) => (word.length > best.length ? word : best),
      '',
    );
    if (clue === text) return;
    if (clue.length < SHORTEST_INSIDE_WORD) this.#clues = undefined;
    this.#clues?.add(clue.slice(0, 16));
  }

  /** In order, with overlapping matches joined. */
  find(text: string, layers = ESCAPE_LAYERS): Match[] {
    let matches = this.#index.find(text);
    if (layers === 0) return matches;
    for (const escaping of this.#mayHide(text) ? this.#escapings : [WRAPPED_BASE64]) {
      const unescaped = unescapeAll(text, escaping);
      const hidden = unescaped.length === text.length ? [] : this.find(unescaped, layers - 1);
      if (hidden.length > 0) matches = joinMatches([...matches, ...locateMatches(hidden, text, escaping)]);
    }
    return matches;
  }

  #mayHide(text: string): boolean {
    if (!/[%\\&'"]/.test(text)) return false;
    return !this.#clues || ESCAPED_LETTER.test(text) || this.#clues.find(text).length > 0;
  }
}

function joinMatches(matches: Match[]): Match[] {
  const joined: Match[] = [];
  for (const match of matches.sort((left, right) => left[0] - right[0])) addMatch(joined, match);
  return joined;
}

/** Wrapped base64 gets a mask on each row, so that a text keeps its lines. */
function splitAtLineBreaks([start, end]: Match, text: string): Match[] {
  const found = text.slice(start, end);
  if (!found.includes('\n')) return [[start, end]];
  return Array.from(found.matchAll(/[^\r\n]+/g), (row) => [start + row.index, start + row.index + row[0].length]);
}
