// How a script ended is known to the next run, although shellform did not live to see it.
import { readlinkSync, renameSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { READ, steps, thing, World, WRITE } from '../engine/safety/world.ts';

/** Kills shellform while a script is held at the point, and lets the script go on. */
async function killOnlyShellform(world, point, args?) {
  await world.orphan(point, args);
  world.release(point);
  // A plan waits for the script.
  await world.start(['plan']);
  world.calls();
}

describe('a create that outlives shellform', () => {
  test.each([
    ['a result', {}, { handle: 'h-web', value: '' }],
    ['no result', { create: steps(WRITE) }, { value: '' }],
  ])('and succeeds with %s is ready', async (_, fields, outputs) => {
    const world = new World({ resources: { web: thing({ read: READ, ...fields }) } });
    await killOnlyShellform(world, 'web.create.start');
    await world.apply();
    expect(world.calls()).toEqual([]);
    const { web } = await world.records();
    expect([web.status, web.running, web.outputs]).toEqual(['ready', undefined, outputs]);
    await world.settled();
  });

  test.each([
    ['echo id=7 >&3; exit 3', /^replace: tainted: its create exited with 3/],
    ['exit 3', /^create: its create exited with 3/],
    [`echo '{"id": ' >&3`, /^replace: tainted: its create wrote a result that is not valid JSON/],
    ['rm "$SHELLFORM_OUTPUT"', /^create: its create was interrupted/],
  ])('and ends with %j is not ready', async (ending, reason) => {
    const world = new World({ resources: { web: thing({ create: steps(WRITE, ending) }) } });
    await killOnlyShellform(world, 'web.create.start');
    expect((await world.reasons()).web).toMatch(reason);
  });

  test('and exits with 0 only because it timed out is not ready', async () => {
    const create = `trap 'sh at trapped; exit 0' TERM; while [ -d "$PWD" ]; do sleep 0.02 || :; done`;
    const world = new World({ resources: { web: { create, timeout: '2s' } } });
    await killOnlyShellform(world, 'web.create.trapped');
    expect((await world.reasons()).web).toMatch(/^create: its create was interrupted/);
  });
});

describe('an update that outlives shellform', () => {
  const spec = (VALUE, answer = 'echo extra=e1 >&3', name = 'config') => ({
    resources: {
      [name]: thing({ environment: { VALUE }, update: steps(WRITE, answer), delete: 'echo "delete $VALUE" >>calls' }),
      app: thing({ update: steps(WRITE), update_triggered_by: [name] }),
    },
  });

  async function updated(answer?) {
    const world = new World(spec('1', answer));
    await world.apply();
    world.spec(spec('2', answer));
    await killOnlyShellform(world, 'config.update.start');
    return world;
  }

  test('and succeeds is not repeated, records its inputs, and fires its triggers', async () => {
    const world = await updated();
    await world.apply();
    expect(world.calls()).toEqual(['update app']);
    expect((await world.records()).config.outputs).toEqual({ handle: 'h-config', extra: 'e1' });
    await world.destroy();
    expect(world.calls()).toEqual(['delete app', 'delete 2']);
  });

  test('and fails leaves the old inputs on record', async () => {
    const world = await updated('exit 3');
    expect((await world.reasons()).config).toMatch(/its last update exited with 3/);
    await world.destroy();
    expect(world.calls()).toEqual(['delete app', 'delete 1']);
  });

  test('follows a move of what it depends on', async () => {
    const world = new World(spec('1'));
    await world.apply();
    world.spec(spec('2'));
    await killOnlyShellform(world, 'app.update.start');
    await world.ok('state', 'mv', 'config', 'settings');
    world.spec(spec('2', undefined, 'settings'));
    await world.settled();
  });
});

describe('a delete that outlives shellform', () => {
  test('and succeeds is not repeated', async () => {
    const world = new World({ resources: { web: thing() } });
    await world.apply();
    await killOnlyShellform(world, 'web.delete.start', ['destroy', '-y']);
    await world.destroy();
    expect([world.calls(), await world.addresses()]).toEqual([[], []]);
  });

  test('and refuses leaves the instance ready', async () => {
    const world = new World({ resources: { web: thing({ delete: steps('exit 1') }) } });
    await world.apply();
    await killOnlyShellform(world, 'web.delete.start', ['destroy', '-y']);
    await world.apply();
    expect([world.calls(), (await world.records()).web.status]).toEqual([[], 'ready']);
  });
});

describe('a script of a live run that lost the lock', () => {
  async function afterLostLock() {
    const world = new World({ resources: { web: thing() } });
    const { run } = await world.runTo('web.create.done');
    await world.ok('force-unlock');
    return { world, first: run };
  }

  test('is waited for, and its object is not made twice', async () => {
    const { world, first } = await afterLostLock();
    const { run, says } = world.watch(['apply', '-y']);
    await says(/Waiting for a script of web \(pid \d+\), which a run that lost the lock/);
    world.release('web.create.done');
    expect([(await first).exitCode, (await run).exitCode]).toEqual([1, 0]);
    expect(world.calls()).toEqual(['create web']);
    expect((await world.records()).web).toMatchObject({ status: 'ready', outputs: { handle: 'h-web' } });
  });

  test('stops a targeted run from touching that instance', async () => {
    const { world, first } = await afterLostLock();
    expect((await world.fails('apply', '-y', '--target', 'web')).all).toMatch(/still has a script of it running/);
    world.release('web.create.done');
    await first;
    await world.apply();
    expect(world.calls()).toEqual(['create web']);
  });
});

test('a result that cannot be read is kept until it can', async () => {
  // A link to itself, which not even root can open.
  const create = `echo create >>calls; echo id=7 >saved; ln -sf "$SHELLFORM_OUTPUT.loop" "$SHELLFORM_OUTPUT"
    ln -s "$SHELLFORM_OUTPUT" "$SHELLFORM_OUTPUT.loop"; ln -s "$SHELLFORM_OUTPUT" result; exit 1`;
  const retry = { attempts: 2, delay: '1s' };
  const world = new World({ resources: { web: { create, retry, delete: 'echo "delete $SHELLFORM_OUT_id" >>calls' } } });
  expect((await world.fails('apply', '-y')).all).toMatch(/result is kept/);
  const path = readlinkSync(world.path('result'));
  expect((await world.fails('apply', '-y')).all).toContain(path);
  renameSync(world.path('saved'), path);
  await world.destroy();
  expect(world.calls()).toEqual(['create', 'delete 7']);
});
