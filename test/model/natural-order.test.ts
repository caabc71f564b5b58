import { expect, test } from 'vitest';
import { compareNaturally, sortNaturally } from '../../src/model/util/natural-order.ts';

test.each([
  [['web[2]', 'web[10]', 'web[100]']],
  [['web', 'web9', 'web10', 'web[1]', 'weba']],
  [['10.0.0.9', '10.0.0.10', '10.0.1.1']],
  [['module.m[2].a[10]', 'module.m[10].a[2]']],
  [['a0', 'a01', 'a1', 'a02', 'a10']],
  [['90071992547409921', '90071992547409922', '100000000000000000']],
  [['', '-', '5', 'B', 'a']],
])('%j is in natural order', (sorted) => {
  expect(sortNaturally(sorted.toReversed())).toEqual(sorted);
  expect(sorted.toReversed().sort(compareNaturally)).toEqual(sorted);
});
