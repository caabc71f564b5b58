// The spec's connection changes while instances are on record.
import { appendFileSync, copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Project, until, waitForFile } from '../support/project.ts';
import { makeKey } from '../support/services/sshd.ts';
import { ownDropbear, ownSshd, startRelay } from './ssh-support.ts';

const DATA = { create: 'mkdir data', read: '[ -d data ] || exit 44', delete: 'rm -r data', timeout: '2s' };
const OTHER = { create: 'true' };

/** A project that has made the folder `data` on the host. `edit` writes a new spec. */
async function projectOn(host, connection, resources = { data: DATA }) {
  const project = new Project();
  project.env = { ...host.env };
  const edit = (newer, remaining) => project.spec({ defaults: { connection: newer }, resources: remaining });
  edit(connection, resources);
  await project.apply();
  expect(hasData(host)).toBe(true);
  return { project, edit };
}

const hasData = (host) => existsSync(host.path('data'));

/** A port that leads to `target`, and whose host key the client of `host` knows. */
async function knownPort(host, target = host) {
  const relay = await startRelay(target.port);
  const entry = readFileSync(target.path('known_hosts'), 'utf8').split('\n')[0];
  appendFileSync(host.path('known_hosts'), `${entry.replace(`:${target.port} `, `:${relay.port} `)}\n`);
  return relay;
}

/** Another machine, with a `data` of its own, that the client of `host` can log in to. */
async function otherMachine(host) {
  const other = await ownSshd();
  copyFileSync(host.path('id.pub'), other.path('id.pub'));
  await projectOn(other, { host: 'box', identity_file: host.path('id') });
  return { other, port: (await knownPort(host, other)).port };
}

