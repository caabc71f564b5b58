import { describe, expect, test } from 'vitest';
import { applied, holding, plain, readable, updatable } from '../support/scripted.ts';

describe('moved_from', () => {
  test('moves the record with its id, runs nothing, and is then idle', async () => {
    const p = await applied({ a: plain() });
    const { id } = await p.record('a');
    p.declare({ b: plain({ moved_from: ['earlier', 'a'] }) });
    expect((await p.plan()).changes).toMatchObject([{ address: 'b', action: 'move', moved_from: 'a' }]);
    expect(await p.applyCalls()).toEqual([]);
    expect((await p.record('b')).id).toBe(id);
    await p.settled();
  });

  test('goes together with an update, and with keys that come and go', async () => {
    const p = await applied({ a: updatable(holding(1, { for_each: ['x', 'y'] })) });
    p.declare({ b: updatable(holding(2, { for_each: ['y', 'z'], moved_from: 'a' })) });
    expect((await p.applyCalls()).sort()).toEqual(['create b[z]', 'delete b[x]', 'update b[y]']);
  });

  test('takes one instance out of a for_each', async () => {
    const p = await applied({ a: plain({ for_each: ['x', 'y'] }) });
    p.declare({ a: plain({ for_each: ['y'] }), b: plain({ moved_from: 'a[x]' }) });
    expect(await p.actions()).toEqual({ b: 'move' });
  });

  test.each([
    ['its own block', { u: plain({ for_each: ['anne'], moved_from: 'u[ann]' }) }],
    ['another block', { v: plain({ for_each: ['anne'], moved_from: 'u[ann]' }) }],
    [
      'a block whose keys are not known yet',
      { k: plain(), u: plain({ for_each: ['${{ resources.k.text }}'], moved_from: 'u[ann]' }) },
    ],
  ])('refuses to move an instance to %s, which lacks its key', async (_, resources) => {
    const p = await applied({ u: plain({ for_each: ['ann'] }) });
    p.declare(resources);
    const { calls, all } = await p.failedApply();
    expect(calls).toEqual([]);
    expect(all).toContain("state mv 'u[ann]'");
  });

  test('refuses the same for a module instance, and is idle after state mv', async () => {
    const calling = (fields) => ({ modules: { m: { source: 'm.yaml', ...fields } } });
    const p = await applied({}, calling({ for_each: ['ann'] }), { 'm.yaml': { resources: { a: plain() } } });
    p.declare({}, calling({ for_each: ['anne'], moved_from: 'module.m[ann]' }));
    expect((await p.failedApply()).calls).toEqual([]);
    await p.ok('state', 'mv', 'module.m[ann].a', 'module.m[anne].a');
    await p.settled();
  });

  test('gives an instance to the most specific entry, whatever the order', async () => {
    const p = await applied({ a: plain({ for_each: ['x', 'y', 'z'] }) });
    p.declare(
      { b: plain({ for_each: ['y'], moved_from: 'a' }), c: plain({ moved_from: 'a[x]' }) },
      { forget: ['a[z]'] },
    );
    expect(await p.actions()).toEqual({ 'a[z]': 'forget', 'b[y]': 'move', c: 'move' });
  });

  test.each([
    ['name', { v: plain({ for_each: ['ann'], moved_from: 'typo' }) }],
    ['key', { u: plain({ for_each: ['anne'], moved_from: 'u[an]' }) }],
  ])('warns of a mistyped %s that would delete and create', async (_, resources) => {
    const p = await applied({ u: plain({ for_each: ['ann'] }) });
    p.declare(resources);
    expect((await p.ok('plan')).stderr).toMatch(/not on record.*deletes u\[ann\]/s);
  });

  test('says nothing of an entry that has done its work', async () => {
    const p = await applied({ u: plain({ for_each: ['ann'], moved_from: 'old' }) });
    p.declare({ u: plain({ for_each: ['bo'], moved_from: 'old' }) });
    expect((await p.ok('plan')).stderr).toBe('');
  });

  test('fires no trigger, and keeps the order of deletes', async () => {
    const p = await applied({ a: plain(), user: plain({ replace_triggered_by: ['a'] }) });
    p.declare({ b: plain({ moved_from: 'a' }), user: plain({ replace_triggered_by: ['b'] }) });
    expect(await p.applyCalls()).toEqual([]);
    await p.destroy();
    p.expectOrder('delete user', 'delete b');
  });

  test.each([
    ['the source is still in the spec', { a: plain(), c: plain({ moved_from: 'a' }) }],
    ['both are on record', { b: plain({ moved_from: 'a' }) }],
    ['two claim one source', { c: plain({ moved_from: 'a' }), d: plain({ moved_from: 'a' }) }],
    ['there is no telling which instance it becomes', { c: plain({ moved_from: 'a', for_each: ['x', 'y'] }) }],
  ])('is an error if %s', async (_, resources) => {
    const p = await applied({ a: plain(), b: plain() });
    p.declare(resources);
    expect((await p.failedApply()).calls).toEqual([]);
    expect(await p.addresses()).toEqual(['a', 'b']);
  });
});

