export type Match = [start: number, end: number];

/** A shorter text turns up by chance, so it matches only as a whole word. */
export const SHORTEST_INSIDE_WORD = 4;
const FILTER_BITS = 18;
const BASE = 0x01000193;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/**
 * Finds any of many texts in one pass, by the Rabin-Karp method. Texts can be added between searches.
 * At each position it looks up the next 4, 8, 16… characters, for as long as some text starts with them.
 */
export class TextIndex {
  readonly #texts = new Set<string>();
  readonly #hashes = new Set<number>();
  /** By the hash of a prefix of 4, 8, 16… characters: the lengths of its texts that are less than twice as long. */
  readonly #lengths = new Map<number, number[]>();
  /** One bit for each first four characters. It rules out most positions faster than the map can. */
  readonly #filter = new Int32Array(1 << (FILTER_BITS - 5));
  /** BASE to the power of each length in use. */
  readonly #powers = new Map<number, number>();
  readonly #shortStarts = new Set<number>();

  add(text: string): void {
    if (this.#texts.has(text)) return;
    this.#texts.add(text);
    if (text.length < SHORTEST_INSIDE_WORD) {
      this.#shortStarts.add(text.charCodeAt(0));
      return;
    }
    const bit = filterBit(firstWindow(text, SHORTEST_INSIDE_WORD));
    this.#filter[bit >>> 5] = (this.#filter[bit >>> 5] ?? 0) | (1 << bit);
    let [hash, power] = [0, 1];
    for (let length = 1, prefix = SHORTEST_INSIDE_WORD; length <= text.length; length++) {
      hash = (Math.imul(hash, BASE) + text.charCodeAt(length - 1)) | 0;
      power = Math.imul(power, BASE);
      if (length < prefix) continue;
      prefix *= 2;
      const lengths = this.#lengths.get(hash) ?? [];
      if (text.length < prefix && !lengths.includes(text.length)) lengths.push(text.length);
      this.#lengths.set(hash, lengths);
      this.#powers.set(length, power);
    }
    this.#hashes.add(hash);
    this.#powers.set(text.length, power);
  }

  /** In order, with overlapping matches joined. */
  find(text: string): Match[] {
    const matches: Match[] = [];
    const filter = this.#filter;
    const hasShort = this.#shortStarts.size > 0;
    let hashes: Int32Array | undefined;
    let window = firstWindow(text, SHORTEST_INSIDE_WORD - 1);
    for (let start = 0, matchedUpTo = 0; start < text.length; start++) {
      window = roll(window, text, start + SHORTEST_INSIDE_WORD - 1);
      const bit = filterBit(window);
      let length = 0;
      if ((filter[bit >>> 5] ?? 0) & (1 << bit)) {
        hashes ??= prefixHashes(text);
        length = this.#longMatch(text, hashes, start, start < matchedUpTo);
      }
      if (length === 0 && hasShort) length = this.#shortMatch(text, start);
      if (length > 0) matchedUpTo = addMatch(matches, [start, start + length]);
    }
    return matches;
  }

  /** Inside a match the hash is trusted: comparing `aaaa…` again at each of its positions would be quadratic. */
  #longMatch(text: string, hashes: Int32Array, start: number, trustsHash: boolean): number {
    let best = 0;
    for (let prefix = SHORTEST_INSIDE_WORD; start + prefix <= text.length; prefix *= 2) {
      const lengths = this.#lengths.get(this.#hashAt(hashes, start, prefix));
      if (!lengths) break;
      for (const length of lengths) {
        if (length <= best || start + length > text.length) continue;
        if (!this.#hashes.has(this.#hashAt(hashes, start, length))) continue;
        if (trustsHash || this.#texts.has(text.slice(start, start + length))) best = length;
      }
    }
    return best;
  }

  #hashAt(hashes: Int32Array, start: number, length: number): number {
    return ((hashes[start + length] ?? 0) - Math.imul(hashes[start] ?? 0, this.#powers.get(length) ?? 0)) | 0;
  }

  #shortMatch(text: string, start: number): number {
    if (!this.#shortStarts.has(text.charCodeAt(start)) || WORD_CHARACTER.test(text.charAt(start - 1))) return 0;
    for (let end = Math.min(text.length, start + SHORTEST_INSIDE_WORD - 1); end > start; end--) {
      if (this.#texts.has(text.slice(start, end)) && !WORD_CHARACTER.test(text.charAt(end))) return end - start;
    }
    return 0;
  }
}

/** Appends a match that starts no earlier than the last, or joins the two if they overlap. Gives the new end. */
export function addMatch(matches: Match[], [start, end]: Match): number {
  const last = matches.at(-1);
  if (!last || start >= last[1]) {
    matches.push([start, end]);
    return end;
  }
  last[1] = Math.max(last[1], end);
  return last[1];
}

/** The hash of any slice follows from two of these. */
function prefixHashes(text: string): Int32Array {
  const hashes = new Int32Array(text.length + 1);
  for (let index = 0, hash = 0; index < text.length; index++) {
    hash = (Math.imul(hash, BASE) + text.charCodeAt(index)) | 0;
    hashes[index + 1] = hash;
  }
  return hashes;
}

/** Shifts a character into a number that depends on the last four alone. */
function roll(window: number, text: string, index: number): number {
  return (window << 8) ^ (index < text.length ? text.charCodeAt(index) : 0);
}

function firstWindow(text: string, length: number): number {
  let window = 0;
  for (let index = 0; index < length; index++) window = roll(window, text, index);
  return window;
}

function filterBit(window: number): number {
  return Math.imul(window, 0x9e3779b1) >>> (32 - FILTER_BITS);
}
