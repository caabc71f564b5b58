import { expect, test } from 'vitest';
import { pauseAfter } from '../../src/decide/guards/reconcile.ts';

test.each([
  [0, 0.3, 1000],
  [1, 0, 1500],
  [1, 1, 2000],
  [3, 1, 8000],
  [5000, 1, 16_000],
])('after %i failures, with a chance of %d, the pause is %i', (failures, chance, pause) => {
  expect(pauseAfter(failures, 1000, chance)).toBe(pause);
});
