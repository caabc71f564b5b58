import { expect, test } from 'vitest';
import { delayAfter, isRetried } from '../../src/decide/retry.ts';

const exit = (code) => ({ kind: 'exit', code });

test.each([
  ['an exit with 1', { ending: exit(1) }, undefined, true],
  ['a listed exit', { ending: exit(75) }, [75], true],
  ['an exit that is not listed', { ending: exit(1) }, [75], false],
  ['an exit with 0 and a wrong result', { ending: exit(0) }, undefined, false],
  ['a timeout', { ending: { kind: 'timeout' } }, undefined, true],
  ['a timeout, where exits are listed', { ending: { kind: 'timeout' } }, [75], false],
  ['a kill by shellform', { ending: { kind: 'killed' } }, undefined, false],
  ['a lost connection', { ending: { kind: 'lost' } }, undefined, false],
  ['a lost connection, if it is safe to repeat', { ending: { kind: 'lost' }, isRepeatable: true }, undefined, true],
  ['a result that cannot be read yet', { ending: exit(1), isUnreadable: true }, undefined, false],
])('whether to retry after %s', (_, attempt, codes, expected) => {
  const retry = { attempts: 3, delay_ms: 1, on_exit: codes };
  expect(isRetried({ isUnreadable: false, isRepeatable: false, ...attempt }, retry)).toBe(expected);
});

test('the delay doubles up to a minute, and a longer one is kept', () => {
  expect([1, 2, 3, 100].map((count) => delayAfter(count, { attempts: 200, delay_ms: 1000 }))).toEqual([
    1000, 2000, 4000, 60_000,
  ]);
  expect(delayAfter(5, { attempts: 9, delay_ms: 90_000 })).toBe(90_000);
});
