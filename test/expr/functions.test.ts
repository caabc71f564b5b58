import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { EXPRESSION_FUNCTIONS } from '../../src/expr/compile/functions.ts';
import { UserError } from '../../src/model/diagnostic.ts';
import { UNKNOWN } from '../../src/model/value.ts';
import { problem, run, secret, value } from './support.ts';

test.each([
  ['[size("a😀"), [1].size(), size({})]', [2, 1, 0]],
  ['["abc".contains("b"), "abc".startsWith("b"), "abc".endsWith("c"), contains([1], 1)]', [true, false, true, true]],
  [
    '["abc".matches("^a.c$"), "ABC".matches("(?i)b"), "é".matches(r"^\\p{L}$"), "a".matches("b")]',
    [true, true, true, false],
  ],
  [
    '"😀a=1 b".findMatches(r"(\\pL)(=\\d)?")',
    [
      ['a=1', 'a', '=1'],
      ['b', 'b', null],
    ],
  ],
  ['["ab".findMatches("a(?=b)"), "ab".findMatches("c")]', [[['a']], []]],
  ['["abc".replaceMatches("b*", "-"), "ab".replaceMatches("(?P<x>a)(b)", "$2${x}$$$9")]', ['-a-c-', 'ba$']],
  ['["", "/", "/../a/", "a/../.."].map(p, cleanPath(p))', ['.', '/', '/a', '..']],
  ['["😀ab".indexOf("b"), "aba".indexOf("a", 1), "aba".lastIndexOf("a"), "a".indexOf("z")]', [2, 2, 2, -1]],
  ['["😀ab".substring(1), "abc".substring(1, 2), "😀b".charAt(0), "a".charAt(1)]', ['ab', 'b', '😀', '']],
  [
    '["a,b,c".split(","), "a,b,c".split(",", 2), "a😀".split("")]',
    [
      ['a', 'b', 'c'],
      ['a', 'b,c'],
      ['a', '😀'],
    ],
  ],
  ['[["a", 1, true].join("-"), join(["a", "b"]), [].join(",")]', ['a-1-true', 'ab', '']],
  ['[replace("a.a", ".", "$&"), "aaa".replace("a", "b", 2), "ab".replace("", "-")]', ['a$&a', 'bba', '-a-b-']],
  ['[" a\\n".trim(), "ÉA".lowerAscii(), "éa".upperAscii(), "a😀".reverse()]', ['a', 'Éa', 'éA', '😀a']],
  ['"%s %03d %.2f %x %e %-3s|%%".format([[1], -7, 1, 255, 1500, "a"])', '[1] -07 1.00 ff 1.500000e+03 a  |%'],
  [
    '[int("-007"), int(-1.9), double("1e-1"), bool("True"), string(1.5), string([null])]',
    [-7, -1, 0.1, true, '1.5', '[null]'],
  ],
  ['merge({"a": {"x": 1}, "b": 1}, null, [{"a": {"y": 2}}])', { a: { y: 2 }, b: 1 }],
  [
    '[keys({"b": 1, "a": 2}), values({"b": 1, "a": 2})]',
    [
      ['a', 'b'],
      [2, 1],
    ],
  ],
  ['flatten([1, [2, [3]], []])', [1, 2, 3]],
  [
    '[range(2), range(1, 3), range(5, 0, -2), range(0, 5, 2), range(3, 1), range(-1)]',
    [[0, 1], [1, 2], [5, 3, 1], [0, 2, 4], [], []],
  ],
  [
    '[sort([10, 9, 1.5]), sort(["b", "B", "a"])]',
    [
      [1.5, 9, 10],
      ['B', 'a', 'b'],
    ],
  ],
  ['distinct([2, 1, 2.0, "2", [1], [1]])', [2, 1, '2', [1]]],
  ['[[1, 2, 3].slice(1, 2), [1, 2].reverse()]', [[2], [2, 1]]],
  ['toJson(fromJson(\'{"b": 12345678901234567890, "__proto__": 1.5}\'))', '{"__proto__":1.5,"b":12345678901234567890}'],
  ['toYaml({"b": ["no", "0644"], "a": 12345678901234567890})', 'a: 12345678901234567890\nb:\n  - "no"\n  - "0644"\n'],
  ['[fromYaml("a: 1.10\\nb: 2"), fromYaml("# nothing")]', [{ a: '1.10', b: 2 }, null]],
  ['[base64("é?"), fromBase64("w6k/\\n"), fromBase64("w6k_")]', ['w6k/', 'é?', 'é?']],
  ['sha256("abc")', 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'],
  ['sha1("abc")', 'a9993e364706816aba3e25717850c26c9cd0d89d'],
  ['sha512("abc").substring(0, 16)', 'ddaf35a193617aba'],
  [`"${'a'.repeat(60)}!".matches("^(a+)+$")`, false],
  ['md5("abc")', '900150983cd24fb0d6963f7d28e17f72'],
])('%s', (source, expected) => expect(run(source)).toEqual(value(expected)));

test.each([
  ['"a".split(1)', 'split() needs text as argument 2, but got a number'],
  ['"a".substring(2)', 'outside the text'],
  ['[1].slice(0, 2)', 'out of range'],
  ['[null].join()', 'but got null'],
  ['int("1.5")', 'cannot read "1.5" as a whole number'],
  ['double("")', 'cannot read "" as a number'],
  ['bool("maybe")', 'cannot read "maybe"'],
  ['1e308 * 10.0', 'too large'],
  ['fromJson("[1e999]")', 'too large'],
  ['sort([1, "a"])', 'Cannot order'],
  ['merge({}, 1)', 'needs maps'],
  ['range(0, 1, 0)', 'cannot be 0'],
  ['"%d".format([])', 'more clauses than values'],
  ['"".format([1])', 'more values than clauses'],
  ['"%v".format([1])', 'no clause "%v"'],
  ['"%d".format([1.5])', 'whole number'],
  ['"a".matches("(")', 'invalid pattern'],
  ['"a".matches("(?=a)[[:alpha:]]")', 'invalid pattern'],
  ['fromJson("{")', 'not JSON'],
  ['fromYaml("a: 1\\na: 2")', 'Duplicate key'],
  ['fromBase64("a!")', 'not base64'],
  ['fromBase64("/w==")', 'not UTF-8'],
])('%s is an error', (source, message) => expect(problem(() => run(source)).message).toContain(message));

describe('files', () => {
  const world = {
    dir: 'app',
    vars: { u: UNKNOWN, s: secret('pw') },
    files: {
      'app/a.txt': 'A',
      'app/conf/b.txt': 'B',
      'app/t.tpl': '${{ db-host }}:${{ port-1 }} $${{ x }} ${{ list.map(x, x + port).join(",") }}',
      'app/one.tpl': '${{ a }}',
      'app/bad.tpl': 'line\n${{ vars.x }}',
      'app/self.tpl': '${{ template("self.tpl") }}',
      'app/made.out': UNKNOWN,
      'app/locked': new UserError({ message: 'Cannot read app/locked.' }),
      '/etc/x': 'X',
      'top.txt': 'T',
    },
  };

  test.each([
    ['file("a.txt") + file("../top.txt") + file("/etc/x")', 'ATX'],
    ['[fileExists("a.txt"), fileExists("no"), try(file("no"), "none")]', [true, false, 'none']],
    [
      '[fileset("**/*.txt"), fileset(["**/*.txt", "!a*"]), fileset("conf", "*")]',
      [['a.txt', 'conf/b.txt'], ['conf/b.txt'], ['b.txt']],
    ],
    [
      '[file("made.out"), try(file("made.out"), ""), fileExists("made.out"), hashFiles("*.out")]',
      Array(4).fill(UNKNOWN),
    ],
    ['template("t.tpl", {"db-host": "h", "port": 2, "list": [1], "unused": vars.u, "also": vars.s})', 'h:1 ${{ x }} 3'],
    ['template("one.tpl", {"a": 1})', '1'],
    ['template("one.tpl", {"a": "${{ a }}"})', '${{ a }}'],
    ['template("one.tpl", {"a": vars.s})', secret('pw')],
    ['[template("one.tpl", {"a": vars.u}), template("one.tpl", vars.u)]', [UNKNOWN, UNKNOWN]],
  ])('%s', (source, expected) => expect(run(source, world)).toEqual(value(expected)));

  test('a hash follows names and contents, but not the folder of the spec', () => {
    const hash = (dir, name, content) => run('hashFiles("*")', { dir, files: { [`${dir}/${name}`]: content } });
    expect(hash('x', 'a', '1')).toBe(hash('y', 'a', '1'));
    expect(new Set([hash('x', 'a', '1'), hash('x', 'b', '1'), hash('x', 'a', '2')]).size).toBe(3);
  });

  test.each([
    ['file("no")', 'no file "app/no"'],
    ['hashFiles("*.no")', 'No file matches'],
    ['try(file("locked"), "")', 'Cannot read app/locked'],
    ['template("self.tpl")', 'nested more than'],
    ['template("one.tpl", [])', 'a map of values'],
  ])('%s is an error', (source, message) => expect(problem(() => run(source, world)).message).toContain(message));

  test('an error in a template shows its place there, and the call', () => {
    const { message, at, location, related } = problem(() => run('"" + template("bad.tpl", {"a": 1})', world));
    expect([message, at, location.file.name]).toEqual([expect.stringContaining('keys are: a'), 'vars', 'app/bad.tpl']);
    expect(related[0].location).toMatchObject({ start: 5, end: 34 });
  });
});

test('toYaml and toJson give text that reads back the same', () => {
  const text = fc.oneof(
    fc.string({ unit: fc.constantFrom(...'a1. \n\t#:-"\'|<~é\r\u0085\u2028', '${{', '}}') }),
    fc.constantFrom('<<', 'no', '0o7', '1_0', '1:30', 'null', '2024-01-01', '='),
  );
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.constantFrom(null, true, 1.5, -3),
      fc.array(tie('data')),
      fc.dictionary(text, tie('data'), { noNullPrototype: true }),
    ),
  }));
  fc.assert(
    fc.property(data, (x) => {
      const world = { vars: { x } };
      expect(run('[fromYaml(toYaml(vars.x)), fromJson(toJson(vars.x))]', world)).toEqual(value([x, x]));
      expect(parse(run('toYaml(vars.x)', world), { version: '1.1' })).toEqual(x);
    }),
    { seed: 2, numRuns: 1000 },
  );
});

describe('the manual', () => {
  const page = readFileSync(new URL('../../docs/expressions.md', import.meta.url), 'utf8');

  test('shows every function', () => {
    expect(EXPRESSION_FUNCTIONS.filter((name) => !new RegExp(`\\b${name}\\(`).test(page))).toEqual([]);
  });

  test('has examples that give what it says', () => {
    const examples = [...page.matchAll(/`([^`]+)` → `([^`]+)`/g)];
    expect(examples.length).toBeGreaterThan(30);
    for (const [, source, result] of examples) expect(run(source), source).toEqual(run(result));
  });
});
