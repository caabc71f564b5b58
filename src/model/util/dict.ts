/**
 * A JSON object whose keys come from users. Names such as `constructor` and `__proto__` are legal,
 * so read one with `own` and build one with `Object.fromEntries` or a spread, never by assignment.
 */
export type Dict<T> = Readonly<Record<string, T>>;

export function own<T>(dict: Dict<T>, key: string): T | undefined {
  return Object.hasOwn(dict, key) ? dict[key] : undefined;
}

export function mapDict<T, U>(dict: Dict<T>, convert: (value: T, key: string) => U): Dict<U> {
  return Object.fromEntries(Object.entries(dict).map(([key, value]) => [key, convert(value, key)]));
}

export function filterDict<T>(dict: Dict<T>, keep: (value: T, key: string) => boolean): Dict<T> {
  return Object.fromEntries(Object.entries(dict).filter(([key, value]) => keep(value, key)));
}

/** The keys of either, sorted. */
export function keysOfBoth(left: Dict<unknown>, right: Dict<unknown>): string[] {
  return [...new Set([...Object.keys(left), ...Object.keys(right)])].sort();
}

/** Code-unit order, which unlike `localeCompare` is the same on every machine. */
export function compareText(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}
