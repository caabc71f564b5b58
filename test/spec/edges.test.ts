// Values at the edge of what a spec may hold, through the real CLI.
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

test('validate refuses every variable that would not reach the script', async () => {
  const names = ['OPTIND', 'PPID', 'BASHPID', 'SHELLOPTS', 'BASH_SOURCE', 'PIPESTATUS', '_', 'shellform_detach'];
  const environment = Object.fromEntries(names.map((name) => [name, 1]));
  const others = { files: { BASHOPTS: 'x' }, secrets: { BASH_ARGV: { env: 'X' } } };
  const { stderr } = await new Project({ resources: { r: { create: 'true', environment, ...others } } }).fails(
    'validate',
  );
  for (const name of [...names.map((each) => `environment.${each}`), 'files.BASHOPTS', 'secrets.BASH_ARGV']) {
    expect(stderr).toContain(`"${name}" is a name that the shell keeps`);
  }
});

const CODES = [1, 45, 126, 127, 128, 129, 130, 137, 141, 143, 255];

test('gone_on works with every kind of exit code', async () => {
  const environment = { CODE: '${{ each.key }}' };
  const scripts = { create: 'touch "$CODE"', read: '[ -e "$CODE" ] || exit "$CODE"' };
  const p = new Project({
    resources: { r: { for_each: CODES, environment, gone_on: '${{ each.value }}', ...scripts } },
  });
  await p.apply();
  for (const code of CODES) p.remove(`${code}`);
  expect(await p.actions()).toEqual(Object.fromEntries(CODES.map((code) => [`r[${code}]`, 'create'])));
});

test('retry.on_exit works with every kind of exit code', async () => {
  const retry = { attempts: 2, delay: '1ms', on_exit: '${{ each.value }}' };
  const create = '[ -e "$SHELLFORM_KEY" ] || { touch "$SHELLFORM_KEY"; exit "$SHELLFORM_KEY"; }';
  const p = new Project({ resources: { r: { for_each: CODES, idempotent: true, retry, create } } });
  await p.apply();
  await p.settled();
});

test.each([
  ['in the resource', {}, '${{ range(100000) }}'],
  ['as a var', { items: '${{ range(100000) }}' }, '${{ vars.items }}'],
  ['that fits once', { items: '${{ range(60000) }}' }, '${{ vars.items }}'],
])('a large for_each %s, in 1,000 module instances, is refused once', async (_, vars, for_each) => {
  const p = new Project(
    { modules: { m: { source: 'm.yaml', for_each: '${{ range(1000) }}', vars } } },
    { 'm.yaml': { vars: { items: null }, resources: { r: { for_each, create: 'touch ran' } } } },
  );
  const { all } = await p.fails('apply', '-y');
  expect(all.match(/more than 100000 instances/g)).toHaveLength(1);
  expect(p.exists('ran')).toBe(false);
});

test.each([
  ['shellform.yaml', 'resources: {}\n'],
  ['create.sh', 'true\n'],
  ['vars.yaml', 'token: x\n'],
])('%s as UTF-16 without a BOM is refused with that cause', async (name, text) => {
  const spec = { vars: { token: { sensitive: true } }, resources: { r: { create: { file: 'create.sh' } } } };
  const p = new Project(spec, { 'create.sh': 'true', 'vars.yaml': 'token: x', [name]: Buffer.from(text, 'utf16le') });
  expect((await p.fails('plan', '--var-file', 'vars.yaml')).stderr).toMatch(/UTF-16 without a BOM.*UTF-8/s);
});
