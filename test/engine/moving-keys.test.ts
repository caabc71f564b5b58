import { expect, test } from 'vitest';
import { applied, holding, plain, Scripted, updatable } from '../support/scripted.ts';

test('a map gives instances new keys, and moves resources into a module', async () => {
  const files = { 'm/shellform.yaml': { resources: { role: plain(), grant: plain({ for_each: ['x'] }) } } };
  const project = await applied(
    {
      user: plain({ for_each: ['ann', 'bo'] }),
      web: plain(),
      old_role: plain(),
      old_grant: plain(),
      roles: plain({ for_each: ['eu'] }),
    },
    { modules: { pool: { source: './m', for_each: ['a'] } } },
    files,
  );
  project.declare(
    {
      user: plain({ for_each: ['anne', 'bo'], moved_from: { anne: 'user[ann]' } }),
      web: plain({ for_each: ['eu', 'us'], moved_from: { eu: 'web' } }),
    },
    {
      modules: {
        pool: { source: './m', for_each: ['b'], moved_from: { b: 'module.pool[a]' } },
        one: { source: './m', moved_from: { role: 'old_role', 'grant[x]': 'old_grant' } },
        many: { source: './m', for_each: ['eu'], moved_from: { role: 'roles' } },
      },
    },
  );
  const moves = (await project.plan()).changes.filter(({ action }) => action === 'move');
  expect(Object.fromEntries(moves.map((each) => [each.moved_from, each.address]))).toEqual({
    'user[ann]': 'user[anne]',
    web: 'web[eu]',
    old_role: 'module.one.role',
    old_grant: 'module.one.grant[x]',
    'roles[eu]': 'module.many[eu].role',
    'module.pool[a].role': 'module.pool[b].role',
    'module.pool[a].grant[x]': 'module.pool[b].grant[x]',
  });
  expect((await project.applyCalls()).sort()).toEqual(['create module.many[eu].grant[x]', 'create web[us]']);
  await project.settled();
});

test('a move to a key that a deferred for_each lacks deletes nothing, in that apply or the next', async () => {
  const resources = (names, moved_from) => ({
    list: updatable(holding(names)),
    member: plain({ for_each: '${{ resources.list.outputs.value.split(",") }}', moved_from }),
  });
  const project = await applied({ user: plain({ for_each: ['ann', 'bo'] }) });
  project.declare(resources('anne,bo', ['user[ann]', 'user[bo]']));
  const first = await project.failedApply();
  expect(first).toEqual({ all: expect.stringContaining('the spec has no member[ann]'), calls: ['create list'] });
  expect(await project.failedApply()).toEqual({
    all: expect.stringContaining('the spec has no member[ann]'),
    calls: [],
  });

  project.declare(resources('bo,anne', { anne: 'user[ann]', bo: 'user[bo]' }));
  expect(await project.applyCalls()).toEqual(['update list']);
  expect(await project.addresses()).toEqual(['list', 'member[anne]', 'member[bo]']);
  project.declare(resources('bo', { anne: 'user[ann]', bo: 'user[bo]' }));
  expect(await project.applyCalls()).toEqual(['update list', 'delete member[anne]']);
});

test('nor does one that a run with --target has stored', async () => {
  const project = await applied({ user: plain({ for_each: ['ann'] }), list: updatable(holding('anne')) });
  const member = plain({ for_each: ['${{ resources.list.outputs.value }}'], moved_from: 'user[ann]' });
  project.declare({ list: updatable(holding('anne')), member, other: plain() });
  await project.apply('--target', 'other');
  expect(await project.failedApply()).toEqual({
    all: expect.stringContaining('the spec has no member[ann]'),
    calls: [],
  });
});

test('bad maps are located errors', async () => {
  const project = new Scripted(
    { a: plain({ moved_from: { x: 'old' } }), b: plain({ for_each: [], moved_from: { x: 'a', y: ['z'] } }) },
    { modules: { m: { source: './m', moved_from: { rol: 'gone', 'role[k]': 'lost' } } } },
    { 'm/shellform.yaml': { resources: { role: plain() } } },
  );
  const { all } = await project.fails('validate');
  for (const text of [
    'to "a", which has no "for_each"',
    'names a, which is still',
    'must be an address',
    'Did you mean "role"?',
    '"role" has no',
  ]) {
    expect(all).toContain(text);
  }
});
