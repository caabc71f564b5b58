// `exec` in a real terminal, and both commands over SSH.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { ownDropbear, ownSshd } from '../script/ssh-support.ts';
import { Project, until } from '../support/project.ts';
import { inTerminal } from './support.ts';

test.each([
  ['on this machine', async () => undefined],
  ['on OpenSSH', ownSshd],
  ['on Dropbear', ownDropbear],
])('%s, run takes arguments, and exec takes a pipe or a terminal', async (_, start) => {
  const host = await start();
  const project = new Project();
  const app = {
    connection: host && { host: 'box' },
    working_directory: project.dir,
    environment: { SHELL: '/bin/sh', PS1: 'prompt>' },
    files: { CONF: 'conf' },
    secrets: { TOKEN: { command: `echo "it's-secret"` } },
    create: 'echo id=7 >&3',
    tasks: { say: 'echo "$1|$2|$SHELLFORM_OUT_id"' },
  };
  project.spec({ resources: { app } });
  project.env = { ...host?.env };
  await project.apply();
  expect((await project.ok('run', 'app', 'say', '--', 'a b', '$c')).stdout).toBe('a b|$c|7');
  const script = 'echo "$(cat) $1 ${SSH_CONNECTION:+remote}"; exit 3';
  const piped = await project.start(['exec', 'app', '--', 'sh', '-c', script, 'sh', '$a b'], { input: 'typed' });
  expect([piped.exitCode, piped.all]).toEqual([3, `typed $a b ${host ? 'remote' : ''}`]);

  const terminal = await inTerminal(project, `${host ? `PATH=${host.path('bin')}:$PATH ` : ''}shellform exec app`);
  await terminal.shows(/prompt>$/);
  await terminal.press('echo "$CONF" >where; test -t 0 && echo "$TOKEN $(cat "$CONF") $SHELLFORM_OUT_id"', 'Enter');
  await terminal.shows(/^it's-secret conf 7$/m);
  await terminal.press('touch began; sleep 600', 'Enter');
  await until(() => project.exists('began'));
  await until(async () => {
    await terminal.press('C-c');
    return /prompt>$/.test(await terminal.shows(/./));
  });
  await terminal.press('exit $((2 + 3))', 'Enter');
  await terminal.shows(/exit 5$/);
  await until(() => !existsSync(dirname(project.read('where').trim())), 'the private files to go');
});

test('Ctrl-C belongs to the command, however often it is pressed', async () => {
  const project = new Project({ resources: { app: { create: 'true' } } });
  project.write(
    'count',
    'n=0; trap \'n=$((n + 1)); echo "got $n"\' INT; echo on; while [ $n -lt 3 ]; do sleep 0.1; done; exit 9',
  );
  await project.apply();
  const terminal = await inTerminal(project, 'shellform exec app -- sh count');
  for (const awaited of [/on$/, /got 1$/, /got 2$/]) {
    await terminal.shows(awaited);
    await terminal.press('C-c');
  }
  expect(await terminal.shows(/exit \d+$/)).toMatch(/got 3\nexit 9$/);
});
