import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { execa } from 'execa';
import { afterEach, expect, test, vi } from 'vitest';
import { FileStore } from '../../src/state/stores/file/store.ts';
import { Project, temporaryFolder, until, waitForFile } from '../support/project.ts';
import { fileBackend } from './backends.ts';
import { historyConformance, historyOf, outline } from './history-conformance.ts';
import { filesIn, put, TestState } from './support.ts';

afterEach(() => vi.restoreAllMocks());

historyConformance(fileBackend());

test('each run that changes a record says who changed what and why, and holds no value', async () => {
  const web = { environment: { TAG: '${{ vars.tag }}' }, create: 'true', update: '[ "$TAG" != bad-telltale ]' };
  const db = { create: 'touch db', read: 'echo "size=$(cat db)" >&3' };
  const project = new Project({ vars: { tag: 'first-telltale' }, resources: { web, db } });
  const git = (...args) =>
    execa('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: project.dir });
  await git('init');
  await git('commit', '--allow-empty', '-m', 'Start');
  const { stdout: commit } = await git('rev-parse', 'HEAD');
  project.env.CI_JOB_URL = 'https://ci:telltale@ci.example.com/jobs/7?token=telltale';

  await project.apply();
  await project.apply();
  await git('pack-refs', '--all');
  await project.fails('apply', '-y', '--var', 'tag=bad-telltale');
  project.write('db', 'drift-telltale');
  await project.ok('refresh');
  await project.ok('state', 'mv', 'db', 'old');
  await project.ok('import', 'db');
  expect(await outline(project)).toEqual([
    ['import', 'succeeded', 'import db'],
    ['state mv', 'succeeded', 'move old'],
    ['refresh', 'succeeded', 'record db'],
    ['apply', 'failed', 'update web failed'],
    ['apply', 'succeeded', 'create db', 'create web'],
  ]);
  expect(project.read('shellform.state.json.history')).not.toContain('telltale');

  const origin = { user: userInfo().username, host: hostname(), commit, job_url: 'https://ci.example.com/jobs/7' };
  expect(await historyOf(project, 'web', '--since', '7d')).toMatchObject([
    { ...origin, changes: [{ address: 'web', action: 'update', reasons: ['environment.TAG changed'] }] },
    { ...origin, changes: [{ address: 'web', action: 'create' }] },
  ]);
  expect(await historyOf(project, '--since', '1ms')).toEqual([]);
  expect((await project.ok('history', 'db')).stdout).toMatch(
    / UTC {2}state mv succeeded .*\n {2}move +old: moved from db\n/,
  );
});

test('an interrupted apply says so, and a history that is damaged or cannot be written only warns', async () => {
  const project = new Project({ resources: { a: { create: `touch started; ${waitForFile('go')}` } } });
  const run = project.start(['apply', '-y']);
  let said = '';
  run.all.on('data', (text) => (said += text));
  await until(() => project.exists('started'));
  run.kill('SIGTERM');
  await until(() => /interrupt|stopping/i.test(said));
  project.write('go', '');
  await run;
  expect(await outline(project)).toEqual([['apply', 'interrupted', 'create a']]);

  project.write('shellform.state.json.history', '{"runs": [');
  expect((await project.ok('history')).stderr).toContain('shellform.state.json.history cannot be read');
  expect((await project.apply('--replace', 'a')).stderr).toContain('A new history starts with this run');
  expect(await outline(project)).toEqual([['apply', 'succeeded', 'replace a']]);

  project.remove('shellform.state.json.history');
  project.write('shellform.state.json.history/in-the-way', '');
  expect((await project.destroy()).stderr).toContain('The history cannot be written');
  expect(await project.addresses()).toEqual([]);
});

const DAY = 86_400_000;

/** Adds a run of about 8 kB, so that eight fill a page. */
async function addRun(state, id, day, options = {}) {
  const started = new Date(day * DAY).toISOString();
  const origin = () => ({ id: String(id), started, user: 'u', host: 'h', command: 'run' });
  const session = await state.open({ origin, ...options });
  session.history.note({ address: 'a', action: 'run', reasons: ['x'.repeat(8200)] });
  await session.history.save();
  await session.close();
}

async function idsIn(state, options = {}) {
  return (await (await state.open({ access: 'peek', ...options })).readHistory()).map(({ id }) => Number(id));
}

const countdown = (from, length) => Array.from({ length }, (_, index) => from - index);

test('90 days and 200 runs are kept, and a run costs no more as the history grows', async () => {
  const state = new TestState();
  const [reads, writes] = ['readHistory', 'write'].map((method) => vi.spyOn(FileStore.prototype, method));
  const costs = [];
  const add = async (id, day) => {
    for (const spy of [reads, writes]) spy.mockClear();
    await addRun(state, id, day);
    costs.push([reads.mock.calls.length, writes.mock.calls.reduce((sum, [, content]) => sum + content.length, 0)]);
  };
  for (let id = 1; id <= 240; id++) await add(id, id < 200 ? 0 : 90);
  expect(await idsIn(state)).toEqual(countdown(240, 240));
  for (let id = 241; id <= 296; id++) await add(id, 500);
  expect(await idsIn(state)).toEqual(countdown(296, 200));
  expect(readdirSync(state.dir)).toHaveLength(200 / 8 + 1);
  expect(Math.max(...costs.map(([count]) => count))).toBeLessThanOrEqual(5);
  expect(Math.max(...costs.map(([, bytes]) => bytes))).toBeLessThan(140_000);
  expect(state.warnings()).toEqual([]);
});

test.each([
  { from: undefined, to: 'new' },
  { from: 'old', to: 'new' },
])('after a crash at any point of a rekey from $from, the history opens with the state', async ({ from, to }) => {
  const original = new TestState();
  await original.write([put('a')], { passphrase: from });
  for (let id = 1; id <= 10; id++) await addRun(original, id, 0, { passphrase: from });
  const real = FileStore.prototype.write;
  for (let allowed = 0, crashed = true; crashed; allowed++) {
    const state = new TestState();
    cpSync(original.dir, state.dir, { recursive: true });
    let writes = 0;
    vi.spyOn(FileStore.prototype, 'write').mockImplementation(function (...args) {
      crashed = writes++ >= allowed;
      return crashed ? Promise.reject(new Error('crashed')) : real.apply(this, args);
    });
    const session = await state.open({ passphrase: from, rescueDir: temporaryFolder() });
    await session.rekey(to).catch(() => undefined);
    await session.close();
    vi.restoreAllMocks();

    const isSwitched = !readFileSync(state.path()).equals(readFileSync(original.path()));
    const passphrase = isSwitched ? to : from;
    expect(await idsIn(state, { passphrase }), `after ${allowed} writes`).toEqual(countdown(10, 10));
    await addRun(state, 11, 0, { passphrase });
    const stored = ['.history', '.history-1'].map((part) => readFileSync(state.path(part), 'utf8')).join();
    expect(new Set(stored.match(/"salt": ".*"/g)).size).toBe(passphrase ? 1 : 0);
    expect(stored.includes('xxxxxxxx')).toBe(!passphrase);
  }
});

test('a damaged page costs only its own runs, and the first encrypted change encrypts the rest', async () => {
  const state = new TestState();
  await state.write([put('a')]);
  for (let id = 1; id <= 18; id++) await addRun(state, id, 0);
  writeFileSync(state.path('.history-2'), '');
  await state.write([put('b')], { passphrase: 'new' });
  expect(Object.values(filesIn(state.dir)).join()).not.toContain('xxxxxxxx');
  expect(await idsIn(state, { passphrase: 'new' })).toEqual([18, 17, ...countdown(8, 8)]);
  expect(state.warnings().at(-1)).toContain('history-2 cannot be read');
});
