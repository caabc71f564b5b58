import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/model/util/json.ts';

test('long integers keep every digit, and digits in text stay text', () => {
  const text = '{"a":[12345678901234567890,-9007199254740993,0.12345678901234568],"b":"\\\\\\" 12345678901234567890"}';
  expect(parseJson(text).a).toEqual([12345678901234567890n, -9007199254740993n, 0.12345678901234568]);
  expect(stringifyJson(parseJson(text))).toBe(text);
});

test('keys are sorted, and __proto__ is a key like any other', () => {
  expect(stringifyJson(parseJson('{"b":1,"__proto__":{"x":10000000000000000001}}'))).toBe(
    '{"__proto__":{"x":10000000000000000001},"b":1}',
  );
});

test('any JSON survives being written and read beside a long integer', () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.constantFrom(0, 2), (json, indent) => {
      const text = stringifyJson([json, 10n ** 20n], indent);
      expect(JSON.parse(text)[0]).toEqual(JSON.parse(JSON.stringify(json)));
      expect(stringifyJson(parseJson(text), indent)).toBe(text);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
