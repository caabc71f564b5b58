import { describe, expect, test } from 'vitest';
import { applied, holding, plain, readable, Scripted, scripts } from '../support/scripted.ts';

const HALF_MADE = `${scripts.create}\n[ -e "$WORLD/finish" ]`;

async function failed(resources) {
  const p = new Scripted(resources);
  await p.failOnce('create a');
  p.forgetLogs();
  return p;
}

/** Its create wrote a result and then failed. The next one succeeds. */
async function tainted(fields = {}) {
  const p = new Scripted({ a: plain({ create: HALF_MADE, ...fields }) });
  await p.failedApply();
  p.write('finish', '');
  p.forgetLogs();
  return p;
}

describe('a failed instance in the spec', () => {
  test('is created again, with the same id and no delete', async () => {
    const p = await failed({ a: readable() });
    const { id, status } = await p.record('a');
    expect(status).toBe('failed');
    expect(await p.applyCalls()).toEqual(['create a']);
    expect(await p.record('a')).toMatchObject({ id, status: 'ready' });
  });

  test('is not deleted when its triggers change or --replace names it', async () => {
    const p = await failed({ a: plain({ triggers: 1 }) });
    p.declare({ a: plain({ triggers: 2 }) });
    expect(await p.applyCalls('--replace', 'a')).toEqual(['create a']);
  });

  test('is an error that names the ways out if read finds an object', async () => {
    const p = await failed({ a: readable() });
    p.setObject('a', 'theirs');
    const { all, calls } = await p.failedApply();
    for (const way of ['--delete-failed', 'import', 'state rm']) expect(all).toContain(way);
    expect(calls).toEqual([]);
  });

  test('is replaced with --delete-failed', async () => {
    const p = await failed({ a: readable() });
    p.setObject('a', 'half');
    expect(await p.applyCalls('--delete-failed')).toEqual(['delete a', 'create a']);
    await p.settled();
  });

  test('is adopted by the import command', async () => {
    const p = await failed({ a: readable() });
    p.setObject('a', 'theirs');
    await p.ok('import', 'a');
    await p.settled();
    expect(p.calls()).toEqual([]);
  });

  test('is adopted by the import field', async () => {
    const p = await failed({ a: readable() });
    p.setObject('a', 'theirs');
    p.declare({ a: readable({ import: true }) });
    expect(await p.applyCalls()).toEqual([]);
    await p.settled();
  });
});

describe('a failed instance that is removed', () => {
  test('is forgotten if read says that it is gone', async () => {
    const p = await failed({ a: readable() });
    p.declare({});
    expect(await p.applyCalls()).toEqual([]);
    expect(await p.addresses()).toEqual([]);
  });

  test('is forgotten if it has no delete', async () => {
    const p = await failed({ a: { create: scripts.create } });
    p.declare({});
    expect(await p.actions()).toEqual({ a: 'forget' });
  });

  test('otherwise stays on record while the rest goes on, and the run ends in an error', async () => {
    const p = await failed({ base: plain(), a: plain({ depends_on: ['base'] }) });
    p.declare({ fresh: plain() });
    const { all, calls } = await p.failedApply();
    expect(calls).toEqual(['delete base', 'create fresh']);
    for (const way of ['--delete-failed', 'state rm']) expect(all).toContain(way);
    expect(await p.addresses()).toEqual(['a', 'fresh']);
  });

  test('fails a destroy that has nothing else to do, until --delete-failed', async () => {
    const p = await failed({ a: plain() });
    await p.fails('destroy', '-y');
    expect(p.calls()).toEqual([]);
    expect(await p.destroyCalls('--delete-failed')).toEqual(['delete a']);
    expect(await p.addresses()).toEqual([]);
  });
});

