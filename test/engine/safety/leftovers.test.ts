import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { temporaryFolder, until } from '../../support/project.ts';
import { filesHolding, filesUnder, modeOf, READ, STATE, steps, thing, World, WRITE } from './world.ts';

const SHOW_HANDLE = 'echo "delete $SHELLFORM_OUT_handle" >>calls';

describe('a result written before a kill', () => {
  test.each([
    ['descriptor 3', 'echo handle=h1 >&3', {}],
    ['the output file', `echo '{"handle": "h1"}' >"$SHELLFORM_OUTPUT"`, {}],
    ['captured standard output', `echo working; echo '{"handle": "h1"}'`, { capture: 'stdout' }],
  ])('to %s taints the instance, and reaches its delete', async (_, answer, fields) => {
    const world = new World({ resources: { web: { create: steps(WRITE, answer), delete: SHOW_HANDLE, ...fields } } });
    await world.crash('web.create.end');
    const before = world.stateFiles();
    expect((await world.reasons()).web).toMatch(/^replace: .*interrupted/);
    expect(world.stateFiles()).toEqual(before);
    await world.destroy();
    expect(world.calls()).toEqual(['delete h1']);
  });

  test('by an update is merged over the record', async () => {
    const web = (VALUE) =>
      thing({ environment: { VALUE }, update: steps(WRITE, 'echo extra=e1 >&3'), delete: 'cat >>calls' });
    const world = new World({ resources: { web: web('1') } });
    await world.apply();
    world.spec({ resources: { web: web('2') } });
    await world.crash('web.update.end');
    await world.destroy();
    expect(JSON.parse(world.calls().join(''))).toEqual({ handle: 'h-web', extra: 'e1' });
  });

  test('that stops half-way keeps the instance on record', async () => {
    const world = new World({ resources: { web: thing({ create: steps(WRITE, `printf '{"handle": "h' >&3`) }) } });
    await world.crash('web.create.end');
    await world.destroy();
    expect(world.objects()).toEqual([]);
  });

  test.each([
    ['an apply of something else', 0, ['apply', '-y', '--target', 'other']],
    ['a refresh', 0, ['refresh']],
    ['a refresh of something else', 0, ['refresh', '--target', 'other']],
    ['an import of something else', 0, ['import', 'other']],
    ['a plan without the lock', 0, ['plan', '--no-lock']],
    ['an apply that is not approved', 1, ['apply']],
    ['a move', 0, ['state', 'mv', 'web', 'site']],
  ])('survives %s', async (_, code, args) => {
    const other = { create: 'true', read: 'true' };
    const world = new World({ resources: { web: thing({ delete: SHOW_HANDLE }), other } });
    await world.crash('web.create.end', ['apply', '-y', '--target', 'web']);
    await world.exits(code, ...args);
    await world.destroy();
    expect(world.calls()).toEqual(['delete h-web']);
  });

  test('is kept by an import of that instance', async () => {
    const world = new World({ resources: { web: thing({ read: READ }) } });
    await world.crash('web.create.end');
    await world.ok('import', 'web');
    expect((await world.records()).web).toMatchObject({ status: 'ready', outputs: { handle: 'h-web' } });
  });

  test('is carried out by a saved plan', async () => {
    const world = new World({ resources: { web: thing({ delete: SHOW_HANDLE }) } });
    await world.crash('web.create.end');
    await world.ok('plan', '--out', 'saved');
    await world.ok('apply', 'saved');
    expect(world.calls()).toEqual(['delete h-web', 'create web']);
  });

  test('is found under another name for the same state, and with another TMPDIR', async () => {
    const world = new World({ resources: { web: thing({ delete: SHOW_HANDLE }) } });
    await world.crash('web.create.end');
    world.env.TMPDIR = temporaryFolder();
    const link = join(world.env.TMPDIR, 'link');
    symlinkSync(world.dir, link);
    await world.destroy('--state', join(link, STATE));
    expect(world.calls()).toEqual(['delete h-web']);
  });

  test('survives a second kill, during the delete that needs it', async () => {
    const world = new World({ resources: { web: thing({ delete: `sh at start; ${SHOW_HANDLE}` }) } });
    await world.crash('web.create.end');
    await world.crash('web.delete.start');
    await world.destroy();
    expect(world.calls()).toEqual(['delete h-web']);
  });
});

