import { chmodSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { shellQuote } from '../../../src/model/util/text.ts';
import { until } from '../../support/project.ts';
import { requireProgram } from '../../support/services/server.ts';
import { READ, STATE, thing, World } from './world.ts';

const CHAIN = { resources: { db: thing({ read: READ }), web: thing({ depends_on: ['db'] }) } };

/** Types a command into an interactive shell, in a tmux server of its own. */
async function type(world, command) {
  const program = requireProgram('tmux', 'tmux');
  const tmux = (...words) => world.command(program, ['-f', '/dev/null', '-S', world.path('tmux'), ...words]);
  const cli = [process.execPath, process.env.SHELLFORM_TEST_BIN].map(shellQuote).join(' ');
  world.write('package.json', JSON.stringify({ scripts: { deploy: 'shellform apply -y' } }));
  world.write('node_modules/.bin/shellform', `#!/bin/sh\nexec ${cli} "$@"\n`);
  chmodSync(world.path('node_modules/.bin/shellform'), 0o755);
  const shell = ['env', 'PS1=ended $? > ', 'HISTFILE=/dev/null', 'npm_config_update_notifier=false', 'bash', '--norc'];
  await tmux('new-session', '-d', '-x', '120', '-y', '50', ...shell);
  onTestFinished(() => tmux('kill-server'));
  const screen = async () => (await tmux('capture-pane', '-p', '-J', '-S', '-')).stdout;
  const shows = (pattern) => until(async () => pattern.test(await screen()), String(pattern)).then(screen);
  await shows(/ended 0 >/);
  await tmux('send-keys', command, 'Enter');
  return { shows, press: (key) => tmux('send-keys', key) };
}

const DIRECT = 'node_modules/.bin/shellform';
const RUNNING = { exitCode: null };

test('Ctrl-C at the prompt changes nothing and frees the lock', async () => {
  const world = new World(CHAIN);
  const { shows, press } = await type(world, `${DIRECT} apply`);
  await shows(/Type "yes"/);
  await press('C-c');
  expect(await shows(/ended 130/)).toContain('Nothing was changed');
  expect(world.calls()).toEqual([]);
  expect(world.exists(STATE) || world.exists(`${STATE}.lock`)).toBe(false);
});

test('Ctrl-C during the reads does not go on to the prompt', async () => {
  const world = new World(CHAIN);
  await world.apply('--target', 'db');
  world.hold('db.read.start');
  const { shows, press } = await type(world, `${DIRECT} apply`);
  await world.reached('db.read.start', RUNNING);
  await press('C-c');
  await shows(/Interrupt again/);
  world.release('db.read.start');
  expect(await shows(/ended 130/)).not.toContain('Type "yes"');
});

const LAUNCHES = [
  `${DIRECT} apply -y`,
  'npx --offline --no shellform apply -y',
  // bash replaces itself with the command, so npm's copy of the signal reaches shellform too.
  'npx --offline --no --script-shell=bash shellform apply -y',
  'npm run --script-shell=bash deploy',
];

test.each(LAUNCHES)('one Ctrl-C under `%s` lets the script finish', async (command) => {
  const world = new World(CHAIN);
  world.hold('db.create.start');
  const { shows, press } = await type(world, command);
  await world.reached('db.create.start', RUNNING);
  await press('C-c');
  await shows(/Interrupt again/);
  world.release('db.create.start');
  expect(await shows(/ended 130/)).not.toContain('Interrupted again');
  expect(await world.actions('--lock-timeout', '2m')).toEqual({ web: 'create' });
});

test.each(LAUNCHES)('more Ctrl-C under `%s` ends the script', async (command) => {
  const world = new World(CHAIN);
  world.hold('db.create.end');
  const { shows, press } = await type(world, command);
  await world.reached('db.create.end', RUNNING);
  await until(() => press('C-c').then(() => !world.exists(`${STATE}.lock`)), 'the run to end');
  await shows(/Interrupted again[\s\S]*ended 130/);
  expect(await world.actions()).toEqual({ db: 'replace', web: 'create' });
});
