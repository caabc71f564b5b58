import { expect, test } from 'vitest';
import { testBroughtAlong } from '../script/brought-along.ts';
import { Project } from '../support/project.ts';

testBroughtAlong(() => ({}));

test('an edited helper never replaces, not even through what read then says', async () => {
  const use = '. "$SHELLFORM_HELPERS/lib.sh"; ';
  const scripts = { create: 'echo create >> calls', read: `${use}echo "v=$V" >&3`, delete: 'echo delete >> calls' };
  const resources = {
    fixed: { ...scripts, replace_on: ['scripts', 'drift'] },
    ignoring: { ...scripts, idempotent: true, ignore_changes: ['scripts'] },
    without: { create: 'test -z "${SHELLFORM_HELPERS-}"', helpers: null },
  };
  const project = new Project({ defaults: { helpers: 'lib.sh' }, resources }, { 'lib.sh': 'V=1' });
  await project.apply();
  project.calls();
  project.write('lib.sh', 'V=2');
  await project.ok('refresh');
  expect(await project.actions()).toEqual({ fixed: 'record', ignoring: 'record' });
  await project.apply();
  expect(project.calls()).toEqual([]);
  await project.settled();
});

test('a Node script imports the packages of its project', async () => {
  const create = "import name from 'pkg';\nimport { writeFileSync } from 'node:fs';\nwriteFileSync('calls', name);";
  const project = new Project(undefined, {
    'infra/shellform.yaml': { resources: { app: { interpreter: 'node', create } } },
    'infra/node_modules/other/index.js': '',
    'node_modules/pkg/index.js': 'module.exports = "found";',
  });
  await project.apply('-C', 'infra');
  expect(project.read('infra/calls')).toBe('found');
  expect(project.exists('node_modules/pkg/index.js')).toBe(true);
});

test('an asset or a helper that another resource generates waits for it', async () => {
  const project = new Project({
    resources: {
      app: { assets: { OUT: 'dist' }, helpers: 'dist/lib', create: 'cat "$OUT/a" "$SHELLFORM_HELPERS/lib" >> calls' },
      build: { generates: 'dist', create: 'mkdir dist; echo a > dist/a; echo lib > dist/lib' },
    },
  });
  await project.apply();
  expect(project.calls()).toEqual(['a', 'lib']);
  await project.settled();
});

test('an asset that changes after the plan stales a saved plan, and stops a replacement before its delete', async () => {
  const app = { assets: { A: 'a' }, create: 'cat "$A" >> calls', delete: 'echo delete >> calls' };
  const project = new Project({ resources: { app } }, { a: 'one\n' });
  await project.apply();
  project.write('a', 'two\n');
  await project.ok('plan', '--out', 'plan');
  project.write('a', 'three\n');
  expect((await project.fails('apply', 'plan')).stderr).toContain('have changed since it was made: a');

  project.spec({ resources: { first: { create: 'echo four > a' }, app: { ...app, depends_on: 'first' } } });
  expect((await project.fails('apply', '-y')).stderr).toMatch(/app is not replaced.*the asset A \(a\) has changed/s);
  expect(project.calls()).toEqual(['one']);

  project.spec({ resources: { app: { ...app, ignore_changes: ['assets.A'] } } });
  expect(await project.actions()).toEqual({ first: 'forget' });
});

test('mistakes are located, and name their fix', async () => {
  const resources = {
    binary: { create: 'true', helpers: 'blob' },
    missing: { create: 'true', helpers: '*.sh' },
    twice: { create: 'true', helpers: ['a/lib', 'b/lib'] },
  };
  const project = new Project({ resources }, { blob: Buffer.from([0xff, 0xc0]), 'a/lib': '', 'b/lib': '' });
  const { stderr } = await project.fails('plan');
  for (const text of ['under "assets"', 'is no glob', 'has the same name as a/lib']) {
    expect(stderr).toContain(text);
  }
  expect(stderr.match(/shellform\.yaml:\d+:\d+/g)).toHaveLength(3);

  project.spec({ resources: { own: { create: 'true', generates: 'out', assets: { A: 'out/x' } } } });
  expect((await project.fails('validate')).stderr).toContain('names what this resource itself generates');
});
