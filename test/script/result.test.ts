import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/model/limits.ts';
import { stringifyJson } from '../../src/model/util/json.ts';
import { NOTHING_WRITTEN, parseResult } from '../../src/script/result/parse.ts';

const parse = (text, capture = undefined, failed = false) =>
  parseResult({ descriptor: Buffer.from(text), stdout: Buffer.from('') }, capture, failed);
const parseStdout = (text, descriptor = '', failed = false) =>
  parseResult({ descriptor: Buffer.from(descriptor), stdout: Buffer.from(text) }, 'stdout', failed);
const nested = (depth) => `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`;

describe('a result', () => {
  test.each([
    ['{"a": 1, "b": [true, null]}\n', { a: 1, b: [true, null] }],
    ['\n  {"a": 1, "b": {"x": 1}}\r\n{"b": {"y": 2}}{"c": "}"}', { a: 1, b: { y: 2 }, c: '}' }],
    ['{"id": 123456789012345678901234567890}', { id: 123456789012345678901234567890n }],
    ['a=1\n\nb.c-d=x=y<<z\nempty=\na=007', { a: '007', 'b.c-d': 'x=y<<z', empty: '' }],
    ['pem<<END\none\n\nb=2\nEND \nEND\nnone<<END\nEND\nc=3', { pem: 'one\n\nb=2\nEND ', none: '', c: '3' }],
    ['a<<END\nnever closed', {}],
    ['https://example.com/?a=1', {}],
    ['[1, 2]', {}],
  ])('%j has its outputs', (text, outputs) => {
    expect(parse(text)).toEqual({ result: { text: text.replace(/\n$/, ''), outputs }, answered: true });
  });

  test.each([
    ['a=1\nnot an assignment', 2, { a: '1' }],
    ['Making it\na=1', 1, { a: '1' }],
    ['a=1\n\npem<<END\nb=2', 3, { a: '1' }],
    ['a=1\n-----BEGIN KEY-----\nYWJjZA==\n-----END KEY-----\nb=2', 2, { a: '1', b: '2' }],
  ])('%j has a stray line, and outputs only if its script failed', (text, strayLine, outputs) => {
    expect(parse(text)).toEqual({ result: { text, outputs: {} }, answered: true, strayLine });
    expect(parse(text, undefined, true)).toEqual({ result: { text, outputs }, answered: true, partial: true });
  });

  test.each([
    ['a=1\nb=caf\xe9\nc=3', { a: '1', c: '3' }],
    ['{"a": 1, "b": ["caf\xe9"]}', { a: 1 }],
    [`a=1\nb=${'x'.repeat(LIMITS.resultBytes)}`, { a: '1' }],
    [`{"a": 1}{"b": "${'x'.repeat(LIMITS.resultBytes)}"}`, { a: 1 }],
    [`{"b": 1}${nested(LIMITS.nesting + 1)}`, { b: 1 }],
  ])('that is flawed keeps what was complete (%#)', (text, outputs) => {
    const { result, flaw } = parse(Buffer.from(text, 'latin1'));
    expect([result.outputs, typeof flaw]).toEqual([outputs, 'string']);
  });

  test.each(['', '\n\n'])('%j is no result', (text) => expect(parse(text)).toBe(NOTHING_WRITTEN));

  test.each(['{"__proto__": "x", "constructor": "y"}', '__proto__=x\nconstructor=y'])('%j keeps its keys', (text) => {
    expect(stringifyJson(parse(text).result.outputs)).toBe('{"__proto__":"x","constructor":"y"}');
  });

  test.each([
    ['{"token": hunter2}', 'is not valid JSON (line 1)'],
    ['{"a": 1}\n{"token": "hunter2', 'is not valid JSON (line 2)', { a: 1 }],
    ['{"a": 1}\n\ntoken=hunter2', 'is not valid JSON (line 3)', { a: 1 }],
    [nested(LIMITS.nesting + 1), 'is nested more than 100 levels deep'],
  ])('%.30s is flawed, and kept as text', (text, flaw, outputs = {}) => {
    expect(parse(text)).toEqual({ result: { text, outputs }, answered: true, flaw });
  });

  test('may be nested up to the limit', () => expect(parse(nested(LIMITS.nesting)).flaw).toBeUndefined());

  test('must be UTF-8', () => expect(parse([0x61, 0x3d, 0xff]).flaw).toMatch(/not UTF-8/));

  test('is not parsed with capture: text', () => {
    expect(parse('{broken\n', 'text')).toEqual({ result: { text: '{broken', outputs: {} }, answered: true });
  });
});

