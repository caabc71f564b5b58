import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { shellQuote } from '../../../src/model/util/text.ts';
import { freePort, requireProgram, restartable, startServer } from './server.ts';

export async function makeKey(path) {
  await execa(requireProgram('ssh-keygen', 'openssh-client'), ['-q', '-t', 'ed25519', '-N', '', '-f', path]);
  return path;
}

/**
 * A folder for an SSH server on loopback, with the key `id` and a client that is set up for that server alone. ssh
 * finds ~/.ssh through the password file, so `env` puts an `ssh` on PATH that reads `config` instead. There the
 * names `box` and `twin` lead to this server.
 */
async function makeSite() {
  const ssh = requireProgram('ssh', 'openssh-client');
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'shellform-sshd-')));
  const path = (name) => join(dir, name);
  const write = (name, lines, mode = 0o600) => writeFileSync(path(name), `${lines.join('\n')}\n`, { mode });
  const port = await freePort();
  await makeKey(path('id'));
  mkdirSync(path('bin'));
  mkdirSync(path('tmp'));
  write('config', [
    'Host box twin',
    `  Port ${port}`,
    `  IdentityFile ${path('id')}`,
    'Host *',
    '  HostName 127.0.0.1',
    `  Port ${port}`,
    `  IdentityFile ${path('no-default-key')}`,
    '  IdentityAgent none',
    `  UserKnownHostsFile ${path('known_hosts')}`,
    '  GlobalKnownHostsFile /dev/null',
  ]);
  write('bin/ssh', ['#!/bin/sh', `exec ${shellQuote(ssh)} -F ${shellQuote(path('config'))} "$@"`], 0o700);
  const env = { PATH: `${path('bin')}${delimiter}${process.env.PATH}` };
  return { dir, path, write, port, env, user: userInfo().username };
}

/** An OpenSSH server that lets the current user in. `settings` are lines of sshd_config. */
export async function startSshd({ settings = [], listening = true } = {}) {
  const sshd = requireProgram('sshd', 'openssh-server');
  const site = await makeSite();
  const { dir, path, write, port } = site;
  await makeKey(path('host_key'));
  // Run as root, sshd needs the folder that its service would have made.
  if (process.getuid() === 0 && process.platform === 'linux') mkdirSync('/run/sshd', { recursive: true });

  write('sshd_config', [
    ...settings,
    // The login folder is this one too, so that no test writes in the real one.
    'ForceCommand cd && eval "$SSH_ORIGINAL_COMMAND"',
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${path('host_key')}`,
    `AuthorizedKeysFile ${path('id.pub')}`,
    `PidFile ${path('pid')}`,
    `SetEnv TMPDIR=${path('tmp')} HOME=${dir}`,
    'PermitOpen 127.0.0.1:*',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
    'PermitUserRC no',
    'StrictModes no',
    'UsePAM no',
  ]);
  write('known_hosts', [`[127.0.0.1]:${port} ${readFileSync(path('host_key.pub'), 'utf8').trim()}`]);

  const { resume: listen, stop } = restartable(dir, () => {
    const args = ['-D', '-E', path('log'), '-f', path('sshd_config')];
    return startServer(sshd, args, { ready: () => existsSync(path('pid')) });
  });
  if (listening) await listen();
  const logins = () => readFileSync(path('log'), 'utf8').match(/^Accepted /gm)?.length ?? 0;
  return { ...site, listen, logins, stop };
}

/**
 * A Dropbear server that lets the current user in, under that name and under the name `deploy`. `command` is a
 * forced command. Dropbear reads only ~/.ssh/authorized_keys, so nss_wrapper gives it a password file in which
 * the home folder is a temporary one.
 */
export async function startDropbear({ command = undefined } = {}) {
  const dropbear = requireProgram('dropbear', 'dropbear-bin');
  const site = await makeSite();
  const { dir, path, write, port, user } = site;
  const { stdout } = await execa(requireProgram('dropbearkey', 'dropbear-bin'), [
    '-t',
    'ed25519',
    '-f',
    path('host_key'),
  ]);
  write('known_hosts', [`[127.0.0.1]:${port} ${/^ssh-ed25519 \S+/m.exec(stdout)[0]}`]);
  mkdirSync(path('.ssh'), { mode: 0o700 });
  write('.ssh/authorized_keys', [readFileSync(path('id.pub'), 'utf8').trim()]);
  const { uid, gid } = userInfo();
  write(
    'passwd',
    [user, 'deploy'].map((name) => `${name}:x:${uid}:${gid}::${dir}:/bin/sh`),
  );
  write('group', [`${user}:x:${gid}:`]);

  const env = { LD_PRELOAD: 'libnss_wrapper.so', NSS_WRAPPER_PASSWD: path('passwd'), NSS_WRAPPER_GROUP: path('group') };
  const { stderr } = await execa(dropbear, ['-V'], { env });
  if (stderr.includes('libnss_wrapper'))
    throw new Error('Install libnss-wrapper; docs/contributing.md has the commands.');
  const args = ['-FEsjk', '-r', path('host_key'), '-P', path('pid'), '-p', `127.0.0.1:${port}`];
  const { resume, stop } = restartable(dir, () =>
    startServer(dropbear, [...args, ...(command ? ['-c', command] : [])], {
      env,
      ready: () => existsSync(path('pid')),
    }),
  );
  await resume();
  return { ...site, stop };
}
