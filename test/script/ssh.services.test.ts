import { chmodSync, copyFileSync, existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { stateFolder } from '../../src/script/run-folder.ts';
import { temporaryFolder, until } from '../support/project.ts';
import { requireProgram, startServer } from '../support/services/server.ts';
import { makeKey, startSshd } from '../support/services/sshd.ts';
import { describeCrashes, everythingKept } from './crashes.ts';
import { describeProtocol } from './protocol.ts';
import { WAIT } from './rig.ts';
import { fewPrograms, openRigOn, ownSshd, startRelay } from './ssh-support.ts';

const connection = { host: 'box' };
let sshd: Awaited<ReturnType<typeof startSshd>>;
beforeAll(async () => {
  sshd = await startSshd();
});
afterAll(() => sshd?.stop());

const open = (server = sshd, options = {}) => openRigOn(server, options);

/** A host whose PATH has few programs. */
function bareHost() {
  return ownSshd({ settings: [`ForceCommand PATH=${fewPrograms()}; eval "$SSH_ORIGINAL_COMMAND"`] });
}

describe('the protocol', () => describeProtocol(() => open()));

describe('the protocol where sh is bash', () => {
  let host: typeof sshd;
  beforeAll(async () => {
    host = await startSshd({ settings: ['ForceCommand PATH=$HOME:$PATH; eval "$SSH_ORIGINAL_COMMAND"'] });
    symlinkSync(requireProgram('bash', 'bash'), host.path('sh'));
  });
  afterAll(() => host?.stop());
  describeProtocol(() => open(host));
});

describe('a killed run', () => describeCrashes(() => ({ env: sshd.env, fields: { connection } })));

test("starts in the login folder, with the host's environment and not shellform's", async () => {
  const { run } = await open(sshd, { environment: { ...sshd.env, LOCAL: 'yes' } });
  expect((await run('echo "${LOCAL-no} $PWD"', { workingDirectory: undefined })).log).toBe(`no ${sshd.path('')}\n`);
  expect((await run('pwd', { workingDirectory: '~/bin' })).log).toBe(`${sshd.path('bin')}\n`);
});

test('needs no bash, and few utilities', async () => {
  const { run } = await open(await bareHost());
  const outcome = await run('command -v bash || cat "$F" >&3; false; echo reached', { files: { F: 'a=1' } });
  expect(outcome).toMatchObject({
    ending: { code: 1 },
    result: { text: 'a=1' },
    log: expect.stringMatching(/^.*has no bash.*\n$/),
  });
  expect((await run('true', { interpreter: ['bash'] })).ending.problem.message).toMatch(/bash was not found on box/);
});

test('ignores what the login shell prints', async () => {
  const noisy = 'ForceCommand echo hello; printf noise >&2; eval "$SSH_ORIGINAL_COMMAND"';
  const { run } = await open(await ownSshd({ settings: [noisy] }));
  expect(await run('echo log; echo a=1 >&3')).toMatchObject({ log: 'log\n', result: { text: 'a=1' } });
});

test('says so when the host has nowhere for private files', async () => {
  const host = await ownSshd({ settings: ['SetEnv TMPDIR=/no/such/folder'] });
  expect((await (await open(host)).run('true')).ending.problem.message).toMatch(/could not be written on box/);
});

test('shares one connection among more scripts than a session limit, and leaves nothing behind', async () => {
  const host = await ownSshd();
  const { run, workspace } = await open(host);
  const outcomes = await Promise.all(Array.from({ length: 30 }, () => run('sleep 0.1; echo $SSH_CLIENT >&3')));
  expect(new Set(outcomes.map(({ result }) => result.text)).size).toBe(1);
  expect([host.logins(), readdirSync(host.path('tmp'))]).toEqual([1, []]);
  await workspace.close();
  await until(async () => !(await execa('ps', ['-Aww', '-o', 'args'])).stdout.includes(`-F ${host.path('config')}`));
});

test('works where sshd allows fewer sessions', async () => {
  const { run } = await open(await ownSshd({ settings: ['MaxSessions 1'] }));
  const together = 'echo >>here; while [ -e here ] && [ $(wc -l <here) -lt 3 ]; do sleep 0.02; done; echo met';
  const outcomes = await Promise.all([run(together), run(together), run(together)]);
  expect(outcomes.map(({ log }) => log)).toEqual(Array(3).fill('met\n'));
});

test('takes user, port, identity file and options from the spec', async () => {
  const { run, dir } = await open();
  const identity_file = join(dir, 'my key');
  copyFileSync(sshd.path('id'), identity_file);
  chmodSync(identity_file, 0o600);
  const options = { UserKnownHostsFile: join(dir, 'known'), StrictHostKeyChecking: 'accept-new' };
  const direct = { host: '127.0.0.1', user: sshd.user, port: sshd.port, identity_file, options };
  expect((await run('echo hello', { connection: direct })).log).toBe('hello\n');
  expect(existsSync(join(dir, 'known'))).toBe(true);
});

test('uses the agent', async () => {
  const env = { ...sshd.env, SSH_AUTH_SOCK: join(temporaryFolder(), 'agent') };
  const agent = await startServer(requireProgram('ssh-agent', 'openssh-client'), ['-D', '-a', env.SSH_AUTH_SOCK], {
    ready: () => execa('ssh-add', [sshd.path('id')], { env }),
  });
  onTestFinished(agent.stop);
  const { run } = await open(sshd, { environment: env });
  const keyless = { host: '127.0.0.1', options: { IdentityAgent: 'SSH_AUTH_SOCK' } };
  expect((await run('echo hello', { connection: keyless })).log).toBe('hello\n');
});

test('goes through a jump host', async () => {
  const host = await ownSshd();
  const { run } = await open(host, { defaults: { connection: { host: 'box', jump: 'twin' } } });
  for (const word of ['one', 'two']) expect((await run(`echo ${word}`)).log).toBe(`${word}\n`);
  expect(host.logins()).toBe(2);
});

test.each([undefined, 'twin'])('waits for a host that is still booting (jump: %s)', async (jump) => {
  const host = await ownSshd({ listening: false });
  const { run, events } = await open(host, {
    onEvent: () => host.listen(),
    defaults: { connection: { host: 'box', jump } },
  });
  const outcomes = await Promise.all([run('echo up'), run('echo up')]);
  expect(outcomes.map(({ log }) => log)).toEqual(['up\n', 'up\n']);
  expect(events).toEqual([{ type: 'note', message: expect.stringMatching(/^Waiting up to 2m .* box/) }]);
});

test('gives up on a host at the timeout, or when interrupted', async () => {
  const host = await ownSshd({ listening: false });
  const patient = await open(host);
  expect((await patient.run('true', { timeoutMs: 600 })).ending.problem).toEqual({
    message: expect.stringMatching(/cannot connect to box: .*Connection refused/),
    hint: expect.stringContaining('`port`'),
  });
  const interrupted = await open(host, { onEvent: (_, interrupt) => interrupt.abort() });
  expect((await interrupted.run('true')).ending.problem.message).toMatch(/interrupted/);
});

test('fails at once, with a fix, for an unknown or changed host key and a refused login', async () => {
  const { run, events, dir } = await open(await ownSshd());
  const hintFor = async (fields) => (await run('true', { connection: { host: 'box', ...fields } })).ending.problem.hint;
  const options = { UserKnownHostsFile: join(dir, 'known'), HostKeyAlias: 'box' };
  expect(await hintFor({ options })).toMatch(/not known.*accept-new/);
  const { stdout: otherKey } = await execa('ssh-keygen', ['-y', '-f', await makeKey(join(dir, 'other'))]);
  writeFileSync(join(dir, 'known'), `box ${otherKey}\n`);
  expect(await hintFor({ options })).toMatch(/has changed.*ssh-keygen -R/);
  expect(await hintFor({ host: '127.0.0.1', identity_file: join(dir, 'other') })).toMatch(/`identity_file`/);
  expect(await hintFor({ jump: '127.0.0.1' })).toMatch(/`identity_file`/);
  expect(events).toEqual([]);
});

test.each([{ host: '-V' }, { host: 'a b' }, { user: '-V' }, { jump: 'twin,-V' }, { options: { 'Port 1': '' } }])(
  'refuses %j before it starts ssh',
  async (fields) => {
    const { run } = await open();
    const { ending } = await run('true', { connection: { host: 'box', ...fields } });
    expect(ending.problem.message).toMatch(new RegExp(`connection\\.${Object.keys(fields)[0]}.* is not valid`));
  },
);

test('does not start where the account has no shell', async () => {
  const { run } = await open(await ownSshd({ settings: ['ForceCommand echo "no shell for you" >&2'] }));
  expect((await run('true')).ending.problem.message).toMatch(/cannot connect to box: no shell for you/);
});

test('says so when there is no ssh', async () => {
  const { run } = await open(sshd, { environment: { PATH: temporaryFolder() } });
  expect((await run('true')).ending.problem.hint).toBe('Install the OpenSSH client.');
});

test('calls a dropped connection lost, lets the script finish and clean up, and connects again', async () => {
  const relay = await startRelay(sshd.port);
  const options = { HostKeyAlias: `[127.0.0.1]:${sshd.port}` };
  const { run, line, write } = await open(sshd, {
    defaults: { connection: { host: 'box', port: relay.port, options } },
  });
  const script = `echo "$KEY" >path; ${WAIT}; head -c 1000000 /dev/zero; echo >finished; exit 44`;
  const running = run(script, { files: { KEY: 'private' } });
  const path = await line('path');
  relay.cut();
  expect(await running).toMatchObject({ ending: { kind: 'lost' }, answered: false });
  write('go');
  await line('finished');
  await until(() => !existsSync(dirname(path)), 'the private folder to go');
  expect((await run('echo again')).log).toBe('again\n');
});

test('keeps an id that was written before the connection dropped', async () => {
  const relay = await startRelay(sshd.port);
  const options = { HostKeyAlias: `[127.0.0.1]:${sshd.port}` };
  const { run, dir, write } = await open(sshd, {
    defaults: { connection: { host: 'box', port: relay.port, options } },
  });
  const running = run(`printf 'id=7\\nsize=1' >&3; ${WAIT}`);
  await until(() => existsSync(stateFolder(dir)) && everythingKept(dir).includes('end-draft'), 'a draft');
  relay.cut();
  const { ending, result } = await running;
  expect([ending.kind, result.outputs]).toEqual(['lost', { id: '7' }]);
  write('go');
});

test('takes the final result over a draft', async () => {
  const { run, dir, write } = await open();
  const running = run(`echo draft=1 >&3; ${WAIT}; echo id=7 >"$SHELLFORM_OUTPUT"`);
  await until(() => existsSync(stateFolder(dir)) && everythingKept(dir).includes('end-draft'), 'a draft');
  write('go');
  expect((await running).result.outputs).toEqual({ id: '7' });
});