describe('forget', () => {
  test('drops a block or an instance without running anything, and is then idle', async () => {
    const p = await applied({ a: readable(), b: plain({ for_each: ['x', 'y'] }) });
    p.declare({ b: plain({ for_each: ['y'] }) }, { forget: ['a', 'b[x]'] });
    expect(await p.actions()).toEqual({ a: 'forget', 'b[x]': 'forget' });
    await p.apply();
    expect(p.timeline()).toEqual([]);
    await p.settled();
  });

  test('holds in a destroy', async () => {
    const p = await applied({ a: plain(), b: plain() });
    p.declare({ b: plain() }, { forget: ['a'] });
    expect(await p.destroyCalls()).toEqual(['delete b']);
  });

  test.each(['a', 'a[x]'])('refuses %s, which is still in the spec', async (address) => {
    const p = await applied({ a: plain({ for_each: ['x'] }) });
    p.declare({ a: plain({ for_each: ['x'] }) }, { forget: [address] });
    expect((await p.failedApply()).all).toContain('forget');
  });
});

describe('the state commands', () => {
  const resources = { a: plain(holding('one')), b: plain({ for_each: ['x', 'y'], depends_on: ['a'] }) };

  test('list and show what is on record', async () => {
    const p = await applied(resources);
    expect(await p.addresses()).toEqual(['a', 'b[x]', 'b[y]']);
    expect(await p.addresses('b')).toEqual(['b[x]', 'b[y]']);
    const shown = JSON.parse((await p.ok('state', 'show', 'a', '--json')).stdout);
    expect(shown).toMatchObject({ address: 'a', environment: { VALUE: 'one' }, outputs: { value: 'one' } });
    expect((await p.ok('state', 'show', 'b["x"]')).stdout).toContain('b[x]');
    expect((await p.fails('state', 'show', 'b')).all).toContain('b[y]');
  });

  test('rm forgets without deleting, and all or nothing', async () => {
    const p = await applied(resources);
    await p.fails('state', 'rm', 'a', 'nope');
    await p.ok('state', 'rm', 'b');
    expect(p.calls()).toEqual([]);
    expect(await p.actions()).toEqual({ 'b[x]': 'create', 'b[y]': 'create' });
  });

  test('rm keeps the order of what lay on either side', async () => {
    const p = await applied({ a: plain(), b: plain({ depends_on: ['a'] }), c: plain({ depends_on: ['b'] }) });
    await p.ok('state', 'rm', 'b');
    await p.destroy();
    p.expectOrder('delete c', 'delete a');
  });

  test('mv renames a block, gives a key, and takes dependents along', async () => {
    const p = await applied(resources);
    await p.ok('state', 'mv', 'a', 'c[k]');
    await p.ok('state', 'mv', 'b', 'd');
    p.declare({ c: { ...resources.a, for_each: ['k'] }, d: { ...resources.b, depends_on: ['c'] } });
    await p.settled();
  });

  test('mv moves a resource into a module', async () => {
    const p = await applied({ a: plain() }, {}, { 'm.yaml': { resources: { a: plain() } } });
    await p.ok('state', 'mv', 'a', 'module.m.a');
    p.declare({}, { modules: { m: { source: 'm.yaml' } } });
    await p.settled();
  });

  test('mv never writes over a record', async () => {
    const p = await applied(resources);
    await p.fails('state', 'mv', 'a', 'b[x]');
    await p.fails('state', 'mv', 'b', 'c[one]');
    expect(await p.addresses()).toEqual(['a', 'b[x]', 'b[y]']);
  });
});
