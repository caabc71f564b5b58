export function append<Key, T>(lists: Map<Key, T[]>, key: Key, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** The value under a key, which `find` gives the first time that it is asked for. */
export function remember<Key, T>(
  memory: Pick<Map<Key, T>, 'has' | 'get'> & { set(key: Key, value: T): unknown },
  key: Key,
  find: () => T,
): T {
  if (!memory.has(key)) memory.set(key, find());
  return memory.get(key) as T;
}

export function mapValues<Key, T, U>(map: ReadonlyMap<Key, T>, convert: (value: T, key: Key) => U): Map<Key, U> {
  return new Map(Array.from(map, ([key, value]) => [key, convert(value, key)]));
}

export function keysWhere<Key, T>(map: ReadonlyMap<Key, T>, test: (value: T, key: Key) => boolean): Key[] {
  const keys: Key[] = [];
  for (const [key, value] of map) if (test(value, key)) keys.push(key);
  return keys;
}

/** Keeps the first item for each key. */
export function uniqueBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  const first = new Map<unknown, T>();
  for (const item of items) {
    const key = keyOf(item);
    if (!first.has(key)) first.set(key, item);
  }
  return [...first.values()];
}
