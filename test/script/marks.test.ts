import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markOf, splitMarks } from '../../src/script/result/marks.ts';

const mark = (words) => `${markOf('token')}${words}\n`;

test('finds marks, and passes on every other byte, wherever the stream is cut', () => {
  const log = fc.string({ unit: fc.constantFrom('\x01', '\x01tok', '\x01token2 ', 'é', '\n', 'a') });
  fc.assert(
    fc.property(log, log, fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 }), (before, between, sizes) => {
      const stream = Buffer.from(before + mark('started') + between + mark('ended 0'));
      const seen = [];
      const split = splitMarks(
        'token',
        (bytes) => seen.push(Buffer.from(bytes)),
        (words) => seen.push(Buffer.from(`<${words}>`)),
      );
      for (let start = 0, n = 0; start < stream.length; start += sizes[n++ % sizes.length]) {
        split(stream.subarray(start, start + sizes[n % sizes.length]));
      }
      expect(Buffer.concat(seen).toString()).toBe(`${before}<started>${between}<ended,0>`);
    }),
    { seed: 1, numRuns: 500 },
  );
});
