import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';
import { execa } from 'execa';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { newHolder } from '../../src/state/holder.ts';
import { forceUnlock } from '../../src/state/open.ts';
import { temporaryFolder } from '../support/project.ts';
import { put, refusal, TestState } from './support.ts';

let racerScript = '';

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'shellform-racer-'));
  racerScript = join(folder, 'racer.mjs');
  await build({
    entryPoints: [join(import.meta.dirname, 'lock-racer.ts')],
    outfile: racerScript,
    bundle: true,
    format: 'esm',
    platform: 'node',
    external: ['./postgres/store.ts', './s3/store.ts'],
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
  });
  return () => rmSync(folder, { recursive: true });
});

function racer(state) {
  const child = execa(process.execPath, [racerScript], { cwd: state.dir, reject: false, buffer: false });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const answer = async () => (await lines.next()).value;
  const kill = async () => {
    child.kill('SIGKILL');
    await child;
  };
  onTestFinished(kill);
  const ask = (command) => {
    child.stdin.write(`${command}\n`);
    return answer();
  };
  return { pid: child.pid, ask, answer, kill };
}

function plantLock(state, content) {
  mkdirSync(state.path('.lock/other'), { recursive: true });
  if (content !== undefined) writeFileSync(state.path('.lock/other/holder.json'), content);
}

test('of 8 runs that race for the lock of a dead holder, exactly one wins', async () => {
  const state = new TestState();
  const dead = racer(state);
  expect(await dead.ask('lock')).toBe('ok');
  await dead.kill();
  const abandoned = temporaryFolder();
  cpSync(state.path('.lock'), abandoned, { recursive: true });

  const racers = Array.from({ length: 8 }, () => racer(state));
  for (let round = 0; round < 200; round++) {
    cpSync(abandoned, state.path('.lock'), { recursive: true });
    const answers = await Promise.all(racers.map((each) => each.ask('lock')));
    const winner = racers[answers.indexOf('ok')];
    expect(answers.filter((answer) => answer.includes(`(pid ${winner?.pid},`))).toHaveLength(7);
    expect(await winner.ask('close')).toBe('ok');
  }
  expect(readdirSync(state.dir)).toEqual([]);
});

test('runs that are killed at any point of locking, reclaiming or writing block nobody', async () => {
  const state = new TestState();
  for (let round = 0; round < 6; round++) {
    const racers = [racer(state), racer(state), racer(state)];
    await Promise.all(racers.map((each) => each.ask('churn')));
    for (const each of racers) {
      // Only to vary where the kill lands.
      await sleep(20 + round * 7);
      await each.kill();
    }
    await state.write([put(`r${round}`)]);
  }
  expect((await state.read()).resources.size).toBe(6);
});

test('a suspended holder keeps the lock, however old it looks', async () => {
  const state = new TestState();
  const holder = racer(state);
  await holder.ask('lock');
  process.kill(holder.pid, 'SIGSTOP');
  for (const name of ['', ...readdirSync(state.path('.lock'), { recursive: true })]) {
    utimesSync(state.path(`.lock/${name}`), 0, 0);
  }
  expect(await refusal(state.open())).toContain(`pid ${holder.pid}`);
  process.kill(holder.pid, 'SIGCONT');
  expect([await holder.ask('commit'), await holder.ask('close')]).toEqual(['ok', 'ok']);
  expect(existsSync(state.path('.lock'))).toBe(false);
});

test('signals that the program handles neither end it nor release the lock', async () => {
  const state = new TestState();
  const holder = racer(state);
  await holder.ask('lock');
  for (const signal of ['SIGINT', 'SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.kill(holder.pid, signal);
    expect(await holder.answer()).toBe(signal);
  }
  expect(await holder.ask('commit')).toBe('ok');
});

test.each([
  ['a release that was cut short', undefined],
  ['a holder file that a power cut emptied', ''],
])('%s blocks nobody', async (_, content) => {
  const state = new TestState();
  plantLock(state, content);
  await state.read({ access: 'lock' });
  expect(readdirSync(state.dir)).toEqual([]);
});

test('a holder that is elsewhere, or cannot be made out, goes only by force', async () => {
  const state = new TestState();
  const holder = newHolder('apply');
  const elsewhere = { ...holder, process: { ...holder.process, host: 'far', boot: 'other', pid: 2 ** 30 } };
  for (const [content, name] of [
    [JSON.stringify(elsewhere), '@far'],
    ['{"later": 1}', 'an unknown run'],
  ]) {
    plantLock(state, content);
    expect(await refusal(state.open())).toContain(name);
    expect(await forceUnlock(state.location, {})).toContain(name);
    await state.read({ access: 'lock' });
  }
});
