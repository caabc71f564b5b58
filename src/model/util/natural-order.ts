import { compareText } from './dict.ts';

const NUMBER = /\d+/g;

/** The order for people, in which `web[2]` comes before `web[10]`. Numbers aside, it is that of `compareText`. */
export function compareNaturally(left: string, right: string): number {
  return compareText(sortKey(left), sortKey(right)) || compareText(left, right);
}

export function sortNaturally(texts: Iterable<string>): string[] {
  return sortNaturallyBy(texts, (text) => text);
}

export function sortNaturallyBy<T>(items: Iterable<T>, textOf: (item: T) => string): T[] {
  return Array.from(items, (item) => ({ item, key: sortKey(textOf(item)) }))
    .sort((left, right) => compareText(left.key, right.key) || compareText(textOf(left.item), textOf(right.item)))
    .map(({ item }) => item);
}

/** Puts its length before each number, so that a longer one sorts later. */
function sortKey(text: string): string {
  return text.replace(NUMBER, (digits) => {
    const number = digits.replace(/^0+/, '');
    return `0${String.fromCharCode(number.length)}${number}`;
  });
}
