// A recorded script runs in its own project's folder, or not at all.
import { cpSync, renameSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Project } from '../support/project.ts';

const resource = { create: 'mkdir data', delete: 'rm -rf data' };
const SPEC = { resources: { r: resource } };
const OTHER = { resources: { other: { create: 'echo other' } } };
const origin = (url) => `[core]\n\tbare = false\n[remote "origin"]\n\turl = ${url}\n`;

/** Runs the CLI from a folder within the test's, which `-C` would count as a choice. */
async function from(p, folder, code, ...args) {
  const result = await p.start(args, { cwd: p.path(folder) });
  expect(result.exitCode, result.all).toBe(code);
  return result.all;
}

function asFormat1(p, name) {
  const { header: _, ...state } = JSON.parse(p.read(name));
  p.write(name, JSON.stringify({ ...state, format_version: 1 }));
}

describe.each([1, 2])('a state of format %i', (format) => {
  describe.each([
    ['shellform.yaml', 'shellform.state.json'],
    ['x.json', 'x.state.json'],
    ['shellform.yaml', 'prod.json'],
    ['shellform.yaml', 'states/prod.json'],
  ])('of %s, named %s,', (spec, state) => {
    test('is refused in a project with the same spec, and destroyed at home from a folder with none', async () => {
      const files = { [`a/${spec}`]: JSON.stringify(SPEC), 'b/shellform.yaml': SPEC, 'b/data/x': '', 'c/data/x': '' };
      const p = new Project(undefined, files);
      await from(p, 'a', 0, 'apply', '-y', '-f', spec, '--state', state);
      if (format === 1) asFormat1(p, `a/${state}`);
      expect(await from(p, 'b', 1, 'destroy', '-y', '--state', `../a/${state}`)).toContain('-C ../a');
      await from(p, 'c', 0, 'destroy', '-y', '--state', `../a/${state}`);
      expect(['a', 'b', 'c'].map((name) => p.exists(`${name}/data`))).toEqual([false, true, true]);
    });
  });

  test('that lies outside its project follows a clone, and is refused by another project', async () => {
    const p = new Project(undefined, { 'a/shellform.yaml': SPEC, 'b/shellform.yaml': OTHER, 'b/data/x': '' });
    p.env.SHELLFORM_STATE = p.path('states/prod.json');
    await from(p, 'a', 0, 'apply', '-y');
    if (format === 1) asFormat1(p, 'states/prod.json');
    expect(await from(p, 'b', 1, 'apply', '-y')).toContain('another project');
    cpSync(p.path('a'), p.path('clone'), { recursive: true });
    await from(p, 'clone', 0, 'destroy', '-y');
    expect(['a', 'b', 'clone'].map((name) => p.exists(`${name}/data`))).toEqual([true, true, false]);
  });

  test('whose project is gone never runs in the current folder unless -C says so', async () => {
    const p = new Project(undefined, { 'a/shellform.yaml': SPEC, 'b/data/x': '' });
    p.env.SHELLFORM_STATE = p.path('states/prod.json');
    await from(p, 'a', 0, 'apply', '-y');
    if (format === 1) asFormat1(p, 'states/prod.json');
    renameSync(p.path('a'), p.path('moved'));
    p.remove('moved/shellform.yaml');
    cpSync(p.path('states'), p.path('copy'), { recursive: true });
    expect(await from(p, 'b', 1, 'destroy', '-y')).toContain('-C');
    await p.destroy('-C', 'moved', '--state', '../copy/prod.json');
    expect([p.exists('b/data/x'), p.exists('moved/data')]).toEqual([true, false]);
  });
});

test('a state whose spec was removed is still not taken over by a project with the same resources', async () => {
  const p = new Project(undefined, { 'a/shellform.yaml': SPEC, 'b/shellform.yaml': SPEC, 'b/data/x': '' });
  await p.apply('-C', 'a');
  p.remove('a/shellform.yaml');
  expect(await from(p, 'b', 1, 'destroy', '-y', '--state', '../a/shellform.state.json')).toContain('-C ../a');
});

test('a state that is pushed out of its project under the same name still serves it', async () => {
  const p = new Project(undefined, { 'a/shellform.yaml': SPEC });
  await p.apply('-C', 'a');
  p.env.SHELLFORM_STATE = p.path('states/shellform.state.json');
  await p.ok('state', 'push', 'a/shellform.state.json');
  await from(p, 'a', 0, 'destroy', '-y');
  expect(p.exists('a/data')).toBe(false);
});

test('a runner with a new path each time can empty its spec', async () => {
  const p = new Project(undefined, { 'job1/shellform.yaml': SPEC });
  p.env.SHELLFORM_STATE = p.path('states/prod.json');
  await from(p, 'job1', 0, 'apply', '-y');
  renameSync(p.path('job1'), p.path('job2'));
  p.write('job2/shellform.yaml', { resources: {} });
  await from(p, 'job2', 0, 'apply', '-y');
  expect(p.exists('job2/data')).toBe(false);
});

