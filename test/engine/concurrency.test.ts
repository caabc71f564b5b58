import { describe, expect, test } from 'vitest';
import { until } from '../support/project.ts';
import { applied, holding, logged, plain, readable, Scripted, valueFrom } from '../support/scripted.ts';

const keys = (count) => Array.from({ length: count }, (_, index) => `k${index}`);

function mostAtOnce(timeline) {
  let running = 0;
  return Math.max(...timeline.map((entry) => (entry.startsWith('start') ? ++running : --running)));
}

test.each([
  [10, []],
  [3, ['--parallelism', '3']],
])('%i scripts run at once with the flags %j', async (limit, flags) => {
  const p = new Scripted({ a: plain({ for_each: keys(limit + 3) }) });
  const calls = keys(limit + 3).map((key) => `create a[${key}]`);
  p.hold(...calls);
  const run = p.apply(...flags);
  await until(() => p.timeline().length >= limit);
  p.release(...calls);
  await run;
  expect(mostAtOnce(p.timeline())).toBe(limit);
});

test('scripts that share a mutex never overlap, be they creates, reads or deletes', async () => {
  const p = new Scripted(
    { a: readable({ for_each: keys(3), mutex: 'm' }), b: readable({ mutex: 'm' }) },
    { data: { d: { read: logged('read'), mutex: 'm' } } },
  );
  await p.apply();
  await p.plan();
  await p.destroy();
  expect(mostAtOnce(p.timeline())).toBe(1);
});

describe('data sources that share a mutex and feed secrets never overlap in a destroy', () => {
  // It fails if another script is inside, and lingers so that one would be.
  const alone = (body) => `mkdir inside; sleep 0.2; rmdir inside; ${body}`;
  const source = (mutex) => ({ read: alone('echo token=t0ps3cret >&3'), mutex });
  const user = (from, mutex) => ({ create: 'true', delete: 'true', mutex, secrets: { T: { from, key: 'token' } } });

  test.each([
    ['for resources with no mutex', undefined, '10'],
    ['for resources that hold another mutex', 'other', '10'],
    ['for resources that hold the same mutex', 'm', '10'],
    ['with one slot', 'm', '1'],
  ])('%s', async (_, mutex, parallelism) => {
    const resources = { a: user('data.x'), b: user('data.y', mutex), c: { delete: alone('true'), mutex: 'm' } };
    const p = await applied(resources, { data: { x: source('m'), y: source('m') } });
    await p.destroy('--parallelism', parallelism);
    expect(await p.addresses()).toEqual([]);
  });

  test('nor wait for each other, when each resource holds the mutex that the other one needs', async () => {
    const data = {
      x: { read: 'echo token=t0ps3cret >&3', mutex: 'm' },
      y: { read: 'echo token=0th3r >&3', mutex: 'n' },
    };
    const p = await applied({ a: user('data.x', 'n'), b: user('data.y', 'm') }, { data });
    await p.destroy();
    expect(await p.addresses()).toEqual([]);
  });
});

test('a script that waits for a mutex takes no place from the others', async () => {
  const p = new Scripted({ a: plain({ for_each: keys(3), mutex: 'm' }), z: plain({ mutex: 'other' }) });
  const calls = keys(3).map((key) => `create a[${key}]`);
  p.hold(...calls);
  const run = p.apply('--parallelism', '2');
  await p.reached('end create z');
  p.release(...calls);
  await run;
  expect(p.calls()).toHaveLength(4);
});

describe('retry', () => {
  const exiting = (...codes) =>
    `echo "$SHELLFORM_ID" >> calls; codes=(0 ${codes.join(' ')}); exit "\${codes[$(wc -l < calls)]}"`;
  const retry = { attempts: 3, delay: '1ms' };

  test('repeats a create with the same id until it succeeds', async () => {
    const p = new Scripted({ a: { create: exiting(1, 1, 0), retry } });
    const calls = await p.applyCalls();
    expect(calls).toEqual(Array(3).fill((await p.record('a')).id));
  });

  test.each([
    ['after its attempts', { retry }, 3],
    ['at an exit code that on_exit does not list', { retry: { ...retry, on_exit: [7] } }, 2],
    ['at once by default', {}, 1],
  ])('gives up %s', async (_, fields, attempts) => {
    const p = new Scripted({ a: { create: exiting(7, 8, 7, 0), ...fields } });
    expect((await p.failedApply()).calls).toHaveLength(attempts);
  });

  test('covers delete', async () => {
    const p = await applied({ a: { delete: exiting(1, 0), retry } });
    expect(await p.destroyCalls()).toHaveLength(2);
  });

  test('does not take "gone" for a failure', async () => {
    const p = await applied({ a: readable({ retry }) });
    p.removeObject('a');
    await p.plan();
    expect(p.reads()).toEqual(['read a']);
  });

  test('keeps the result of an earlier attempt', async () => {
    const create = '[ -e tried ] || echo id=7 >&3; touch tried; exit 1';
    const p = new Scripted({ a: plain({ create, retry }) });
    await p.failedApply();
    expect(await p.record('a')).toMatchObject({ status: 'tainted', outputs: { id: '7' } });
  });
});

describe('a failure', () => {
  test('skips what depends on it, lets the rest finish, and is summed up', async () => {
    const p = new Scripted({
      bad: plain(),
      child: plain(holding(valueFrom('bad'))),
      grandchild: plain({ depends_on: ['child'] }),
      apart: plain(),
    });
    p.break('create bad');
    expect(await p.summary(1, '--parallelism', '1')).toMatchObject({
      done: [{ address: 'apart', action: 'create' }],
      failures: [{ address: 'bad', log: ['broken: create bad'] }],
      skipped: [{ address: 'child' }, { address: 'grandchild' }],
    });
    expect(await p.addresses()).toEqual(['apart', 'bad']);
  });

  test('of one instance lets its siblings finish, and skips the dependents of its block', async () => {
    const p = new Scripted({ a: plain({ for_each: ['x', 'y'] }), b: plain({ depends_on: ['a'] }) });
    expect((await p.failOnce('create a[x]')).calls.sort()).toEqual(['create a[x]', 'create a[y]']);
  });

  test('with --fail-fast starts nothing more', async () => {
    const p = new Scripted({ a: plain({ for_each: keys(4), create: logged('create', 'exit 1') }) });
    expect((await p.failedApply('--fail-fast', '--parallelism', '1')).calls).toHaveLength(1);
    expect(await p.addresses()).toHaveLength(1);
  });

  test('with --fail-fast lets a running script finish, and records it', async () => {
    const p = new Scripted({ bad: plain(), slow: plain(), next: plain({ depends_on: ['slow'] }) });
    p.break('create bad');
    p.hold('create bad', 'create slow');
    const run = p.start(['apply', '-y', '--fail-fast', '--json']);
    let events = '';
    run.stdout.on('data', (chunk) => {
      events += chunk;
    });
    await p.reached('start create slow');
    p.release('create bad');
    await until(() => /change.failed/.test(events));
    p.release('create slow');
    expect((await run).exitCode).toBe(1);
    expect(await p.actions()).toEqual({ bad: 'create', next: 'create' });
  });
});

test('a daemon that create leaves behind neither blocks the apply nor dies with it', async () => {
  const daemon = 'while [ -e "$WORLD/alive" ]; do echo tick; : > "$WORLD/beat"; sleep 0.05; done &';
  const p = await applied({ a: { create: daemon } }, {}, { alive: '' });
  for (let beats = 0; beats < 3; beats++) {
    await until(() => p.exists('beat'));
    p.remove('beat');
  }
  p.remove('alive');
  await p.settled();
});
