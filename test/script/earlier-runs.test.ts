import { chmodSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkPrivate, stateFolder } from '../../src/script/run-folder.ts';
import { temporaryFolder, until } from '../support/project.ts';
import { describeCrashes, everythingKept, startVictim } from './crashes.ts';
import { isRunning, jobIn, openRig, WAIT } from './rig.ts';

describeCrashes();

test('leaves a live run alone', async () => {
  const victim = await startVictim([`echo >began; ${WAIT}; cat "$KEY" >&3`], { fields: { files: { KEY: 'kept' } } });
  await victim.line('began');
  const { workspace, events } = await openRig({ dir: victim.dir });
  expect([events, workspace.recovery.recover(victim.tokens[0])]).toEqual([[], undefined]);
  workspace.recovery.discard();
  victim.write('go');
  expect((await victim.report()).outcomes[0].result.text).toBe('kept');
});

test('stops waiting when interrupted, and loses nothing', async () => {
  const victim = await startVictim([`echo >began; ${WAIT}; echo done >&3`]);
  await victim.line('began');
  await victim.kill();
  const opening = openRig({ dir: victim.dir, onEvent: (_, interrupt) => interrupt.abort() });
  await expect(opening).rejects.toThrow(/Interrupted while waiting for a script of web/);
  victim.write('go');
  const { workspace } = await openRig({ dir: victim.dir });
  expect(workspace.recovery.recover(victim.tokens[0]).result.text).toBe('done');
});

test('waits for a script whose launcher was killed too, and removes its inputs', async () => {
  const script = `echo $$ $PPID >pids; ${WAIT}; echo done >&3`;
  const victim = await startVictim([script], { fields: { files: { KEY: 'needle' }, outputs: { old: 'needle' } } });
  const [pid, launcher] = (await victim.line('pids')).split(' ').map(Number);
  await until(() => everythingKept(victim.dir).includes(`"pid":${pid},`), 'the script to be on record');
  await victim.kill();
  process.kill(launcher, 'SIGKILL');
  const { workspace, events } = await openRig({ dir: victim.dir, onEvent: () => victim.write('go') });
  expect(events[0].message).toContain(`(pid ${pid})`);
  expect(workspace.recovery.recover(victim.tokens[0]).result.text).toBe('done');
  expect(everythingKept(victim.dir)).not.toContain('needle');
});

test('whenever a run is killed, no script of it runs once the next has opened', async () => {
  for (const begun of [1, 4, 8]) {
    const victim = await startVictim(Array(12).fill('echo $$ >>pids; sleep 0.2; echo done >&3'));
    const pids = () => victim.read('pids').split('\n').filter(Boolean).map(Number);
    await until(() => pids().length >= begun);
    await victim.kill().catch(() => undefined);
    const { workspace } = await openRig({ dir: victim.dir });
    expect(pids().filter(isRunning)).toEqual([]);
    expect(victim.tokens.filter((token) => workspace.recovery.recover(token)?.answered)).toHaveLength(pids().length);
  }
});

test('keeps a result that was never released for the next run', async () => {
  const victim = await startVictim(['echo id=1 >&3']);
  await victim.report();
  const { workspace } = await openRig({ dir: victim.dir });
  expect(workspace.recovery.recover(victim.tokens[0]).result.text).toBe('id=1');
});

test('recovers from a run that has closed, although its process lives on', async () => {
  const first = await openRig();
  const job = jobIn(first.dir, 'exit 3', { log() {} });
  await first.workspace.run(job);
  await first.workspace.close();
  const { workspace } = await openRig({ dir: first.dir });
  expect(workspace.recovery.recover(job.token)).toMatchObject({ exitCode: 3, result: undefined });
});

test('does not take a script that was refused for one that succeeded', async () => {
  const victim = await startVictim(['true'], { fields: { interpreter: ['no-such-shell'] } });
  await victim.report();
  const { workspace } = await openRig({ dir: victim.dir });
  expect(workspace.recovery.recover(victim.tokens[0]).exitCode).toBeUndefined();
});

test('makes its folder only for a script, and leaves neither folder nor launcher', async () => {
  const { run, workspace, dir } = await openRig();
  expect(existsSync(stateFolder(dir))).toBe(false);
  const { result } = await run('echo $PPID >&3');
  expect(existsSync(stateFolder(dir))).toBe(true);
  await workspace.close();
  expect(existsSync(stateFolder(dir))).toBe(false);
  await until(() => !isRunning(Number(result.text)), 'the launcher to exit');
});

test('refuses a folder that others can enter, or a link', () => {
  const dir = temporaryFolder();
  mkdirSync(join(dir, 'open'));
  chmodSync(join(dir, 'open'), 0o755);
  symlinkSync(dir, join(dir, 'link'));
  expect([checkPrivate(dir), checkPrivate(join(dir, 'missing'))]).toEqual([true, false]);
  for (const name of ['open', 'link']) expect(() => checkPrivate(join(dir, name))).toThrow(/only you can use/);
});
