import { expect, test } from 'vitest';
import { diagnosticsOf } from '../../src/model/diagnostic.ts';
import { parseYaml, yamlToValue } from '../../src/yaml/parse.ts';
import { problem, value } from '../expr/support.ts';
import { Project } from '../support/project.ts';

const parse = (text) => parseYaml({ name: 'spec', text });
const read = (text) => yamlToValue(parse(text));

test.each(['1.10', '0755', '007', 'no', 'True', '1e3', '0x10', '-0', '+1', '1.0', '.5', '.inf', '2024-01-01', '1_000'])(
  '%s stays text',
  (text) => expect(read(`a: ${text}`)).toEqual(value({ a: text })),
);

test.each([
  ['[1, -2, 1.5, true, false, null, ~, "1", !!str 1, !!int "1"]', [1, -2, 1.5, true, false, null, null, '1', '1', 1]],
  ['12345678901234567890', 12345678901234567890n],
  ['a:\n1: b\n? c', { a: null, 1: 'b', c: null }],
  ['\uFEFF- a', ['a']],
  ['---\r\na: |\r\n  b\r\n  c\r\n', { a: 'b\nc\n' }],
  [
    '[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {x: 0, <<: [*a, *b]}]',
    [
      { x: 1, y: 1 },
      { y: 2, z: 2 },
      { x: 0, y: 1, z: 2 },
    ],
  ],
  ['"<<": 1', { '<<': 1 }],
  ['&k a: *k', { a: 'a' }],
  ['a: ${{ x }} # note }}', { a: '${{ x }}' }],
  ['a: $${{ x # note }}', { a: '$${{ x' }],
  ['a: ${{ f("x", [1]) }}', { a: '${{ f("x", [1]) }}' }],
  [
    '__proto__: 1\nconstructor: 2',
    new Map([
      ['__proto__', 1n],
      ['constructor', 2n],
    ]),
  ],
])('%j is read', (text, expected) => expect(read(text)).toEqual(value(expected)));

test.each(['', '# note\n', '---\n'])('%j holds no document', (text) => expect(parse(text)).toBeUndefined());

test('the debugging variables of the YAML library print nothing', async () => {
  const project = new Project({ resources: {} });
  project.env = { LOG_TOKENS: '1', LOG_STREAM: '1' };
  expect((await project.ok('eval', 'fromYaml("a: 1").a')).all).toBe('1');
});

test('an anchor can be used any number of times', () => {
  expect(read(`- &a [1]\n${'- *a\n'.repeat(5000)}`)).toHaveLength(5001);
});

test.each([
  'a: {b: ${{ vars.x }}}',
  'a: { b: ${{ vars.x }} }',
  'a: [${{ vars.x }}]',
  'a: [x, pre-${{ vars.x }}]',
  'a: [\n  ${{ vars.x }}\n]',
  'a: {\n  b: ${{ vars.x }}\n}',
  'a: ${{ vars.x ? 1 : 2 }}',
  'a: ${{ {"b": 1} }}',
  '- ${{ vars.x ? 1 : 2 }}',
  'a:\n  ${{ vars.x ? 1 : 2 }}',
  'a: ${{ vars.x + " #1" }}',
  'a: ${{ "}}" + " #1" }}',
  'a: ${{ vars.x\n  ? 1 : 2 }}',
])('%j asks for quotes', (text) => {
  expect(problem(() => parse(text)).said).toContain('quote this value');
});

const bomb = Array.from({ length: 30 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);
const tower = Array.from({ length: 101 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}]`);

test.each([
  ['a tab', 'a:\n\tb: 1', 'indented with a tab'],
  ['a duplicate key', 'a: 1\n"a": 2', 'Duplicate key "a"'],
  ['a second document', 'a: 1\n---\nb: 2', 'second YAML document'],
  ['a glob read as an alias', 'a: *.txt', 'as in a glob'],
  ['a circular alias', 'a: &a [*a]', 'circular'],
  ['a tag', 'a: !b c', 'as a tag'],
  ['a merge of a scalar', '<<: 1', 'takes a map'],
  ['a map as a key', 'a: {{ x }}', 'Expressions start with'],
  ['a colon in a plain value', 'a: echo b: c', 'quote this value'],
  ['an alias bomb', `a0: &a0 x\n${bomb.join('\n')}`, 'once its aliases are expanded'],
  ['nesting through aliases', `a0: &a0 x\n${tower.join('\n')}`, 'nested more than 100'],
  ['deep nesting', `${'['.repeat(102)}${']'.repeat(102)}`, 'nested more than 100'],
  ['very deep nesting', `${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'nested more than 100'],
  ['very deep blocks', '- '.repeat(20_000), 'nested more than 100'],
])('%s is refused', (_, text, message) => expect(problem(() => parse(text)).said).toContain(message));

test('every error is reported at once', () => {
  const messages = (text) => {
    try {
      return parse(text);
    } catch (error) {
      return diagnosticsOf(error).map(({ location }) => text.slice(location.start, location.end));
    }
  };
  expect(messages('a: 1\na: 2\nb: *c\n')).toEqual(['a', '*c']);
  expect(messages('a: [${{ x }}]\nb: [${{ y }}]\n')).toEqual(['${{ x }}', '${{ y }}']);
});

test.each([
  'a: x HERE y',
  'a: "\\"\\u00e9\\n HERE"',
  'a: "\\U0001F600 HERE"',
  "a: 'it''s HERE'",
  'a: |\n  x\n    HERE\n',
  'a: >- # note\n  x\n  y\n\n  HERE\n',
  'a: x\n  HERE',
  'a: "x\\\n  HERE"',
  'a: &b !!str HERE',
])('a span of %j is found in the file', (text) => {
  const { node } = parse(text).entries.get('a');
  const at = node.value.indexOf('HERE');
  const { start, end } = node.locate(at, at + 4);
  expect(text.slice(start, end)).toBe('HERE');
});
