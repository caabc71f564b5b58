import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileTemplate } from '../../src/expr/compile/compile.ts';
import { parseText } from '../../src/expr/parse.ts';
import { findExpressionInScript, splitText } from '../../src/expr/split.ts';
import { UserError } from '../../src/model/diagnostic.ts';
import { UNKNOWN } from '../../src/model/value.ts';
import { contextFor, expand, problem, run, secret, value } from './support.ts';

const world = {
  vars: { n: 5, 'n-1': 'named', m: 7, 'my-count': 3, u: UNKNOWN, s: secret('x'), in: 'keyword' },
  each: { value: 4 },
  resources: { 'my-db': { outputs: { 'db-url': 'pg', 'api-path': '/', 'node-1a': 'x', port: 80, true: 1 } } },
};
const parse = (text) => parseText(text, contextFor(text, world));

test.each([
  ['plain ${HOME} {{ x }}', 'plain ${HOME} {{ x }}'],
  ['$${{ vars.n }}', '${{ vars.n }}'],
  ['$${{ a }} ${{ vars.n }}', '${{ a }} 5'],
  ['${{ vars.n }}', 5],
  ['${{ [vars.n] }}\n', '[5]\n'],
  ['${{ "a" }}\n', 'a\n'],
  [' ${{ vars.n }}', ' 5'],
  ['${{ null }}', null],
  ['a${{ {"k": [1.5, true]} }}', 'a{"k":[1.5,true]}'],
  ['${{{"a": {"b": 1}}}}', { a: { b: 1 } }],
  ['${{ "}}" + \'}}\' + """"}}""" + "\\"}}" }}}}', '}}}}"}}"}}}}'],
  ['${{ "${{ x }}" }}', '${{ x }}'],
  ["${{ 1 // it's {\n + 1 // two }}", 2],
  ['a${{ vars.u }}', UNKNOWN],
  ['a${{ [vars.s] }}', secret('a["x"]')],
])('%j expands', (text, expected) => expect(expand(text, world)).toEqual(value(expected)));

test.each([
  ['resources.my-db.outputs.db-url', 'pg'],
  ['resources.my-db.outputs.api-path', '/'],
  ['resources.my-db.outputs.node-1a', 'x'],
  ['resources.my-db.outputs.port-1', 79],
  ['resources.my-db.outputs.port-vars.my-count', 77],
  ['resources.my-db.outputs.port-size("ab")', 78],
  ['[1].map(i, resources.my-db.outputs.port-i)', [79]],
  ['resources.my-db.outputs.true', 1],
  ['vars.n-1', 'named'],
  ['vars.n - 1', 4],
  ['vars.m-1', 6],
  ['vars.m-vars.n', 2],
  ['[1].map(namespace, vars.m-namespace-namespace)', [5]],
  ['{"for": {"a-if": 1}}.for.a-if', 1],
  ['vars.my-count-1', 2],
  ['1-vars.my-count', -2],
  ['[1].map(i, i-vars.my-count-1)', [-3]],
  ['each.value-1', 3],
  ['vars.in', 'keyword'],
  ['"vars.my-count" + string(1e-1)', 'vars.my-count0.1'],
])('hyphens and keywords in %s', (source, expected) => {
  expect(run(source, world)).toEqual(value(expected));
});

test('null cannot be part of a text', () => {
  expect(problem(() => expand('/data/${{ null }}'))).toMatchObject({
    said: expect.stringContaining('coalesce'),
    at: ' null ',
  });
});

test('one text reads differently where other names are declared', () => {
  expect(run('vars.a-1', { vars: { a: 2 } })).toBe(1n);
  expect(run('vars.a-1', { vars: { 'a-1': 2 } })).toBe(2n);
});

test('a template is compiled once in a run, and not kept for the next', () => {
  const treeIn = (files) => compileTemplate('a + 1', new Map(), files);
  const files = {};
  expect(treeIn(files)).toBe(treeIn(files));
  expect(treeIn({})).not.toBe(treeIn(files));
});

test('references are found with their paths and places', () => {
  const text = 'a ${{ resources.my-dbb[each.key].outputs["x"] }} ${{ [1].map(vars, vars.x + size(data) + env[vars]) }}';
  const found = parse(text).references.map(({ root, name, path, location }) => [
    root,
    name,
    path,
    text.slice(location.start, location.end),
  ]);
  expect(found).toEqual([
    ['resources', 'my-dbb', [undefined, 'outputs', 'x'], 'resources.my-dbb[each.key].outputs["x"]'],
    ['each', 'key', [], 'each.key'],
    ['data', undefined, [], 'data'],
    ['env', undefined, [], 'env[vars]'],
  ]);
});