describe('captured standard output', () => {
  test.each([
    ['{"a": "1"}\n{"b": "2"}\n', { b: '2' }],
    ['a " quote and { a brace\n{\n  "b": "\\"{\\\\"\n}  \n', { b: '"{\\' }],
    ['done: {}', {}],
  ])('%j ends in an object', (text, outputs) => {
    expect(parseStdout(text)).toMatchObject({ result: { outputs }, answered: true });
  });

  test.each(['{"a": "1"}\ndone', 'null', '[{"a": "1"}]', '{not json}'])('%j does not', (text) => {
    expect(parseStdout(text)).toEqual({ result: { text, outputs: {} }, answered: false });
  });

  test.each([
    ['making\n{\n  "a": "1"\n}\nError: {timeout', ''],
    ['log', '{"a": "1"}\n{"b": '],
  ])('of a failed script keeps the last whole object of %j and %j, though not as an answer', (text, descriptor) => {
    const written = parseStdout(text, descriptor, true);
    expect(written).toEqual({ result: { text, outputs: { a: '1' } }, answered: false, partial: true });
  });

  test('yields to an object on descriptor 3', () => {
    expect(parseStdout('{"a": "1"}', '{"a": "2"}').result).toEqual({ text: '{"a": "1"}', outputs: { a: '2' } });
  });

  test('may not be nested too deeply', () => expect(parseStdout(nested(101)).flaw).toMatch(/nested/));
});

// Each would take hours if the work grew with the square of the length.
test.each(['{', '}', '\\', '"', '\n', ' ', '{}', 'a', 'a=\n', 'a<<b\n'])('copes with %j a million times', (unit) => {
  const run = unit.repeat(1_000_000);
  for (const text of [`${run}x`, `{"${run}"}`, `x${run}}`]) {
    expect([parse(text).result.text.length, parseStdout(text).result.text.length]).toEqual([text.length, text.length]);
  }
});

describe('for any input', () => {
  const holds = (property) => fc.assert(property, { seed: 1, numRuns: 500 });
  const noise = fc.string({ unit: fc.constantFrom(...'{}[]"\\:,=<\n a1é🙂') });
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(noise, tie('value'), { maxKeys: 4 }),
    value: fc.oneof(
      { maxDepth: 3 },
      noise,
      fc.integer(),
      fc.bigInt({ min: 2n ** 53n, max: 2n ** 99n }),
      fc.array(tie('value'), { maxLength: 3 }),
      tie('object'),
    ),
  }));

  test('objects merge, the later winning', () => {
    holds(
      fc.property(
        fc.array(object, { minLength: 1 }),
        fc.constantFrom('', '\n', ' \r\n'),
        fc.nat(2),
        (objects, gap, indent) => {
          const { result } = parse(objects.map((each) => stringifyJson(each, indent)).join(gap));
          expect(stringifyJson(result.outputs)).toBe(
            stringifyJson(Object.fromEntries(objects.flatMap(Object.entries))),
          );
        },
      ),
    );
  });

  test('an object cut short is a flaw', () => {
    holds(
      fc.property(object, fc.nat(), (whole, cut) => {
        const text = stringifyJson(whole, 1);
        expect(parse(text.slice(0, 1 + (cut % (text.length - 1)))).flaw).toMatch(/^is not valid JSON \(line 1\)$/);
      }),
    );
  });

  test('assignments give their values back', () => {
    holds(
      fc.property(fc.dictionary(fc.stringMatching(/^[a-z_][\w.-]*$/), noise, { minKeys: 1 }), (values) => {
        const lines = Object.entries(values).map(([key, value]) =>
          value.includes('\n') ? `${key}<<END\n${value}\nEND\n` : `${key}=${value}\n`,
        );
        expect(stringifyJson(parse(lines.join('')).result.outputs)).toBe(stringifyJson(values));
      }),
    );
  });

  test('the object that ends standard output is found after any log', () => {
    holds(
      fc.property(noise, object, fc.nat(2), (log, last, indent) => {
        const alone = parseStdout(stringifyJson(last, indent));
        expect(Object.keys(alone.result.outputs).sort()).toEqual(Object.keys(last).sort());
        expect(parseStdout(log + stringifyJson(last, indent))).toMatchObject({
          answered: true,
          result: { outputs: alone.result.outputs },
        });
      }),
    );
  });

  test('parsing never throws, and keeps the text', () => {
    holds(
      fc.property(noise, (text) => {
        for (const { result } of [parse(text), parseStdout(text)])
          expect(result?.text ?? '').toBe(text.replace(/\n+$/, ''));
      }),
    );
  });
});
