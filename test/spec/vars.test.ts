import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fromJson, sensitive, UNKNOWN } from '../../src/model/value.ts';
import { acceptVar } from '../../src/spec/evaluate/var-value.ts';
import { resolveRootVars } from '../../src/spec/load/root-vars.ts';
import { load, thrownBy } from './support.ts';

function resolve(vars, { environment = {}, files = [], flags = [] } = {}) {
  const sources = files.map((text) => ({ name: 'vars', text }));
  return resolveRootVars(load({ vars }).root.vars, { environment, files: sources, flags });
}
const valuesOf = (vars, given) => Object.fromEntries(resolve(vars, given).values);

test('a flag beats a later file, which beats an earlier one, the environment and the default', () => {
  expect(
    valuesOf(
      { a: 'default', 'b-b': '', c: '', d: '', e: '' },
      {
        environment: { SHELLFORM_VAR_b_b: 'env', SHELLFORM_VAR_c: 'env' },
        files: ['c: first\nd: first', '{"d": "second", "e": "second"}'],
        flags: ['e=a=b'],
      },
    ),
  ).toEqual({ a: 'default', 'b-b': 'env', c: 'first', d: 'second', e: 'a=b' });
});

test.each([
  [{}, '3', '3'],
  ['text', '1.10', '1.10'],
  [null, 'true', 'true'],
  [1, '3', 3n],
  [false, 'true', true],
  [['a'], '[b, 2]', ['b', 2n]],
  [{ type: 'number' }, '1.50', 1.5],
  [{ type: 'number' }, '12345678901234567890', 12345678901234567890n],
  [{ type: 'boolean' }, 'Yes', true],
  [{ type: 'string', default: 1 }, '007', '007'],
  [{ type: 'map' }, '{"a": [1]}', fromJson({ a: [1] })],
  [{ enum: [1, 2] }, '2', 2n],
  [{ sensitive: true }, 'hunter2', sensitive('hunter2')],
])('a var declared as %j reads %j', (x, text, value) => {
  expect(valuesOf({ x }, { flags: [`x=${text}`] }).x).toStrictEqual(value);
});

test('a missing var is left to the caller, and an optional one is null', () => {
  const { values, missing } = resolve({ needed: { description: 'The region.' }, optional: null });
  expect([...values]).toEqual([['optional', null]]);
  expect(missing).toMatchObject([
    { message: 'The var "needed" needs a value: The region.', hint: expect.stringContaining('--var needed=') },
  ]);
});

test('every bad value is reported', () => {
  const vars = { size: { type: 'number' }, tier: { enum: ['small', 'large'] }, zones: ['a'] };
  const errors = thrownBy(() =>
    resolve(vars, { files: ['size: big'], flags: ['tier=larg', 'zones=[a', 'sise=1', 'hunter2'] }),
  );
  expect(errors).toMatchObject([
    { message: '--var: The spec has no var named "sise".', hint: 'Did you mean "size"?' },
    { message: '--var: It takes name=value.' },
    { message: 'The var "size" must be of type number, not "big".', at: 'vars:1:1' },
    { message: '--var: The var "tier" must be one of small, large, not "larg".', hint: 'Did you mean "large"?' },
    { message: expect.stringContaining('"zones" is read as YAML') },
  ]);
});

test('an undeclared name in a file is a warning that shows no value', () => {
  expect(resolve({ size: 1 }, { files: ['size=2\nTOKEN=hunter2'] }).warnings).toEqual([
    { message: 'vars:2: The spec has no var named "TOKEN".', hint: 'Choose from: size.' },
  ]);
});

test.each([
  'pin: hunter2',
  '{"pin": 1, "word": "hunter2", "size": "big"}',
  'pin: *hunter2',
  'pin: !hunter2',
  'pin: "hunter2',
  'pin="hunter2',
  'pin: hunter2\npin: hunter2',
])('an error in %j shows no sensitive value', (text) => {
  const vars = { pin: { sensitive: true, type: 'number' }, word: { sensitive: true }, size: { type: 'number' } };
  const errors = thrownBy(() => resolve(vars, { files: [text] }));
  expect(errors).toEqual([{ message: expect.stringMatching(/^vars:\d: /), hint: expect.any(String) }]);
  expect(JSON.stringify(errors)).not.toContain('hunter2');
});

test('numbers in a JSON file are numbers however they are spelled', () => {
  expect(valuesOf({ a: 1, b: {} }, { files: ['{"a": 3.0, "b": [1e3, 0.50]}'] })).toEqual({ a: 3n, b: [1000n, 0.5] });
});

test('an empty var file, as a failed export leaves, gets a warning', () => {
  expect(resolve({ a: 1 }, { files: [''] }).warnings).toEqual([{ message: 'The var file vars sets nothing.' }]);
});

test.each([
  ['# note\ra=1\r', /carriage return/],
  ['```yaml\na: 1\n```\n', /code fence/],
  ['a:\u00A01\nb: 2\n', /no-break space/],
  ['// note\n{"a": 1}\n', /comment/],
])('the var file %j is refused by its cause', (text, message) => {
  expect(thrownBy(() => resolve({ a: 1 }, { files: [text] }))).toMatchObject([
    { message: expect.stringMatching(message), at: expect.stringMatching(/^vars:1:/) },
  ]);
});

describe('dotenv', () => {
  test.each([
    ['x=a b  ', 'a b'],
    ['# note\n\nexport x = a # note', 'a'],
    ['x=a#b', 'a#b'],
    ['x=', ''],
    ['x=a: b', 'a: b'],
    ["x='a\\n # $b' # note", 'a\\n # $b'],
    ['x="one\ntwo\\n\\"three\\""', 'one\ntwo\n"three"'],
  ])('%j gives %j', (text, x) => {
    expect(valuesOf({ x: {} }, { files: [text] })).toEqual({ x });
  });

  test('any text survives double quotes', () => {
    const declared = load({ vars: { x: {} } }).root.vars;
    const check = fc.property(fc.string({ unit: fc.constantFrom(...'an"\'\\#$= \n') }), (x) => {
      const files = [{ name: 'vars', text: `x="${x.replace(/["\\]/g, '\\$&')}"\n` }];
      expect(resolveRootVars(declared, { environment: {}, files, flags: [] }).values.get('x')).toBe(x);
    });
    fc.assert(check, { seed: 1 });
  });

  test('a line that cannot be read is an error', () => {
    expect(thrownBy(() => resolve({ x: {} }, { files: ['x=1\nstray\n'] }))).toMatchObject([{ at: 'vars:2:1' }]);
  });
});

describe('a module var', () => {
  const accept = (x, given) => {
    const declaration = load({ vars: { x } }).root.vars.get('x');
    return acceptVar(declaration, given, declaration.location);
  };

  test('takes its default when given nothing or null', () => {
    expect([accept(2, undefined), accept(2, null), accept(null, undefined)]).toEqual([2n, 2n, null]);
    expect(() => accept({}, null)).toThrow('needs a value');
  });

  test('lets unknowns through, and keeps sensitive marks', () => {
    expect(accept({ type: 'number', enum: [1] }, UNKNOWN)).toBe(UNKNOWN);
    expect(accept({ type: 'list' }, [UNKNOWN, sensitive('a')])).toStrictEqual([UNKNOWN, sensitive('a')]);
    expect(accept({ type: 'number' }, sensitive('3'))).toStrictEqual(sensitive(3n));
    expect(() => accept({ enum: ['a'] }, sensitive('hunter2'))).toThrow(/^The var "x" must be one of a\.$/);
  });
});
