import { once } from 'node:events';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { identifyProcess, livenessOf } from '../../src/platform/process.ts';
import { until } from '../support/project.ts';

function start(script) {
  const child = execa('sh', ['-c', script], { reject: false });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

test('a process is alive, even when suspended, until it ends', async () => {
  const child = start('exec cat');
  const identity = JSON.parse(JSON.stringify(identifyProcess(child.pid)));
  child.kill('SIGSTOP');
  expect(livenessOf(identity)).toBe('alive');
  child.kill('SIGKILL');
  await child;
  expect(livenessOf(identity)).toBe('dead');
});

test('a zombie is dead', async () => {
  const parent = start('sleep 600 >/dev/null 2>&1 & echo $!; exec cat');
  const pid = Number(await once(parent.stdout, 'data'));
  const identity = identifyProcess(pid);
  // Once the shell has become `cat`, nothing will reap its child.
  parent.stdin.write('\n');
  await once(parent.stdout, 'data');
  process.kill(pid, 'SIGKILL');
  await until(() => livenessOf(identity) === 'dead');
  expect(process.kill(pid, 0)).toBe(true);
});

test('a later process with the same pid is another process', () => {
  expect(livenessOf({ ...identifyProcess(), started: 'earlier' })).toBe('dead');
});

test('nothing is proved about another machine or another pid namespace', () => {
  const gone = { ...identifyProcess(), pid: 2 ** 30 };
  expect(livenessOf({ ...gone, namespace: 'other' })).toBe('unknown');
  expect(livenessOf({ ...gone, boot: undefined })).toBe('unknown');
  expect(livenessOf({ ...gone, boot: 'other', host: 'other', seen: 0 })).toBe('unknown');
  expect(livenessOf({ ...gone, boot: 'other', machine: 'other', seen: 0 })).toBe('unknown');
  // A twin of this machine, since it was seen after this one booted.
  expect(livenessOf({ ...gone, boot: 'other' })).toBe('unknown');
});

test('a process from before a reboot is dead, where the machine has a lasting id', () => {
  const identity = { ...identifyProcess(), boot: 'earlier', seen: 0 };
  expect(livenessOf(identity)).toBe(identity.machine === undefined ? 'unknown' : 'dead');
});
