import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { mapConcurrently } from '../../src/engine/walk/concurrently.ts';

test('keeps the order and the limit, and an item that waits holds up no other', async () => {
  const begun = [];
  let [running, most] = [0, 0];
  const results = await mapConcurrently([0, 1, 2, 3, 4, 5], 2, async (item) => {
    begun.push(item);
    most = Math.max(most, ++running);
    do await nextTurn();
    while (item === 0 && begun.length < 6);
    running--;
    return item * 10;
  });
  expect({ results, begun, most }).toEqual({ results: [0, 10, 20, 30, 40, 50], begun: [0, 1, 2, 3, 4, 5], most: 2 });
});
