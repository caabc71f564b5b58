import { copyFileSync, readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { modeOf, STATE, steps, thing, World, WRITE } from './world.ts';

/** Runs the CLI where no file can grow past this many KiB. Unlike a permission, that binds root too. */
const withRoom = (world, kib, ...args) => world.shell(`ulimit -f ${kib}; shellform "$@"`, ...args);

describe('a full disk', () => {
  test.each([0, 1, 2, 4, 7])('with %i KiB to write in starts no script that is not on record', async (kib) => {
    const world = new World({ resources: { web: thing({ for_each: [...'abcdefghijkl'] }) } });
    const { exitCode, all } = await withRoom(world, kib, 'apply', '-y', '--parallelism', '2');
    expect(exitCode, all).toBe(1);
    expect(all).toMatch(/too large/i);
    expect(all).not.toMatch(/^\s+at |bug/m);
    const started = world.calls().map((call) => call.replace('create ', ''));
    expect(started.length).toBeLessThan(12);
    if (kib >= 4) expect(started).not.toEqual([]);
    expect(await world.addresses()).toEqual(expect.arrayContaining(started));
    await world.destroy('--delete-failed');
    expect(world.objects()).toEqual([]);
  });

  test('starts no delete', async () => {
    const world = new World({ resources: { web: thing({ for_each: [...'abc'], files: { BIG: 'x'.repeat(5000) } }) } });
    await world.apply();
    world.calls();
    const { exitCode, all } = await withRoom(world, 4, 'destroy', '-y');
    expect(exitCode).toBe(1);
    expect(all).toContain('can no longer be written');
    expect(world.calls()).toEqual([]);
    await world.settled();
  });

  const resultOf = (bytes) => steps(WRITE, `printf 'handle=h1\\npadding=%0${bytes}d\\n' 0 >&3`);

  test('saves a result that the journal cannot take, and the command that it names stores it', async () => {
    // Too short and too few to be stored once, so the journal needs room for them twice.
    const big = Object.fromEntries(Array.from({ length: 31 }, (_, index) => [`BIG${index}`, 'x'.repeat(255)]));
    const world = new World({
      resources: { web: thing({ create: resultOf(500), environment: big }), dns: thing({ depends_on: ['web'] }) },
    });
    const { exitCode, all } = await withRoom(world, 16, 'apply', '-y');
    expect(exitCode).toBe(1);
    expect(world.calls()).toEqual(['create web']);
    expect(modeOf(/saved in (\S+)\.$/m.exec(all)[1])).toBe('600');
    expect((await world.pushAsTold(all)).all).toContain('Pushed');
    expect((await world.records()).web).toMatchObject({ status: 'ready', outputs: { handle: 'h1' } });
    await world.apply();
    expect(world.calls()).toEqual(['create dns']);
  });

  test('shows a result that no file can take, less what is sensitive, and the next run recovers it', async () => {
    const create = `${resultOf(12000)}\necho password=hunter2-"$SHELLFORM_ACTION" >&3`;
    const remove = 'echo "$SHELLFORM_OUT_handle $SHELLFORM_OUT_password" >>calls';
    const world = new World({ resources: { web: { create, delete: remove, sensitive: ['password', 'padding'] } } });
    const { exitCode, all } = await withRoom(world, 16, 'apply', '-y');
    expect(exitCode).toBe(1);
    expect(all).toContain('"handle":"h1"');
    expect(all).not.toContain('hunter2-create');
    await world.destroy();
    expect(world.calls()).toEqual(['create web', 'h1 hunter2-create']);
  });

  test('loses nothing when only the snapshot does not fit', async () => {
    const spec = (keys) => ({ resources: { web: thing({ for_each: [...keys] }) } });
    const world = new World(spec('abcdefghijkl'));
    await world.apply();
    world.spec(spec('abcdefghijklm'));
    expect((await withRoom(world, 4, 'apply', '-y')).all).toMatch(/too large/i);
    expect(await world.addresses()).toHaveLength(13);
    await world.settled();
  });

  test.each(['state pull >copy.json', 'plan --json --replace web >copy.json', 'plan --out saved'])(
    'fails `%s` rather than pass off half a file as whole',
    async (command) => {
      const world = new World({ resources: { web: thing({ environment: { BIG: 'x'.repeat(5000) } }) } });
      await world.apply();
      const { exitCode, all } = await world.shell(`ulimit -f 2; shellform ${command}`);
      expect(exitCode, all).toBe(1);
      expect(all).toMatch(/too large/i);
      expect(readdirSync(world.dir).filter((name) => name.startsWith('saved'))).toEqual([]);
    },
  );
});

test('a state whose folder cannot be made starts no script', async () => {
  const world = new World({ resources: { web: thing() } }, { plain: '' });
  expect((await world.fails('apply', '-y', '--state', 'plain/state.json')).stderr).toContain('plain/state.json');
  expect(world.calls()).toEqual([]);
});

test('a state that is removed during a run is saved, and the command that it names restores it', async () => {
  const world = new World({
    state: 'states/prod.json',
    resources: { db: thing(), web: thing({ depends_on: ['db'] }) },
  });
  const { run } = await world.runTo('db.create.done');
  world.remove('states');
  world.release('db.create.done');
  const { exitCode, all } = await run;
  expect(exitCode).toBe(1);
  expect((await world.pushAsTold(all)).exitCode).toBe(0);
  expect(await world.actions()).toEqual({ web: 'create' });
});

describe('a state that cannot be read', () => {
  test.each([
    ['has zero bytes', () => '', /empty[\s\S]*\.backup/],
    ['is cut short', (text) => text.slice(0, text.length / 2), /\.backup/],
    ['is an empty object', () => '{}', /\.backup/],
    ['has a damaged record', (text) => text.replace('"ready"', '"reedy"'), /web[\s\S]*\.backup/],
    ['has a newer format', (text) => text.replace('"format_version": 2', '"format_version": 3'), /newer/],
  ])('because it %s is refused by name and left untouched, and its backup is whole', async (_, damage, message) => {
    const world = new World({ resources: { web: thing() } });
    await world.apply();
    world.calls();
    world.write(STATE, damage(world.read(STATE)));
    const before = world.stateFiles();
    for (const args of [
      ['apply', '-y'],
      ['destroy', '-y'],
      ['state', 'list'],
    ]) {
      const { stderr } = await world.fails(...args);
      expect(stderr).toContain(STATE);
      expect(stderr).toMatch(message);
    }
    expect(world.calls()).toEqual([]);
    expect(world.stateFiles()).toEqual(before);
    copyFileSync(world.path(`${STATE}.backup`), world.path(STATE));
    await world.settled();
  });

  test('because it went missing after a kill is not taken for a first run', async () => {
    const world = new World({ resources: { db: thing(), web: thing({ depends_on: ['db'] }) } });
    await world.crash('web.create.done');
    world.remove(STATE);
    expect((await world.fails('apply', '-y')).stderr).toMatch(/missing[\s\S]*\.backup/);
    copyFileSync(world.path(`${STATE}.backup`), world.path(STATE));
    expect(await world.addresses()).toEqual(['db', 'web']);
  });

  test('quotes none of its content', async () => {
    const world = new World({
      resources: { web: { create: 'echo "password=hunter$((1 + 1))" >&3', sensitive: true } },
    });
    await world.apply();
    world.write(STATE, world.read(STATE).replace('"hunter2"', 'hunter2'));
    expect((await world.fails('plan')).all).not.toContain('hunter2');
  });
});

describe('state push', () => {
  async function pulled(world) {
    return (await world.ok('state', 'pull')).stdout;
  }

  async function refusesUnlessForced(world, message) {
    const before = world.stateFiles();
    expect((await world.fails('state', 'push', 'copy.json')).stderr).toMatch(message);
    expect(world.stateFiles()).toEqual(before);
    await world.ok('state', 'push', '--force', 'copy.json');
  }

  test('refuses another lineage, and a forced push can be undone', async () => {
    const [world, other] = ['web', 'db'].map((name) => new World({ resources: { [name]: thing() } }));
    await Promise.all([world.apply(), other.apply()]);
    world.write('copy.json', await pulled(other));
    await refusesUnlessForced(world, /lineage[\s\S]*--force/);
    expect(await world.addresses()).toEqual(['db']);
    await world.ok('state', 'push', '--force', `${STATE}.previous`);
    await world.settled();
  });

  test('refuses a copy that lacks what a killed run left in the journal', async () => {
    const world = new World({ resources: { db: thing(), web: thing() } });
    await world.apply('--target', 'db');
    world.write('copy.json', await pulled(world));
    await world.crash('web.create.done');
    const { stderr } = await world.fails('state', 'push', 'copy.json');
    expect(stderr).toMatch(/older[\s\S]*--force/);
    expect(await world.addresses()).toEqual(['db', 'web']);
  });

  test('refuses what is no state, even when forced', async () => {
    const world = new World({ resources: { web: thing() } }, { empty: '', object: '{}' });
    await world.apply();
    for (const name of ['empty', 'object', 'missing']) await world.fails('state', 'push', '--force', name);
    await world.settled();
  });

  test('replaces a damaged state only when forced', async () => {
    const world = new World({ resources: { web: thing() } });
    await world.apply();
    world.write('copy.json', await pulled(world));
    world.write(STATE, '{"format');
    await refusesUnlessForced(world, /--force/);
    await world.settled();
  });
});