test('literal paths are found', () => {
  const text =
    '${{ [file("a"), template("b", {"k": "v"}), hashFiles(["c/*", "!d"], "e"), fileset("f", "*.g"), file(vars.n)] }}';
  expect(parse(text).literalPaths).toEqual(['a', 'b', 'c/*', 'e', 'f/*.g']);
});

test.each([
  ['a ${{ vars.n }', 'no closing', '${{'],
  ['${{ }}', 'is empty', ' '],
  ['${{ var.n }}', 'Did you mean "vars"?', 'var'],
  ['${{ github.sha }}', 'A name starts with one of vars', 'github'],
  ['${{ string }}', 'Unknown name', 'string'],
  ['${{ toJSON(1) }}', 'Did you mean "toJson"?', 'toJSON(1)'],
  ['${{ jsonencode(1) }}', 'Write toJson(value)', 'jsonencode(1)'],
  ['${{ constructor(1) }}', 'Unknown function', 'constructor(1)'],
  ['${{ size() }}', 'size() takes 1 argument, but got 0', 'size()'],
  ['${{ "a".split() }}', '.split() takes 1 to 2 arguments, but got 0', '"a".split()'],
  ['${{ try(1) }}', 'at least 2 arguments', 'try(1)'],
  ['${{ has(vars) }}', 'takes a field', 'has(vars)'],
  ['${{ [].transformMap(k, 1, 2) }}', 'A name for the variable', '1'],
  ['${{ map([], x, x) }}', 'follows a list', 'map([], x, x)'],
  ['${{ vars.n = 1 }}', 'Compare with "=="', '='],
  ['${{ true and false }}', 'Write "&&"', 'and'],
  ['${{ (1 }}', 'ends too soon', ''],
  ['${{ "a }}', 'Unterminated string', '"a '],
  ['${{ b"a" }}', 'not supported', 'b"a"'],
])('%s is refused when it is parsed', (text, message, at) => {
  expect(problem(() => parse(text))).toMatchObject({ said: expect.stringContaining(message), at });
});

describe('expressions in scripts', () => {
  test('the first of ours is found', () => {
    const script = 'echo ${{ github.env.x }} ${{ "vars.x" }} $${{ vars.a }} ${{ toJson(vars.b) }} ${{ env.C }}';
    const { start, end, source } = findExpressionInScript(script);
    expect([script.slice(start, end), source]).toEqual(['${{ toJson(vars.b) }}', 'toJson(vars.b)']);
  });

  test.each(['echo ${vars.x}', '${{ secrets.X }}', '${{ steps.my-data.outputs.x }}', '${{ vars.x'])(
    '%s holds none',
    (script) => expect(findExpressionInScript(script)).toBeUndefined(),
  );
});

describe('properties', () => {
  const options = { seed: 1, numRuns: 1000 };
  const noise = (units) => fc.string({ unit: fc.constantFrom(...units) });
  const awkward = noise(['$', '{', '}', '}}', '${{', '"', "'", '\\', '\n', '//', 'a', ' ', '.a-b']);

  test('any texts and any JSON expressions come back from the splitter', () => {
    const data = fc.oneof(
      awkward,
      awkward.map((text) => ({ [text]: { a: text } })),
    );
    fc.assert(
      fc.property(fc.array(fc.tuple(awkward, data)), (pairs) => {
        const text = pairs.map(
          ([literal, item]) => `${literal.split('${{').join('$${{')}-\${{${JSON.stringify(item)}}}`,
        );
        const slots = splitText(text.join('')).filter((part) => typeof part !== 'string');
        expect(slots.map((slot) => JSON.parse(slot.source))).toEqual(pairs.map(([, item]) => item));
        const show = (item) => (typeof item === 'string' ? item : JSON.stringify(item));
        expect(expand(text.join(''))).toBe(pairs.map(([literal, item]) => `${literal}-${show(item)}`).join(''));
      }),
      options,
    );
  });

  test('any text gives a value or a located error', () => {
    const tokens = [...'()[]{}.,:?-+!"\\ 1', 'vars', '.n', 'x', '.map(', 'has(', 'cel.bind(', 'try(', ' in ', '}}'];
    fc.assert(
      fc.property(noise(tokens), (source) => {
        const text = `\${{${source}}}`;
        try {
          expand(text, world);
        } catch (error) {
          expect(error).toBeInstanceOf(UserError);
          const { start, end } = error.diagnostics[0].location;
          expect(start >= 0 && start <= end && end <= text.length).toBe(true);
        }
      }),
      { ...options, numRuns: 5000 },
    );
  });
});
