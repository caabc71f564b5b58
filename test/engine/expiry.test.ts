import { expect, test } from 'vitest';
import { applied, complete, holding, plain, readable, Scripted, updatable } from '../support/scripted.ts';

/** Sets each record's clock back by this many days. Null takes it away. */
async function age(project, days) {
  const state = JSON.parse((await project.ok('state', 'pull')).stdout);
  const time = days === null ? undefined : new Date(Date.now() - days * 86_400_000).toISOString();
  for (const record of Object.values(state.resources)) record.renewed_at = time;
  project.write('aged.json', JSON.stringify(state));
  await project.ok('state', 'push', 'aged.json');
  return time;
}

test('an expired instance is updated or replaced, and only a renewal that succeeds resets its clock', async () => {
  const resources = (value) => ({
    token: updatable(holding(value, { expires_after: '30d' })),
    key: plain({ expires_after: '29d24h' }),
    root: plain({ expires_after: '30d', prevent_destroy: true }),
  });
  const project = await applied(resources('a'));
  const time = await age(project, 29);
  project.declare(resources('b'));
  expect(await project.applyCalls()).toEqual(['update token']);
  expect((await project.record('token')).renewed_at).toBe(time);

  await age(project, 31);
  expect((await project.failOnce('update token')).calls.sort()).toEqual(['create key', 'delete key', 'update token']);
  expect((await project.change('token')).reasons).toContain('it has expired');
  expect(await project.applyCalls()).toEqual(['update token']);
  const { changes, notices } = JSON.parse((await project.exits(2, 'plan', '--json', '--detailed-exitcode')).stdout);
  expect(changes).toEqual([]);
  expect(notices).toEqual([{ address: 'root', message: expect.stringContaining('It has expired') }]);
});

test('a record with no time starts counting at the next apply, and a saved plan keeps its time', async () => {
  const project = await applied({ token: updatable({ expires_after: '30d' }) });
  await age(project, null);
  project.declare({ token: updatable({ expires_after: '1ms' }) });
  expect(await project.change('token')).toMatchObject({ action: 'record', reasons: ['expires_after starts counting'] });
  expect(await project.applyCalls()).toEqual([]);
  expect(await project.actions()).toEqual({ token: 'update' });

  project.declare({ token: updatable({ expires_after: '30d' }), other: plain() });
  await project.ok('plan', '--out', 'saved');
  project.write('later.cjs', 'const { now } = Date; Date.now = () => now() + 31 * 86_400_000;');
  project.env.NODE_OPTIONS = '--require ./later.cjs';
  expect(await project.applyCalls('saved')).toEqual(['create other']);
  expect(await project.actions()).toEqual({ token: 'update' });
});

test('update_after_import updates what is imported, even if that takes a second run', async () => {
  const wanted = (fields) => complete(holding('new', { update_after_import: true, ...fields }));
  const project = new Scripted({ a: wanted({ import: true }), b: wanted(), c: complete({ import: true }) });
  for (const name of ['a', 'b', 'c']) project.setObject(name, 'old');
  await project.ok('import', 'b');
  expect((await project.change('c')).reasons).toContain('it is taken as it is, and not updated');
  expect((await project.failOnce('update a')).calls.sort()).toEqual(['update a', 'update b']);
  expect(await project.applyCalls()).toEqual(['update a']);
  expect(['a', 'b', 'c'].map((name) => project.object(name))).toEqual(['new', 'new', 'old']);
  await project.settled();
});

test('bad values are located errors', async () => {
  const project = new Scripted({
    a: plain({ expires_after: '1 month' }),
    b: plain({ expires_after: 0 }),
    c: readable({ update_after_import: true }),
    d: plain({ timeout: '30d' }),
  });
  const { all } = await project.fails('validate');
  expect(all).toMatch(/a.expires_after must be a duration such as 12h or 30d/);
  expect(all).toContain('"expires_after" is zero');
  expect(all).toContain('"update_after_import" needs a script that updates');
  expect(all).toContain('at most 576h');
});
