import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execaNode } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { stateFolder } from '../../src/script/run-folder.ts';
import { cleanEnvironment, removeFolder, temporaryFolder, until } from '../support/project.ts';
import { filesIn, isRunning, jobIn, openRig, WAIT } from './rig.ts';

/** Runs scripts in another process, against the state that `openRig({dir})` opens. */
export async function startVictim(scripts, { fields = {}, env = {} } = {}) {
  const dir = temporaryFolder();
  const outfile = join(dir, 'victim.mjs');
  await build({
    entryPoints: [join(import.meta.dirname, 'victim.ts')],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    loader: { '.sh': 'text' },
    banner: { js: "import { createRequire as __req } from 'node:module'; const require = __req(import.meta.url);" },
  });
  const jobs = scripts.map((script) => jobIn(dir, script, fields));
  const child = execaNode(outfile, {
    input: JSON.stringify({ stateIdentity: dir, jobs }),
    env: { ...cleanEnvironment, TMPDIR: dir, ...env },
    extendEnv: false,
    detached: true,
    reject: false,
  });
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await removeFolder(stateFolder(dir));
  });
  return {
    ...filesIn(dir),
    pid: child.pid,
    tokens: jobs.map((job) => job.token),
    report: async () => JSON.parse((await child).stdout),
    kill: async () => {
      process.kill(-child.pid, 'SIGKILL');
      await child;
    },
  };
}

/** What holds for a run that is killed or flooded, wherever its scripts run. */
export function describeCrashes(setting = () => ({ fields: {}, env: {} })) {
  const start = (script, fields = {}) => {
    const { env, fields: base } = setting();
    return startVictim([script], { env, fields: { ...base, ...fields } });
  };

  test('a script outlives its run, logging freely, and the next run waits for its result', async () => {
    const script = `echo "$KEY" >path; ${WAIT}; head -c 5000000 /dev/zero; echo more >&2; cat "$KEY" >&3`;
    const victim = await start(script, { files: { KEY: 'id=7' } });
    const path = await victim.line('path');
    await victim.kill();

    const { workspace, events } = await openRig({ dir: victim.dir, onEvent: () => victim.write('go') });
    expect(events).toEqual([{ type: 'note', message: expect.stringMatching(/web \(pid \d+\)/) }]);
    expect(workspace.recovery.recover(victim.tokens[0]).result.outputs).toEqual({ id: '7' });
    expect(workspace.recovery.recover('other')).toBeUndefined();
    expect(existsSync(path)).toBe(false);

    const again = await openRig({ dir: victim.dir });
    expect(again.workspace.recovery.recover(victim.tokens[0]).answered).toBe(true);
    again.workspace.recovery.discard();
    expect(existsSync(stateFolder(victim.dir))).toBe(false);
  });

  test('a script that is flooding its log when the run dies still finishes', async () => {
    const script = `yes & echo >began; ${WAIT}; head -c 5000000 /dev/zero; kill $!; echo '{"id": "7"}' >&3`;
    const victim = await start(script);
    await victim.line('began');
    await victim.kill();
    victim.write('go');
    const { workspace } = await openRig({ dir: victim.dir });
    expect(workspace.recovery.recover(victim.tokens[0]).result.outputs).toEqual({ id: '7' });
  });

  test('private files go when the script ends, even if no run follows', async () => {
    const victim = await start(`echo "$KEY" >path; ${WAIT}`, { files: { KEY: 'private' } });
    const path = await victim.line('path');
    await victim.kill();
    expect(existsSync(path)).toBe(true);
    victim.write('go');
    await until(() => !existsSync(path), 'the file to go');
  });

  test('captured output is recovered, and a daemon is not waited for', async () => {
    const script = `(while [ -d "$PWD" ]; do echo tick >&2; sleep 0.02; done) & echo $! >daemon; ${WAIT}; echo '{"id": "7"}'`;
    const victim = await start(script, { capture: 'stdout' });
    const daemon = Number(await victim.line('daemon'));
    await victim.kill();
    victim.write('go');
    const { workspace } = await openRig({ dir: victim.dir });
    expect(workspace.recovery.recover(victim.tokens[0], 'stdout').result.outputs).toEqual({ id: '7' });
    expect(isRunning(daemon)).toBe(true);
  });

  test("the terminal's signals do not reach a script", async () => {
    const victim = await start(`echo >began; ${WAIT}; echo done >&3`);
    await victim.line('began');
    for (const signal of ['SIGINT', 'SIGHUP']) process.kill(-victim.pid, signal);
    victim.write('go');
    expect((await victim.report()).outcomes).toMatchObject([{ ending: { code: 0 }, result: { text: 'done' } }]);
  });

  test('a log of 1 GB leaves memory flat', async () => {
    const victim = await start('head -c 1000000000 /dev/zero');
    const { logged, rss } = await victim.report();
    expect(logged).toBe(1e9);
    expect(rss).toBeLessThan(250e6);
  });
}

/** The content of every file that runs against a state have left. */
export function everythingKept(dir) {
  const entries = readdirSync(stateFolder(dir), { recursive: true, withFileTypes: true });
  return entries
    .flatMap((entry) => (entry.isFile() ? readFileSync(join(entry.parentPath, entry.name), 'utf8') : []))
    .join('');
}