describe('a tainted instance', () => {
  test('is replaced without asking read, and gets a new id', async () => {
    const p = await tainted({ read: scripts.read });
    const { id, status } = await p.record('a');
    expect(status).toBe('tainted');
    expect(await p.actions()).toEqual({ a: 'replace' });
    expect(p.reads()).toEqual([]);
    expect(await p.applyCalls()).toEqual(['delete a', 'create a']);
    expect((await p.record('a')).id).not.toBe(id);
  });

  test('gives its delete the result that the failed create wrote', async () => {
    const p = await tainted(holding('half', { delete: 'echo "delete $SHELLFORM_OUT_value" >> calls' }));
    expect(await p.destroyCalls()).toEqual(['delete half']);
  });

  test('is deleted when removed, even if read would say that it is gone', async () => {
    const p = await tainted({ read: scripts.read });
    p.removeObject('a');
    p.declare({});
    expect(await p.applyCalls()).toEqual(['delete a']);
  });

  test('that is idempotent is created again, unless its inputs changed or --replace names it', async () => {
    const p = await failed({ a: plain(holding('one', { idempotent: true })) });
    expect(await p.actions()).toEqual({ a: 'create' });
    expect(await p.actions('--replace', 'a')).toEqual({ a: 'replace' });
    p.declare({ a: plain(holding('two', { idempotent: true })) });
    expect(await p.actions()).toEqual({ a: 'replace' });
    p.declare({ a: plain(holding('one', { idempotent: true })) });
    expect(await p.applyCalls()).toEqual(['create a']);
    await p.settled();
  });

  test('is cleared by the import command, but not by the import field', async () => {
    const p = await tainted({ read: scripts.read });
    p.declare({ a: readable({ create: HALF_MADE, import: true }) });
    expect(await p.actions()).toEqual({ a: 'replace' });
    await p.ok('import', 'a');
    await p.settled();
  });

  test('comes of a create that writes a result and then dies by a signal', async () => {
    const p = new Scripted({ a: plain({ create: 'echo id=1 >&3; kill -KILL $$' }) });
    expect((await p.failedApply()).all).toContain('SIGKILL');
    expect(await p.record('a')).toMatchObject({ status: 'tainted', outputs: { id: '1' } });
  });

  test('comes of a delete that is cut short', async () => {
    const a = plain({ delete: 'sleep 600', timeout: { delete: '50ms' } });
    const p = await applied({ a });
    expect((await p.fails('destroy', '-y')).all).toContain('timed out');
    expect(await p.actions()).toEqual({ a: 'replace' });
  });

  test('comes of a create that writes broken JSON', async () => {
    const p = new Scripted({ a: plain({ create: `echo '{"id": ' >&3` }) });
    await p.failedApply();
    expect(await p.destroyCalls()).toEqual(['delete a']);
  });
});

test('an idempotent resource whose delete timed out is deleted again before it is made', async () => {
  const a = (timeout) => plain({ idempotent: true, timeout });
  const p = await applied({ a: a({ delete: '50ms' }) });
  p.hold('delete a');
  expect((await p.fails('destroy', '-y')).all).toContain('timed out');
  p.release('delete a');
  p.declare({ a: a() });
  expect(await p.actions()).toEqual({ a: 'replace' });
  expect(await p.applyCalls()).toEqual(['delete a', 'create a']);
  await p.settled();
});

test('a replacement whose create fails does not delete twice', async () => {
  const p = await applied({ a: plain({ triggers: 1 }) });
  p.declare({ a: plain({ triggers: 2 }) });
  expect((await p.failOnce('create a')).calls).toEqual(['delete a', 'create a']);
  expect(await p.applyCalls()).toEqual(['create a']);
});

test('a replacement whose delete fails creates nothing, and keeps the old record', async () => {
  const p = await applied({ a: plain({ triggers: 1 }) });
  p.declare({ a: plain({ triggers: 2 }) });
  expect((await p.failOnce('delete a')).calls).toEqual(['delete a']);
  expect((await p.record('a')).inputs).toEqual({ triggers: { value: '1' } });
  expect(await p.applyCalls()).toEqual(['delete a', 'create a']);
});
