// Hosts and client settings that are less tidy than a fresh sshd.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { until } from '../support/project.ts';
import { requireProgram } from '../support/services/server.ts';
import { startDropbear } from '../support/services/sshd.ts';
import { describeProtocol } from './protocol.ts';
import { isRunning, WAIT } from './rig.ts';
import { fewPrograms, openRigOn, ownDropbear, ownSshd, startRelay } from './ssh-support.ts';

const RUN = 'eval "$SSH_ORIGINAL_COMMAND"';
const loginThat = async (command) => openRigOn(await ownSshd({ settings: [`ForceCommand ${command}`] }));

describe('the protocol on Dropbear', () => {
  let host: Awaited<ReturnType<typeof startDropbear>>;
  beforeAll(async () => {
    host = await startDropbear();
  });
  afterAll(() => host?.stop());
  describeProtocol(() => openRigOn(host));
});

describe('a login', () => {
  test.each([
    ['starts fish', () => `exec ${requireProgram('fish', 'fish')} --no-config`, /within 5s/],
    ['waits for input', () => `printf 'Which project? ' >&2; read answer; ${RUN}`, /printed "Which project\?"/],
  ])('that %s is an error that names the cause', async (_, command, detail) => {
    const { run, read } = await loginThat(command());
    const { ending } = await run('echo >ran', { timeoutMs: 3000 });
    expect(ending.problem.message).toMatch(/cannot connect to box: the login did not start sh/);
    expect(ending.problem.message).toMatch(detail);
    expect(ending.problem.hint).toMatch(/exec fish.*waits for input/);
    expect(read('ran')).toBe('');
  });

  test('that starts zsh works', async () => {
    const { run } = await loginThat(`exec ${requireProgram('zsh', 'zsh')} -f`);
    expect(await run('echo a=1 >&3; exit 3')).toMatchObject({ ending: { code: 3 }, result: { text: 'a=1' } });
  });

  test('that leaves a program holding the session open does not hold up its scripts', async () => {
    const { run } = await loginThat(`(while [ -d "$HOME" ]; do sleep 0.2; done) & ${RUN}`);
    for (const id of [1, 2]) {
      expect(await run(`echo id=${id} >&3`)).toMatchObject({ ending: { code: 0 }, result: { text: `id=${id}` } });
    }
  });

  test('that answers and then hangs is given up', async () => {
    const host = await ownSshd({ settings: [`ForceCommand PATH=$HOME:$PATH; ${RUN}`] });
    host.write('mkfifo', ['#!/bin/sh', 'while [ -d "$HOME" ]; do sleep 0.2; done'], 0o700);
    const { ending } = await (await openRigOn(host)).run('true', { timeoutMs: 1000 });
    expect(ending).toEqual({ kind: 'lost', detail: expect.stringMatching(/^box did not start it within/) });
  });
});

test.each([
  ['under a forced command that does not exec', () => ownSshd({ settings: [`ForceCommand (${RUN}); true`] })],
  ['on Dropbear without setsid', () => ownDropbear({ command: `PATH=${fewPrograms()}; ${RUN}` })],
])('a timeout ends the script and its children, and no other script, %s', async (_, start) => {
  const { run, read, write, line } = await openRigOn(await start());
  const neighbour = run(`echo >began; ${WAIT}`);
  await line('began');
  const script = `echo id=7 >&3; (trap '' TERM; ${WAIT}) & echo $! >child
    trap 'echo asked >notice; exit 0' TERM; wait`;
  const { ending, result } = await run(script, { timeoutMs: 2000 });
  expect([ending, result.outputs, read('notice')]).toEqual([{ kind: 'timeout' }, { id: '7' }, 'asked\n']);
  await until(() => !isRunning(Number(read('child'))), 'the child to die');
  write('go');
  expect((await neighbour).ending).toEqual({ kind: 'exit', code: 0 });
});

describe('settings for interactive logins', () => {
  test('in ssh_config do not get in the way', async () => {
    const host = await ownSshd();
    const busy = await startRelay(host.port);
    const forward = `127.0.0.1:${busy.port} 127.0.0.1:${host.port}`;
    host.write('config', [
      `LocalForward ${forward}`,
      `RemoteForward ${forward}`,
      'ExitOnForwardFailure yes',
      'RemoteCommand tmux attach',
      'RequestTTY force',
      'SessionType none',
      'StdinNull yes',
      'ForkAfterAuthentication yes',
      'PermitLocalCommand yes',
      `LocalCommand touch ${host.path('local-command')}`,
      'IgnoreUnknown UseKeychain',
      'UseKeychain yes',
      readFileSync(host.path('config'), 'utf8'),
    ]);
    const { run } = await openRigOn(host);
    for (const word of ['one', 'two']) expect((await run(`echo ${word}`)).log).toBe(`${word}\n`);
    expect(existsSync(host.path('local-command'))).toBe(false);
  });

  test('in options are named as not used', async () => {
    const { run, events } = await openRigOn(await ownSshd());
    const connection = { host: 'box', options: { requesttty: 'force', BatchMode: 'true' } };
    for (const word of ['one', 'two']) expect((await run(`echo ${word}`, { connection })).log).toBe(`${word}\n`);
    expect(events).toEqual([
      { type: 'note', message: expect.stringMatching(/options\.requesttty is not used for box/) },
    ]);
  });

  test('are not passed to a client that is too old to know them', async () => {
    const host = await ownSshd();
    const refusal = 'echo "command-line: line 0: Bad configuration option: sessiontype" >&2; exit 255';
    const wrapper = readFileSync(host.path('bin/ssh'), 'utf8');
    writeFileSync(
      host.path('bin/ssh'),
      wrapper.replace('\n', () => `\ncase $* in *SessionType*) ${refusal} ;; esac\n`),
    );
    expect((await (await openRigOn(host)).run('echo hello')).log).toBe('hello\n');
  });
});

test('a forward in options that cannot be set up fails if the options say so', async () => {
  const host = await ownSshd();
  const busy = await startRelay(host.port);
  const options = { RemoteForward: `127.0.0.1:${busy.port} 127.0.0.1:${host.port}`, ExitOnForwardFailure: 'yes' };
  const { ending } = await (await openRigOn(host)).run('true', { connection: { host: 'box', options } });
  expect(ending.problem.message).toMatch(/forwarding failed/);
});
