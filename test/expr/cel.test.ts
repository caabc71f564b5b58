// Answers that CEL defines and JavaScript's own functions get wrong, and work that must end.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { indexOf, lastIndexOf, splitAt } from '../../src/expr/functions/search.ts';
import { Project } from '../support/project.ts';
import { problem, run, secret, value } from './support.ts';

test.each([
  ['é', String.raw`^\pL$`, true],
  ['😀', '^.$', true],
  ['😀', '^[😀-😎]$', true],
  ['λ', String.raw`\p{Greek}`, true],
  ['a\rb', 'a.b', true],
  ['\u00a0', String.raw`\s`, false],
  ['a.b', String.raw`\A[[:alpha:]]\Q.\E(?P<last>\x{62})\z`, true],
  ['aB', 'a(?i)b', true],
  ['ab', 'a(?!c)', true],
  ['AA', String.raw`(?i)(a)\1`, true],
  ['ab', '(?<!a)b', false],
  ['A', String.raw`\u0041`, true],
  ['é', String.raw`\p{Script=Latin}`, true],
  ['a'.repeat(1001), '^a{1001}$', true],
])('%#: a pattern means what it does in RE2, or else in JavaScript', (text, pattern, expected) => {
  expect(run('vars.text.matches(vars.pattern)', { vars: { text, pattern } })).toBe(expected);
});

test('the command answers a pattern that would backtrack without end', async () => {
  const { stdout } = await new Project({ resources: {} }).ok(
    'eval',
    `"${'a'.repeat(44)}!".matches('(?i)^([a-z0-9]+-?)+$')`,
  );
  expect(stdout).toBe('false');
});

test('a JavaScript pattern that backtracks without end is stopped, and try() does not hide that', () => {
  const source = `try("${'a'.repeat(60)}!".matches("^(?=a)(a+)+$"), false)`;
  expect(problem(() => run(source)).message).toContain('more than 5 seconds');
  expect(run('"a".matches("(?=a)")')).toBe(true);
});

test('an invalid pattern is not quoted if it is sensitive', () => {
  expect(problem(() => run('"a".matches(vars.p)', { vars: { p: secret('(hunter2') } })).said).not.toContain('hunter2');
});

test.each([
  ['"%.0f %.0f %.0f %.1f %.2f %.2f".format([2.5, 3.5, -0.5, 0.25, 0.125, 2.675])', '2 4 -0 0.2 0.12 2.67'],
  ['"%.0e %.1e %.1e %e %e".format([2.5, 1.25, 9.99, 0.0, 5e-324])', '2e+00 1.2e+00 1.0e+01 0.000000e+00 4.940656e-324'],
  ['"%.0f %.1f %f".format([1e21, 9007199254740993, -0.0])', '1000000000000000000000 9007199254740993.0 -0.000000'],
  ['"%x %X %b %x".format(["hé", "hé", true, -255])', '68c3a9 68C3A9 1 -ff'],
  ['"%3s|%-3s|%.1s".format(["😀", "😀", "😀😀"])', '  😀|😀  |😀'],
  [String.raw`["\u0085\u3000a b\u00a0".trim(), "\ufeffa\u200b".trim(), " ".trim()]`, ['a b', '\ufeffa\u200b', '']],
  [String.raw`["\uffff" < "😀", "😀" < "😎", "a" < "ab", "" < "\u0000"]`, [true, true, true, true]],
  [String.raw`sort(["😀", "\uff21", "z"])`, ['z', '\uff21', '😀']],
  ['size(distinct([1e21, 1000000000000000000000]))', 1],
])('%s', (source, expected) => expect(run(source)).toEqual(value(expected)));

const keys = (count) => new Map(Array.from({ length: count }, (_, index) => [`k${index}`, 1n]));
const TEXT = 'a'.repeat(6_000_000);
const LARGE = {
  vars: { text: TEXT, other: `${TEXT.slice(1)}b`, map: keys(50_000), empties: Array(50_000).fill([]) },
  files: { blank: `\${{ 1${' '.repeat(1_000_000)}}}` },
};

test.each([
  'sha512(vars.text) != ""',
  '!vars.text.contains("b")',
  'vars.text != vars.other',
  'vars.text.substring(0, 1) != ""',
  'try(int(vars.text), 1) == 1',
  'flatten(vars.empties) == []',
  'vars.map.exists(k, true)',
  'template("blank") == "1"',
])('%s, a million times, is stopped by the work limit', (work) => {
  expect(problem(() => run(`range(1000000).all(i, ${work})`, LARGE)).message).toContain('steps');
});

test.each([
  'size(vars.map) > 0 && "k1" in vars.map',
  'try(vars.map.absent, true)',
  'vars.text.startsWith("a") && vars.text != ""',
])('%s is not charged for what it does not read', (work) => {
  expect(run(`range(50000).filter(i, [${work}] == []) == []`, LARGE)).toBe(true);
});

test('a long part that nearly matches everywhere is searched for in one pass', () => {
  const half = 'a'.repeat(200_000);
  const world = { vars: { text: 'a'.repeat(1_000_000), part: `${half}b${half}` } };
  const source = '[vars.text.contains(vars.part), vars.text.lastIndexOf(vars.part), size(vars.text.split(vars.part))]';
  expect(run(source, world)).toEqual(value([false, -1, 1]));
});

test('those searches agree with JavaScript’s', () => {
  const text = (most) => fc.string({ unit: fc.constantFrom('a'.repeat(130), 'a', 'b'), maxLength: most });
  const property = fc.property(text(30), text(5), fc.nat(600), (whole, part, offset) => {
    const from = Math.min(offset, whole.length);
    expect([indexOf(whole, part, from), lastIndexOf(whole, part, from), splitAt(whole, part, 4)]).toEqual([
      whole.indexOf(part, from),
      whole.lastIndexOf(part, from),
      whole.split(part, 4),
    ]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