describe('a script that outlives its run', () => {
  test('is waited for by name, no script starts until it ends, and its late result counts', async () => {
    const world = new World({
      data: { probe: { read: 'echo probe >>calls' } },
      resources: {
        web: { create: steps('seq 100000', 'echo handle=late >&3; echo ended >>calls'), delete: SHOW_HANDLE },
      },
    });
    await world.orphan('web.create.start');
    world.calls();
    const { run, says } = world.watch(['apply', '-y']);
    // The pid is its launcher's if the kill came before the script's own was noted.
    await says(/Waiting for a script of web \(pid \d+\)/);
    world.release('web.create.start');
    expect((await run).exitCode).toBe(0);
    expect(world.calls()).toEqual(['ended', 'probe']);
    await world.destroy();
    expect(world.calls()).toContain('delete late');
  });

  test('is left alone when the wait for it is interrupted, and is waited for again', async () => {
    const world = new World({ resources: { web: thing({ delete: SHOW_HANDLE }) } });
    await world.orphan('web.create.start');
    const first = world.watch(['destroy', '-y']);
    await first.says(/Waiting for/);
    first.run.kill('SIGINT');
    expect((await first.run).exitCode).toBe(130);
    await world.ok('force-unlock');
    const second = world.watch(['destroy', '-y']);
    await second.says(/Waiting for/);
    world.release('web.create.start');
    expect((await second.run).exitCode).toBe(0);
    expect(world.calls()).toEqual(['create web', 'delete h-web']);
  });

  test('is not confused with a daemon that an earlier script left', async () => {
    const daemon = { create: 'sh at daemon &' };
    const world = new World({ resources: { daemon, web: thing({ depends_on: ['daemon'] }) } });
    world.hold('daemon.create.daemon');
    await world.crash('web.create.start');
    await world.apply();
    expect(world.objects()).toEqual(['web']);
  });
});

describe('private files', () => {
  const KEY = 'private-key-material';
  const spec = { resources: { web: thing({ files: { KEY }, idempotent: true }) } };

  test('and the files of the state are closed to others whatever the umask, and go with the run', async () => {
    const world = new World(spec);
    const umask = process.umask(0);
    const { run, script } = await world.runTo('web.create.end').finally(() => process.umask(umask));
    expect(filesHolding(KEY, script.folder)).toHaveLength(1);
    expect(modeOf(script.folder)).toBe('700');
    const stateFiles = () => Object.keys(world.stateFiles()).map((name) => world.path(name));
    expect(stateFiles()).toContain(world.path(`${STATE}.journal`));
    for (const path of [...filesUnder(script.folder), ...stateFiles()]) expect(modeOf(path), path).toBe('600');
    world.release('web.create.end');
    await run;
    for (const path of stateFiles()) expect(modeOf(path), path).toBe('600');
    expect(existsSync(script.folder)).toBe(false);
  });

  test('go when the script of a killed run ends, with no further run', async () => {
    const world = new World(spec);
    const { folder } = await world.orphan('web.create.end');
    const [file] = filesHolding(KEY, folder);
    expect(file).toBeDefined();
    world.release('web.create.end');
    await until(() => !existsSync(file), 'the file to go');
  });

  test('of a killed run are gone after the next plan, and its results after the next apply', async () => {
    const world = new World(spec);
    const { folder } = await world.crash('web.create.end');
    await world.plan();
    expect(filesHolding(KEY, folder)).toEqual([]);
    expect(filesHolding('h-web', folder)).toHaveLength(1);
    await world.apply();
    expect(existsSync(folder)).toBe(false);
  });
});