test('in git, the path tells twin projects apart, and a clone may rewrite its whole spec', async () => {
  const p = new Project(undefined, {
    'one/.git/config': origin('https://token@example.com/team/shop.git'),
    'one/prod/shellform.yaml': SPEC,
    'one/staging/shellform.yaml': SPEC,
    'two/.git/config': origin('git@example.com:team/shop'),
    'two/prod/shellform.yaml': OTHER,
  });
  p.env.SHELLFORM_STATE = p.path('states/prod.json');
  await from(p, 'one/prod', 0, 'apply', '-y');
  expect(p.read('states/prod.json')).not.toContain('token');
  expect(await from(p, 'one/staging', 1, 'destroy', '-y')).toContain('-C ../prod');
  await from(p, 'two/prod', 0, 'apply', '-y');
});

test('-f claims a state that has nothing in common with the spec, once and for all', async () => {
  const p = new Project(undefined, { 'a/shellform.yaml': SPEC, 'b/shellform.yaml': OTHER });
  p.env.SHELLFORM_STATE = p.path('states/prod.json');
  await from(p, 'a', 0, 'apply', '-y');
  await from(p, 'b', 0, 'apply', '-y', '-f', 'shellform.yaml', '--target', 'other');
  await from(p, 'b', 0, 'plan');
});

describe('a saved plan that is applied from the parent folder', () => {
  test.each([
    ['the default state', 'p', false],
    ['an absolute state', 'p', true],
    ['an absolute state, saved outside the project', '../p', true],
  ])('runs in its project, with %s', async (_, out, isAbsolute) => {
    const p = new Project(SPEC, { 'infra/shellform.yaml': SPEC, 'data/x': '' });
    const state = isAbsolute ? ['--state', p.path('states/prod.json')] : [];
    await p.apply('-C', 'infra', ...state);
    await p.ok('-C', 'infra', 'plan', '--destroy', '--out', out, ...state);
    await p.ok('apply', `infra/${out}`);
    expect(['infra/data', 'data/x', 'shellform.state.json'].map((name) => p.exists(name))).toEqual([
      false,
      true,
      false,
    ]);
  });

  test('is refused if its project is not here', async () => {
    const p = new Project(OTHER, { 'infra/shellform.yaml': SPEC });
    await p.ok('-C', 'infra', 'plan', '--out', '../p');
    p.remove('infra');
    expect((await p.fails('apply', 'p')).all).toContain('-f');
    expect([p.exists('data'), p.exists('shellform.state.json')]).toEqual([false, false]);
  });
});

test("a removed module's scripts and secret commands run in its folder, not in the root", async () => {
  const secrets = { TOKEN: { command: 'touch ../../asked; rm -rf data; echo token' } };
  const module = { resources: { r: { ...resource, create: 'true', for_each: ['a', 'b', 'c'], secrets } } };
  const p = new Project({ modules: { m: { source: 'mods/m' } } }, { 'mods/m/shellform.yaml': module, 'data/x': '' });
  await p.apply();
  for (const name of ['mods', 'asked']) p.remove(name);
  p.spec({ resources: {} });
  await p.apply();
  expect(['data/x', 'asked', 'mods'].map((name) => p.exists(name))).toEqual([true, true, false]);
});

test.each([
  ['absolute', (p) => p.path('app/prod.json')],
  ['relative', () => 'prod.json'],
])("an inner run reads its own state, not the outer run's %s SHELLFORM_STATE", async (_, state) => {
  const inner = '"$NODE" "$BIN" -C ../base output name';
  const create = `${inner} > ../calls; SHELLFORM_STATE=other.json ${inner} 2>> ../calls || echo "$SHELLFORM_STATE" > ../seen`;
  const files = {
    'base/shellform.yaml': { outputs: { name: 'base' } },
    'app/shellform.yaml': { resources: { r: { create } } },
  };
  const p = new Project(undefined, files);
  await p.apply('-C', 'base');
  p.env = { SHELLFORM_STATE: state(p), NODE: process.execPath, BIN: process.env.SHELLFORM_TEST_BIN };
  await p.apply('-C', 'app');
  expect(p.read('calls')).toMatch(/^base\n[\s\S]*Warning: There is no state at other.json/);
  expect(p.read('seen').trim()).toBe(state(p));
});

test('plan --out overwrites no part of the state, and nothing that the plan is made from', async () => {
  const p = new Project({ resources: { r: { create: { file: 'up.sh' } } } }, { 'up.sh': 'true', 'real/.keep': '' });
  symlinkSync('real/s.json', p.path('shellform.state.json'));
  symlinkSync('real', p.path('alias'));
  await p.apply();
  for (const name of ['shellform.state.json', 'real/s.json.journal', 'alias/s.json.backup', 'up.sh']) {
    expect((await p.fails('plan', '--out', name)).stderr).toContain('would overwrite');
  }
  await p.ok('plan', '--out', 'real/s.json.plan');
});
