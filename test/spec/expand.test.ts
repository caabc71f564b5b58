import { expect, test } from 'vitest';
import { fromJson, sensitive, UNKNOWN } from '../../src/model/value.ts';
import { expand, withEach } from '../../src/spec/evaluate/expand.ts';
import { evaluateTerm } from '../../src/spec/evaluate/terms.ts';
import { parseFormula } from '../../src/spec/load/parser.ts';
import { load, needsOf, scopeOf, thrownBy } from './support.ts';

function instancesOf(fields, x) {
  const { root } = load({ vars: { x: null }, resources: { a: { create: 'true', ...fields } } });
  return expand(root.resources.get('a'), scopeOf({ vars: { x } }));
}
const over = (x, fields = {}) => instancesOf({ for_each: '${{ vars.x }}', ...fields }, x);
const pairs = (instances) => instances.map(({ key, each }) => [key, each.get('value')]);
const keys = (instances) => instances.map(({ key }) => key);

test('without for_each there is one instance, unless it is disabled', () => {
  expect(instancesOf({})).toEqual([{ key: undefined, each: undefined }]);
  expect(instancesOf({ enabled: 'no' })).toEqual([]);
  expect(instancesOf({ enabled: '${{ vars.x }}' }, UNKNOWN)).toBe(UNKNOWN);
});

test('instances are keyed by name, never by position, and sorted', () => {
  expect(pairs(over(['b', 10n, true]))).toEqual([
    ['10', 10n],
    ['b', 'b'],
    ['true', true],
  ]);
  expect(
    pairs(
      over(
        new Map([
          ['constructor', 1n],
          ['__proto__', 2n],
        ]),
      ),
    ),
  ).toEqual([
    ['__proto__', 2n],
    ['constructor', 1n],
  ]);
  expect(keys(over(fromJson([{ key: 'z' }, { key: 'y' }])))).toEqual(['y', 'z']);
  expect(keys(over(fromJson([{ name: 'n', key: 'k' }]), { key_by: 'name' }))).toEqual(['n']);
});

test('unknown values expand, and unknown keys defer', () => {
  expect(pairs(over(new Map([['a', UNKNOWN]])))).toEqual([['a', UNKNOWN]]);
  expect(
    keys(
      over([
        new Map([
          ['key', 'a'],
          ['rest', UNKNOWN],
        ]),
      ]),
    ),
  ).toEqual(['a']);
  for (const value of [UNKNOWN, sensitive(UNKNOWN), ['a', UNKNOWN], [new Map([['key', UNKNOWN]])]])
    expect(over(value)).toBe(UNKNOWN);
});

test('enabled filters instances by each', () => {
  const filter = { enabled: '${{ each.value }}' };
  expect(keys(over(fromJson({ a: true, b: false }), filter))).toEqual(['a']);
  expect(
    over(
      new Map([
        ['a', true],
        ['b', UNKNOWN],
      ]),
      filter,
    ),
  ).toBe(UNKNOWN);
});

test('the for_each of a disabled block is not evaluated', () => {
  expect(over(null, { enabled: '${{ vars.x != null }}' })).toEqual([]);
});

test('a sensitive map gives public keys and sensitive values', () => {
  expect(pairs(over(sensitive(fromJson({ a: 'hunter2' }))))).toStrictEqual([['a', sensitive('hunter2')]]);
});

test.each([
  ['null', null, /must be a map or a list, but it is null/],
  ['text', 'a,b', /must be a map or a list/],
  ['a repeated key', [1n, '1'], /repeats the key "1"/],
  ['a nested list', [['a']], /to serve as a key/],
  ['a map with no key', fromJson([{ name: 'a' }]), /has no "key"/],
  ['a sensitive list', sensitive(['hunter2']), /is sensitive/],
  ['a sensitive item', [sensitive('hunter2')], /is sensitive/],
  ['a sensitive key field', [new Map([['key', sensitive('hunter2')]])], /is sensitive/],
  ['too many entries', Array.from({ length: 100_001 }, (_, index) => `${index}`), /more than 100000 instances/],
])('for_each refuses %s', (_, value, message) => {
  const errors = thrownBy(() => over(value));
  expect(errors).toMatchObject([{ message: expect.stringMatching(message), source: '${{ vars.x }}' }]);
  expect(JSON.stringify(errors)).not.toContain('hunter2');
});

test('a formula is bare or text, and is checked against the module', () => {
  const { root } = load({ vars: { 'my-size': 1 } });
  const scope = scopeOf({ vars: { 'my-size': 2n } });
  expect(evaluateTerm(parseFormula('vars.my-size + 1', root).term, scope)).toBe(3n);
  expect(evaluateTerm(parseFormula('n=${{ vars.my-size }}', root).term, scope)).toBe('n=2');
  expect(needsOf(parseFormula('vars', root))).toEqual(['var my-size']);
  expect(() => parseFormula('resources.web.id', root)).toThrow('no resource named "web"');
});

test('withEach adds each and keeps the other names', () => {
  const scope = withEach(scopeOf({ vars: { a: 1n } }), over(['k'])[0]);
  expect([scope.lookup('each', 'key'), scope.lookup('vars', 'a'), scope.names('each')]).toEqual([
    'k',
    1n,
    ['key', 'value'],
  ]);
});
