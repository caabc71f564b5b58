// JavaScript's own searches can take the text's length times the part's. These stay linear for a long part.

/** Up to these lengths of the part, V8 is as good. */
const LONGEST_NATIVE = { forwards: 250, backwards: 8 };

export function indexOf(text: string, part: string, from = 0): number {
  if (part.length <= LONGEST_NATIVE.forwards) return text.indexOf(part, from);
  return positionsOf(text, part, from).next().value ?? -1;
}

export function lastIndexOf(text: string, part: string, from = text.length): number {
  if (part.length <= LONGEST_NATIVE.backwards) return text.lastIndexOf(part, from);
  let last = -1;
  for (const position of positionsOf(text.slice(0, from + part.length), part, 0)) last = position;
  return last;
}

/** The first `most` pieces. */
export function splitAt(text: string, separator: string, most: number): string[] {
  if (separator.length <= LONGEST_NATIVE.forwards) return text.split(separator, most);
  const pieces: string[] = [];
  let start = 0;
  for (let end = indexOf(text, separator); end >= 0; end = indexOf(text, separator, start)) {
    pieces.push(text.slice(start, end));
    start = end + separator.length;
  }
  return [...pieces, text.slice(start)].slice(0, most);
}

/** The Knuth-Morris-Pratt search. */
function* positionsOf(text: string, part: string, from: number): Generator<number, undefined> {
  if (part.length > text.length - from) return;
  /** For each length of a partial match, the length of its longest end that starts the part again. */
  const fallback = new Int32Array(part.length + 1);
  const extend = (matched: number, code: number): number => {
    let length = matched;
    while (length > 0 && part.charCodeAt(length) !== code) length = fallback[length] ?? 0;
    return part.charCodeAt(length) === code ? length + 1 : 0;
  };
  for (let index = 1; index < part.length; index++) {
    fallback[index + 1] = extend(fallback[index] ?? 0, part.charCodeAt(index));
  }
  for (let index = from, matched = 0; index < text.length; index++) {
    matched = extend(matched, text.charCodeAt(index));
    if (matched === part.length) yield index + 1 - matched;
  }
}
