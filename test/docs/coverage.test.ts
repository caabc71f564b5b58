import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { COMMANDS, nameOf } from '../../src/cli/catalog.ts';
import { allOptions, buildProgram } from '../../src/cli/program.ts';
import { EXPRESSION_FUNCTIONS } from '../../src/expr/compile/functions.ts';
import { SPEC_SCHEMA } from '../../src/spec/fields/schema.ts';
import { REPOSITORY } from '../support/build.ts';
import { codeSpans, PAGES, read } from './pages.ts';

/** The names that none of the pages sets as code. */
function undocumented(names, ...pages) {
  expect(names.length).toBeGreaterThan(0);
  const code = pages.flatMap(codeSpans).join('\n');
  return [...new Set(names)].filter((name) => !new RegExp(`(?<![\\w-])${name}(?![\\w-])`).test(code));
}

function fieldsOf(schema) {
  if (typeof schema !== 'object' || schema === null) return [];
  return [...Object.keys(schema.properties ?? {}), ...Object.values(schema).flatMap(fieldsOf)];
}

const options = allOptions(buildProgram(() => undefined));
const flags = options.flatMap(({ long, short }) => [long, short ?? long]);

test('every field of a spec is documented', () => {
  expect(undocumented(fieldsOf(SPEC_SCHEMA), 'docs/spec.md', 'docs/modules.md', 'docs/ssh.md')).toEqual([]);
});

test('every function is documented', () => {
  expect(undocumented(EXPRESSION_FUNCTIONS, 'docs/expressions.md')).toEqual([]);
});

test('every command has a row, which names exactly its own flags', () => {
  const rows = read('docs/cli.md').split('\n');
  for (const entry of COMMANDS) {
    const row = rows.find((line) => new RegExp(`^\\| \`${nameOf(entry)}[ \`]`).test(line));
    const own = (entry.options?.() ?? []).filter(({ hidden }) => !hidden).map(({ long }) => long);
    const named = row
      ?.split('|')
      .at(-2)
      .split(/[`, ]+/)
      .filter(Boolean);
    expect(named?.sort(), entry.usage).toEqual(own.sort());
  }
});

test('every flag is documented, and every flag in the reference exists', () => {
  expect(undocumented(flags, 'docs/cli.md')).toEqual([]);
  const mentioned = codeSpans('docs/cli.md').flatMap((span) => span.match(/--[a-z-]+/g) ?? []);
  expect(mentioned.filter((flag) => flag !== '--help' && !flags.includes(flag))).toEqual([]);
});

test('every SHELLFORM_ variable that a user or a script meets is documented', () => {
  const names = globSync('src/**/*.ts', { cwd: REPOSITORY }).flatMap(
    (file) => read(file).match(/\bSHELLFORM_[A-Z_]+/g) ?? [],
  );
  const prefixes = names.map((name) => name.replace(/^(SHELLFORM_(OUT|OLD|TRIGGER|VAR)_).*/, '$1\\w*'));
  expect(undocumented(prefixes, 'docs/cli.md', 'docs/scripts.md')).toEqual([]);
});

test('every npm script that a page names exists', () => {
  const named = PAGES.flatMap((page) => Array.from(read(page).matchAll(/npm run (\w[\w:-]*)/g), ([, name]) => name));
  expect(named).toContain('quick-start');
  expect(named.filter((name) => !Object.hasOwn(manifest.scripts, name))).toEqual([]);
});

test('the check catches a name that is missing, or only part of another', () => {
  expect(undocumented(['--var', '--var-f', 'nothing'], 'docs/cli.md')).toEqual(['--var-f', 'nothing']);
});
