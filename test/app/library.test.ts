import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { Project, until, waitForFile } from '../support/project.ts';

const { openProject } = createRequire(process.env.SHELLFORM_TEST_BIN)('../lib/index.cjs');

const yes = { approve: () => true };
const SPEC = {
  vars: { size: { type: 'number' }, token: { default: 'quiet-token', sensitive: true } },
  resources: {
    a: { environment: { TOKEN: '${{ vars.token }}' }, create: 'echo "using $TOKEN"; touch a', delete: 'rm a' },
    b: { create: 'touch b', delete: 'rm b', depends_on: ['a'] },
  },
  outputs: { size: '${{ vars.size }}', token: '${{ vars.token }}' },
};
const open = (p, options = {}) => openProject({ dir: p.dir, ...options });
const rejection = (promise) =>
  promise.then(
    () => expect.fail('it succeeded'),
    (error) => error,
  );

test('plans, events, summaries and outputs are the masked documents of --json', async () => {
  const [p, twin] = [new Project(SPEC), new Project(SPEC)];
  const events = [];
  const project = await open(p, { vars: { size: 3 }, onEvent: (event) => events.push(event) });
  expect(await project.plan()).toEqual(await p.plan('--var', 'size=3'));
  events.length = 0;
  const summary = await project.apply(yes);
  const printed = (await twin.apply('--json', '--var', 'size=3')).stdout.split('\n').map((line) => JSON.parse(line));
  const stable = ({ time: _, elapsed_ms: _ms, job: _job, ...rest }) => rest;
  expect(events.map(stable)).toEqual(printed.map(stable));
  expect(events.at(-1)).toMatchObject(summary);
  expect(JSON.stringify(events)).toContain('using (sensitive)');
  expect(await project.outputs()).toEqual({ size: 3, token: '(sensitive)' });
  expect((await (await open(p, { showSensitive: true })).outputs()).token).toBe('quiet-token');
  expect((await project.apply()).done).toEqual([]);
  await project.destroy(yes);
  expect([p.exists('a'), p.exists('b')]).toEqual([false, false]);
});

test('a saved plan keeps its target, and is stale the second time', async () => {
  const p = new Project(SPEC);
  const project = await open(p, { vars: { size: 1 } });
  await project.plan({ target: ['a'], out: 'saved' });
  expect((await project.apply({ plan: 'saved' })).done).toEqual([{ address: 'a', action: 'create' }]);
  await expect(project.apply({ plan: 'saved' })).rejects.toMatchObject({ code: 'stale_plan' });
});

test.each([
  ['not_approved', {}, {}],
  ['not_approved', {}, { approve: async () => 'no' }],
  ['usage', {}, { ...yes, targets: ['a'] }],
  ['usage', {}, { ...yes, target: 'a' }],
  ['usage', {}, { ...yes, plan: 'saved' }],
  ['usage', { parallelism: 0 }, yes],
  ['invalid_spec', { vars: { size: 'many' } }, yes],
  ['invalid_spec', { vars: { size: 1, szie: 2 } }, yes],
  ['invalid_plan', {}, { plan: 'shellform.yaml' }],
  ['state_unreadable', { state: 'shellform.yaml' }, yes],
  ['not_found', { dir: '/dev/null/nothing' }, yes],
  ['interrupted', { signal: AbortSignal.abort() }, yes],
])('an apply changes nothing and rejects with %s for %j and %j', async (code, options, request) => {
  const p = new Project(SPEC);
  const applying = open(p, { vars: { size: 1 }, ...options }).then((project) => project.apply(request));
  await expect(applying).rejects.toMatchObject({ name: 'ShellformError', code });
  expect(p.exists('a')).toBe(false);
});

test('a failed script rejects with its log and the summary, and later runs say what is in the way', async () => {
  const resources = {
    good: { create: 'true', delete: 'true', prevent_destroy: true },
    bad: { create: 'echo why; false', read: 'true' },
  };
  const project = await open(new Project({ resources }));
  const error = await rejection(project.apply(yes));
  expect(error).toMatchObject({ code: 'script_failed', errors: [{ address: 'bad', log: ['why'] }] });
  expect(error.summary.done).toEqual([{ address: 'good', action: 'create' }]);
  expect((await rejection(project.plan())).code).toBe('unresolved');
  expect((await rejection(project.destroy({ ...yes, target: ['good'] }))).code).toBe('prevent_destroy');
});

test('a signal lets the running script finish, starts no other, and frees the lock', async () => {
  const resources = { a: { create: `touch began; ${waitForFile('go')}` }, b: { create: 'true', depends_on: ['a'] } };
  const p = new Project({ resources });
  const stop = new AbortController();
  const applying = rejection((await open(p, { signal: stop.signal })).apply(yes));
  await until(() => p.exists('began'));
  expect((await rejection((await open(p)).plan())).code).toBe('locked');
  stop.abort();
  p.write('go', '');
  expect(await applying).toMatchObject({ code: 'interrupted', summary: { done: [{ address: 'a' }] } });
  expect(await p.actions()).toEqual({ b: 'create' });
});

test('a callback that throws, or an approval that never comes, ends the call and frees the lock', async () => {
  const p = new Project({ resources: { a: { create: 'true' } } });
  const mine = new Error('mine');
  const fail = () => {
    throw mine;
  };
  await expect((await open(p)).apply({ approve: fail })).rejects.toBe(mine);
  await expect((await open(p, { onEvent: fail })).apply(yes)).rejects.toBe(mine);
  const stop = new AbortController();
  const never = () => new Promise(() => stop.abort());
  expect((await rejection((await open(p, { signal: stop.signal })).apply({ approve: never }))).code).toBe(
    'interrupted',
  );
  expect(await p.actions()).toEqual({ a: 'create' });
});

test.each([
  ['ErrorCode', 'src/model/diagnostic.ts'],
  ['Action', 'src/model/plan.ts'],
])('the shipped types and the manual list every %s', (name, source) => {
  const read = (file) => readFileSync(join(REPOSITORY, file), 'utf8');
  const members = (file) => new RegExp(`type ${name} =([^;]*);`).exec(read(file))[1].match(/\w+/g);
  expect(members('lib/index.d.cts')).toEqual(members(source));
  expect(members(source).filter((member) => !read('docs/output.md').includes(`\`${member}\``))).toEqual([]);
});

test('guards and forced updates are options too', async () => {
  const p = new Project({ resources: { a: { create: 'true', update: 'true', delete: 'touch deleted' } } });
  const project = await open(p);
  await project.apply({ ...yes, allow: ['create'] });
  expect((await project.apply({ ...yes, update: ['a'] })).done).toEqual([{ address: 'a', action: 'update' }]);
  expect(await rejection(project.destroy({ ...yes, maxDeletes: 0 }))).toMatchObject({ code: 'guard' });
  expect(await rejection(project.destroy({ ...yes, allow: 'delete' }))).toMatchObject({ code: 'usage' });
  expect(p.exists('deleted')).toBe(false);
  await project.destroy({ ...yes, maxDeletes: 0, overrideGuard: true });
  expect(p.exists('deleted')).toBe(true);
});

test('timeout ends a call whose script hangs, and leaves the state unlocked for the next', async () => {
  const p = new Project({ data: { slow: { read: waitForFile('go') } } });
  const error = await rejection((await open(p, { timeout: '300ms' })).apply(yes));
  expect(error).toMatchObject({ code: 'interrupted' });
  expect(error.errors.at(-1).message).toContain('timed out after 300ms');
  p.write('go', '');
  await (await open(p, { timeout: '1h' })).apply(yes);
});