describe('a resource that is removed in the same edit is deleted', () => {
  test('with a new key', async () => {
    const host = await ownSshd();
    const { project, edit } = await projectOn(host, { host: '127.0.0.1', identity_file: host.path('id') });
    await makeKey(project.path('new'));
    copyFileSync(project.path('new.pub'), host.path('id.pub'));
    edit({ host: '127.0.0.1', identity_file: 'new' }, {});
    expect((await project.apply()).all).toMatch(/the spec's newer one is used/);
    expect([hasData(host), await project.addresses()]).toEqual([false, []]);
  });

  test('as a new user', async () => {
    const host = await ownDropbear();
    const { project, edit } = await projectOn(host, { host: 'box', user: 'deploy' });
    host.write('passwd', [readFileSync(host.path('passwd'), 'utf8').replace(/^deploy:/m, 'admin:')]);
    edit({ host: 'box', user: 'admin' }, {});
    await project.apply();
    expect(hasData(host)).toBe(false);
  });

  test('on the new port of the resources that remain', async () => {
    const host = await ownSshd();
    const old = await knownPort(host);
    const on = (port, resource) => ({ ...resource, connection: { host: 'box', port } });
    const { project, edit } = await projectOn(host, null, { data: on(old.port, DATA), other: on(old.port, OTHER) });
    old.close();
    edit(null, { other: on(host.port, OTHER) });
    await project.apply();
    expect([hasData(host), await project.addresses()]).toEqual([false, ['other']]);
  });

  test('through a new jump host', async () => {
    const host = await ownSshd();
    const old = await knownPort(host);
    const { project, edit } = await projectOn(host, { host: 'box', jump: `twin:${old.port}` });
    old.close();
    edit({ host: 'box', jump: 'twin' }, {});
    await project.destroy();
    expect(hasData(host)).toBe(false);
  });
});

describe('a port that leads to another machine', () => {
  test('never gets the delete of a removed resource', async () => {
    const host = await ownSshd();
    const [old, { other, port }] = [await knownPort(host), await otherMachine(host)];
    const { project, edit } = await projectOn(host, { host: 'box', port: old.port });
    old.close();
    edit({ host: 'box', port }, {});
    for (const flags of [[], ['--no-refresh']]) {
      expect((await project.fails('apply', '-y', ...flags)).all).toMatch(/may lead to another machine/);
    }
    expect([hasData(other), await project.addresses()]).toEqual([true, ['data']]);

    edit({ host: 'box' }, { data: { ...DATA, enabled: false } });
    await project.apply();
    expect([hasData(host), hasData(other)]).toEqual([false, true]);
  });

  test('is not recorded, and is not believed that the object is gone', async () => {
    const host = await ownSshd();
    const [old, { other, port }] = [await knownPort(host), await otherMachine(host)];
    rmSync(other.path('data'), { recursive: true });
    const resources = { data: DATA, other: OTHER };
    const { project, edit } = await projectOn(host, { host: 'box', port: old.port }, resources);
    edit({ host: 'box', port }, resources);
    expect((await project.fails('apply', '-y')).all.match(/now leads to another machine/g)).toHaveLength(2);
    await project.ok('refresh');
    await project.destroy();
    expect(hasData(host)).toBe(false);

    edit({ host: 'box', port: old.port }, { data: DATA });
    await project.apply();
    old.close();
    edit({ host: 'box', port }, { data: DATA });
    for (const command of [['destroy', '-y'], ['destroy', '-y', '--no-refresh'], ['apply', '-y'], ['refresh']]) {
      expect((await project.fails(...command)).all).toMatch(/may lead to another machine/);
    }
    expect([hasData(other), await project.addresses()]).toEqual([false, ['data']]);
  });

  test('is believed if a dependency has just made that machine, unless the old one still has the object', async () => {
    const host = await ownSshd();
    const [old, { other, port }] = [await knownPort(host), await otherMachine(host)];
    rmSync(other.path('data'), { recursive: true });
    const connection = { host: 'box', port: '${{ resources.vm.outputs.port }}' };
    const on = (at) => ({ vm: { connection: null, environment: { P: at }, create: 'echo port=$P >&3' }, data: DATA });
    const { project, edit } = await projectOn(host, connection, on(old.port));
    edit(connection, on(port));
    expect((await project.fails('apply', '-y')).all).toMatch(/now leads to another machine/);
    edit(connection, on(old.port));
    await project.apply();

    old.close();
    edit(connection, { ...on(port), data: { ...DATA, timeout: '1s' } });
    await project.apply();
    expect(hasData(other)).toBe(true);
  });

  test('gets the create of a replacement, and not its delete', async () => {
    const host = await ownSshd();
    const { other, port } = await otherMachine(host);
    const { project, edit } = await projectOn(host, { host: 'box' });
    edit({ host: 'box', port }, { data: { ...DATA, create: 'mkdir data/new' } });
    await project.apply('--replace', 'data');
    expect([hasData(host), existsSync(other.path('data/new'))]).toEqual([false, true]);
  });
});

test('where ssh keeps no host keys, a new port gets a delete only once it is recorded', async () => {
  const host = await ownSshd();
  const old = await startRelay(host.port);
  const options = { UserKnownHostsFile: '/dev/null', StrictHostKeyChecking: 'no' };
  const { project, edit } = await projectOn(host, { host: 'box', port: old.port, options });
  old.close();
  edit({ host: 'box', options }, { data: DATA });
  expect((await project.fails('destroy', '-y')).all).toMatch(/may lead to another machine.*apply the new connection/s);
  expect(hasData(host)).toBe(true);
  await project.apply();
  await project.destroy();
  expect(hasData(host)).toBe(false);
});

test('the plan names a way to give a machine a new address, which replaces nothing', async () => {
  const host = await ownSshd();
  const login = { identity_file: host.path('id') };
  const resources = { data: DATA, other: OTHER };
  const { project, edit } = await projectOn(host, { host: 'box', ...login }, resources);
  edit({ host: '127.0.0.1', ...login }, resources);
  const { all } = await project.ok('plan');
  expect(all.match(/options: \{HostName: 127\.0\.0\.1\}/g)).toHaveLength(1);
  expect(await project.actions()).toEqual({ data: 'replace', other: 'replace' });

  for (const connection of [{ host: 'box', options: { HostName: '127.0.0.1' } }, { host: '127.0.0.1' }]) {
    edit({ ...connection, ...login }, resources);
    expect(await project.actions()).toEqual({ data: 'record', other: 'record' });
    await project.apply();
  }
  await project.settled();
  await project.destroy();
  expect(hasData(host)).toBe(false);
});

test.each([
  ['', []],
  [
    ', even if a login program holds the session',
    ['ForceCommand (while [ -d "$HOME" ]; do sleep 0.2; done) & eval "$SSH_ORIGINAL_COMMAND"'],
  ],
])('a create that succeeds after shellform is killed is ready in the next run%s', async (_, settings) => {
  const host = await ownSshd({ settings });
  const create = `echo create >>calls; ${waitForFile('go')}; echo id=7 >&3`;
  const project = new Project();
  project.env = { ...host.env };
  const web = { connection: { host: 'box' }, working_directory: project.dir, create, delete: 'echo delete >>calls' };
  project.spec({ resources: { web }, outputs: { id: '${{ resources.web.outputs.id }}' } });
  const killed = project.start(['apply', '-y']);
  await until(() => project.exists('calls'));
  killed.kill('SIGKILL');
  await killed;
  project.write('go', '');
  await project.apply();
  expect([project.calls(), await project.outputs()]).toEqual([['create'], { id: '7' }]);
});

test('a relative path in options starts from the folder that -C names', async () => {
  const host = await ownSshd();
  const connection = { host: 'box', options: { UserKnownHostsFile: 'known_hosts' } };
  const project = new Project(undefined, {
    'infra/shellform.yaml': { resources: { data: { ...DATA, connection } } },
    'infra/known_hosts': readFileSync(host.path('known_hosts')),
  });
  project.env = { ...host.env };
  await project.ok('-C', 'infra', 'apply', '-y');
  expect(hasData(host)).toBe(true);
});

test('a key in a var serves the resources of a module that is removed in the same edit', async () => {
  const host = await ownSshd();
  const project = new Project(undefined, { 'module/shellform.yaml': { resources: { data: DATA } } });
  project.env = { ...host.env };
  const defaults = { connection: { host: '127.0.0.1', identity_file: '${{ vars.key }}' } };
  project.spec({ vars: { key: {} }, defaults, modules: { site: { source: './module', defaults } } });
  await project.apply('--var', `key=${host.path('id')}`);
  expect(hasData(host)).toBe(true);
  copyFileSync(`${await makeKey(project.path('new'))}.pub`, host.path('id.pub'));
  project.spec({ vars: { key: {} }, defaults });
  await project.apply('--var', 'key=new');
  expect(hasData(host)).toBe(false);
});
