import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Project, until } from '../support/project.ts';
import { startDropbear, startSshd } from '../support/services/sshd.ts';
import { testBroughtAlong } from './brought-along.ts';
import { ownSshd, startRelay } from './ssh-support.ts';

describe.each([
  ['OpenSSH', startSshd],
  ['Dropbear', startDropbear],
])('on %s', (_, start) => {
  let server: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server.stop());

  testBroughtAlong(() => ({ connection: { host: 'box' }, env: server.env }));

  test('private_key logs in from any source, is never stored, and may be renamed while a resource is removed', async () => {
    const key = readFileSync(server.path('id'), 'utf8');
    // Only `box` and `twin` have a key in the client's settings.
    const on = (private_key) => ({ host: 'keyless', private_key });
    const project = new Project();
    const app = { create: 'true', delete: 'echo delete >> calls', working_directory: project.dir };
    const maker = { connection: null, sensitive: true, create: 'node -p "JSON.stringify({ key: process.env.K })" >&3' };
    project.spec({ defaults: { connection: on({ env: 'K' }) }, resources: { app } });

    project.env = server.env;
    expect((await project.fails('apply', '-y')).stderr).toContain('connection.private_key is missing. K is not set');
    project.env = { ...server.env, K: server.path('id') };
    expect((await project.fails('apply', '-y')).stderr).toContain('For a path, use identity_file');
    project.env = { ...server.env, K: key.trim().replaceAll('\n', '\r\n') };
    await project.apply();
    expect((await project.ok('state', 'pull')).stdout).not.toContain(key.split('\n')[2]);

    project.env = { ...server.env, NEW: key };
    const made = { ...app, connection: on({ from: 'maker', key: 'key' }), delete: undefined };
    project.spec({
      defaults: { connection: on({ command: 'echo "$NEW"' }) },
      resources: { made, maker: { ...maker, secrets: { K: { env: 'NEW' } } } },
    });
    await project.apply();
    expect(project.calls()).toEqual(['delete']);
    expect(await project.addresses()).toEqual(['made', 'maker']);
  });
});

test.each(['an interrupt', 'a lost connection', 'an edit'])('%s during the upload starts nothing', async (mishap) => {
  const server = await ownSshd({ settings: ['ForceCommand PATH=$HOME:$PATH; eval "$SSH_ORIGINAL_COMMAND"'] });
  const relay = await startRelay(server.port);
  const pause = 'touch "$HOME/began"; while [ ! -e "$HOME/go" ] && [ -d "$HOME" ]; do sleep 0.05; done';
  server.write('head', ['#!/bin/sh', pause, 'PATH=${PATH#*:} exec head "$@"'], 0o700);
  const connection = { host: 'box', port: relay.port, options: { HostKeyAlias: `[127.0.0.1]:${server.port}` } };
  const app = { connection, assets: { A: 'a' }, create: 'touch "$HOME/ran"' };
  const project = new Project({ resources: { app } }, { a: 'x'.repeat(2 ** 21) });
  project.env = server.env;
  const running = project.start(['apply', '-y']);
  await until(() => existsSync(server.path('began')));
  if (mishap === 'an interrupt') running.kill('SIGINT');
  else if (mishap === 'a lost connection') relay.cut();
  else project.write('a', 'y'.repeat(2 ** 21));
  if (mishap !== 'an edit') await running;
  server.write('go', []);
  expect((await running).all).toMatch(/could not start.*(interrupted|was lost while|has changed|become shorter)/);
  await until(() => readdirSync(server.path('tmp')).length === 0, 'the private folder to go');
  expect([existsSync(server.path('ran')), await project.addresses()]).toEqual([false, []]);
});

test('a host with no room for an asset runs nothing, and keeps nothing', async () => {
  const server = await ownSshd({ settings: ['ForceCommand ulimit -f 64; eval "$SSH_ORIGINAL_COMMAND"'] });
  const project = new Project(undefined, { big: `touch ${server.path('tmp/ran')}\n`.repeat(100_000) });
  project.spec({ resources: { app: { connection: { host: 'box' }, assets: { A: 'big' }, create: 'sh "$A"' } } });
  project.env = server.env;
  expect((await project.fails('apply', '-y')).stderr).toContain('its assets could not be written on box');
  expect(readdirSync(server.path('tmp'))).toEqual([]);
  expect(await project.addresses()).toEqual([]);
});
