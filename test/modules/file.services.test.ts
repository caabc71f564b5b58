import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { startSshd } from '../support/services/sshd.ts';
import { Caller, ODD, passesOwnTests } from './support.ts';

let sshd: Awaited<ReturnType<typeof startSshd>>;
beforeAll(async () => {
  sshd = await startSshd();
});
afterAll(() => sshd?.stop());

const modeOf = (path) => (statSync(path).mode & 0o7777).toString(8);

test('it passes its own tests on this machine', () => passesOwnTests('file'));
test('it passes its own tests over SSH', () => passesOwnTests('file', { ...sshd.env, TEST_HOST: 'box' }));

test('a folder goes over SSH with its bytes and modes, and is swapped whole', async () => {
  const project = new Caller(
    'file',
    { path: `~/-${ODD}`, copy_from: 'site' },
    { defaults: { connection: { host: 'box' } } },
  );
  project.env = sshd.env;
  const bytes = Buffer.from([0, 255, 13, 10]);
  project.write('site/bin/run', bytes);
  project.write('site/old', '');
  chmodSync(project.path('site/bin/run'), 0o750);
  await project.apply();
  const run = sshd.path(`-${ODD}/bin/run`);
  expect([readFileSync(run), modeOf(run)]).toEqual([bytes, '750']);

  chmodSync(run, 0o777);
  expect(await project.actions()).toEqual({ 'module.it.file': 'update' });
  project.remove('site/old');
  await project.apply();
  expect([readdirSync(sshd.path(`-${ODD}`)), modeOf(run)]).toEqual([['bin'], '750']);

  project.remove('site');
  await project.destroy();
  expect(readdirSync(sshd.dir).filter((name) => /^(-|\.shellform)/.test(name))).toEqual([]);
});

test("it leaves someone else's file, a link's target and a folder in its place alone", async () => {
  const project = new Caller('file', { path: 'note', content: 'mine' });
  project.write('note', 'theirs');
  expect((await project.fails('apply', '-y')).all).toContain('"import: true"');
  await project.fails('destroy', '-y');
  expect(project.read('note')).toBe('theirs');
  project.set({ import: true });
  await project.apply();
  expect(project.read('note')).toBe('mine');

  project.remove('note');
  project.write('folder/keep', '');
  symlinkSync('folder', project.path('note'));
  await project.apply();
  expect([lstatSync(project.path('note')).isFile(), readdirSync(project.path('folder'))]).toEqual([true, ['keep']]);

  project.remove('note');
  project.write('note/keep', '');
  expect((await project.fails('destroy', '-y', '--no-refresh')).all).toContain('is a folder');
  expect(project.exists('note/keep')).toBe(true);
});

test('a failed write keeps the old file, and a refusal from sudo does not mean gone', async () => {
  const project = new Caller('file', { path: 'note', content: 'one', sudo: true, owner: String(process.getuid()) });
  // Like sudo, this drops the environment and descriptor 3.
  project.fake('sudo', 'echo "$*" >>calls; shift; exec env -i PATH=/usr/bin:/bin "$@" 3>&-');
  await project.apply();
  await project.settled();
  expect(project.calls().length).toBeGreaterThan(1);

  project.set({ content: 'two', owner: 'no-such-user' });
  await project.fails('apply', '-y');
  expect([project.read('note'), modeOf(project.path('note'))]).toEqual(['one', '644']);
  expect(readdirSync(project.dir).filter((name) => name.startsWith('.shellform.'))).toEqual([]);

  project.fake('sudo', 'echo "a password is required" >&2; exit 1');
  await project.fails('destroy', '-y');
  expect(await project.addresses()).toEqual(['module.it.file']);
});

test('in a file with a default connection, the call must say where the file goes', async () => {
  const spec = (call) => ({
    defaults: { connection: { host: 'box' } },
    modules: { it: { source: 'shellform:file', vars: { path: 'note', content: '' }, ...call } },
  });
  const project = new Project(spec({}));
  expect((await project.fails('validate')).all).toContain('connection: null');
  project.spec(spec({ defaults: { connection: null } }));
  await project.apply();
  expect(project.exists('note')).toBe(true);
});

test.each([
  [{ path: 'a' }, 'either "content" or "copy_from"'],
  [{ path: 'a', content: '', mode: 'u+x' }, 'octal'],
  [{ path: 'a/..', content: '' }, 'must end in the name'],
])('it refuses %j in the plan', async (vars, message) => {
  const { all } = await new Caller('file', vars).fails('plan');
  expect(all).toContain(message);
  expect(all).toMatch(/^ +shellform\.yaml:2:3$/m);
});
