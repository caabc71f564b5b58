import { distance } from 'fastest-levenshtein';

/** The candidate that a mistyped word most likely meant. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    const apart = slips(word.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && apart < Math.max(word.length, candidate.length)) {
      [best, bestDistance] = [candidate, apart];
    }
  }
  return best;
}

/** Two swapped letters are likelier than two wrong ones. */
function slips(typed: string, meant: string): number {
  const edits = distance(typed, meant);
  return edits === 2 && [...typed].sort().join('') === [...meant].sort().join('') ? 1.5 : edits;
}

export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const match = closest(word, candidates);
  return match === undefined ? undefined : `Did you mean "${match}"?`;
}
