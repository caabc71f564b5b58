import { cpSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { applied, Scripted } from '../support/scripted.ts';

const where = 'echo "$PWD" >> "$WORLD/calls"';
const local = { create: 'touch made', read: '[ -e made ] || exit 44', delete: 'rm made' };

test('scripts run in the folder of their spec, or in working_directory', async () => {
  const resources = { a: { create: where }, b: { create: where, working_directory: 'sub', depends_on: ['a'] } };
  const modules = { m: { source: 'sub/m', depends_on: ['b'] } };
  const p = new Scripted({}, {}, { 'infra/shellform.yaml': { resources, modules } });
  p.write('infra/sub/m/shellform.yaml', { resources: { c: { create: where } } });
  const calls = await p.applyCalls('-f', 'infra/shellform.yaml');
  expect(calls).toEqual(['infra', 'infra/sub', 'infra/sub/m'].map((name) => p.path(name)));
  await p.settled('-C', 'infra');
});

test('a moved checkout changes nothing, and its scripts run in the new place', async () => {
  const module = { resources: { r: { ...local, watch: ['*.yaml'], environment: { DIR: '${{ path.dir }}' } } } };
  const resources = { a: { ...local, create: { file: 'up.sh' }, working_directory: 'm/work' } };
  const files = { 'm/shellform.yaml': module, 'up.sh': local.create, 'm/work/keep': '' };
  const first = await applied(resources, { modules: { m: { source: './m' } } }, files);
  expect(first.read('shellform.state.json')).not.toContain(first.dir);
  const second = new Scripted({});
  cpSync(first.dir, second.path('a new plaçe'), { recursive: true });
  await second.settled('-C', 'a new plaçe');
  await second.destroy('-C', 'a new plaçe');
  expect([first.exists('m/made'), second.exists('a new plaçe/m/made')]).toEqual([true, false]);
});

test('a removed module whose folder is gone is deleted in that folder, which is there only for the moment', async () => {
  const files = { 'm/shellform.yaml': { resources: { r: { delete: { file: 'down.sh' } } } }, 'm/down.sh': where };
  const p = await applied({}, { modules: { m: { source: './m' } } }, files);
  p.remove('m');
  p.declare({});
  expect(await p.applyCalls()).toEqual([p.path('m')]);
  expect(p.exists('m')).toBe(false);
});

test('a delete never runs elsewhere because its working_directory is gone', async () => {
  const p = await applied({ a: { delete: where, working_directory: 'build' } }, {}, { 'build/keep': '' });
  p.remove('build');
  p.declare({});
  const { all, calls } = await p.failedApply();
  expect(calls).toEqual([]);
  expect(all).toContain('build');
});

test('a working_directory can be made by a dependency', async () => {
  const p = await applied({
    a: { create: 'mkdir made; echo dir=made >&3' },
    b: { ...local, working_directory: '${{ resources.a.outputs.dir }}' },
  });
  expect(p.exists('made/made')).toBe(true);
  await p.settled();
});

test('a renamed working_directory is only recorded', async () => {
  const p = await applied({ a: { ...local, working_directory: 'old' } }, {}, { 'old/keep': '' });
  renameSync(p.path('old'), p.path('new'));
  p.declare({ a: { ...local, working_directory: 'new' } });
  expect(await p.actions()).toEqual({ a: 'record' });
  await p.destroy();
  expect(p.exists('new/made')).toBe(false);
});

test("a module's renamed folder is only recorded", async () => {
  const files = { 'old/shellform.yaml': { resources: { r: local } } };
  const p = await applied({}, { modules: { m: { source: './old' } } }, files);
  renameSync(p.path('old'), p.path('new'));
  p.declare({}, { modules: { m: { source: './new' } } });
  expect(await p.actions()).toEqual({ 'module.m.r': 'record' });
  await p.destroy();
  expect(p.exists('new/made')).toBe(false);
});

test('another working_directory, with the first still there, gets a warning whose advice loses nothing', async () => {
  const p = await applied({ a: { ...local, working_directory: 'old' } }, {}, { 'old/keep': '', 'new/keep': '' });
  p.declare({ a: { ...local, working_directory: 'new' } });
  expect((await p.ok('plan')).all).toMatch(/Warning.*old[\s\S]*--replace a/);
  await p.apply('--replace', 'a');
  expect([p.exists('old/made'), p.exists('new/made')]).toEqual([false, true]);
});
