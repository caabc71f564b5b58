/** How many changes of one kind an apply has under way. Each holds some KiB while it waits for a slot. */
export const CHANGES_AT_ONCE = 1000;

/** Maps in order, with at most `limit` under way. Unlike with p-limit, an item takes no memory until it begins. */
export function mapConcurrently<T, U>(
  items: readonly T[],
  limit: number,
  visit: (item: T) => Promise<U>,
): Promise<U[]> {
  if (items.length <= limit) return Promise.all(items.map(visit));
  const results = new Array<U>(items.length);
  const waiting = items.entries();
  const work = async (): Promise<void> => {
    for (const [index, item] of waiting) results[index] = await visit(item);
  };
  return Promise.all(Array.from({ length: limit }, work)).then(() => results);
}
