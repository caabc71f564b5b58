// Three hosts, each with its own sshd and a web server that serves whatever is deployed in its login folder.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { ownSshd } from '../script/ssh-support.ts';
import { Project, until } from '../support/project.ts';

async function startHost(name) {
  const sshd = await ownSshd();
  const server = createServer((_, response) => {
    const release = readFileSync(sshd.path('release'), 'utf8');
    response.writeHead(release === 'broken' ? 500 : 200).end(release);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/`;
  const entry = { key: name, url, port: sshd.port, id: sshd.path('id'), known: sshd.path('known_hosts') };
  return { ...sshd, url, entry };
}

const SPEC = `
vars: { hosts: { type: list }, release: { type: string }, patience: 2m }
resources:
  app:
    for_each: \${{ vars.hosts }}
    rollout: 1
    connection:
      host: \${{ each.key }}
      port: \${{ each.value.port }}
      identity_file: \${{ each.value.id }}
      options: { UserKnownHostsFile: "\${{ each.value.known }}" }
    environment: { RELEASE: "\${{ vars.release }}", URL: "\${{ each.value.url }}" }
    idempotent: true
    verify_delete: true
    timeout: { ready: "\${{ vars.patience }}" }
    create: printf %s "$RELEASE" > release
    ready: curl -fsS --noproxy '*' "$URL"
    read: cat release >&3 || exit "$SHELLFORM_GONE"
    delete: rm release
`;

test('a bad release stops at the first of three hosts, a second apply stays there, and the fix rolls through', async () => {
  const hosts = await Promise.all(['web1', 'web2', 'web3'].map(startHost));
  const project = new Project(SPEC, { 'hosts.yaml': { hosts: hosts.map(({ entry }) => entry) } });
  project.env = hosts[0].env;
  const flags = (release) => ['--var-file', 'hosts.yaml', '--var', `release=${release}`];
  const serving = () =>
    Promise.all(hosts.map(({ url }) => fetch(url).then((reply) => (reply.ok ? reply.text() : reply.status))));
  const scriptsOf = ({ stdout }) => {
    const events = stdout.split('\n').map((line) => JSON.parse(line));
    const started = events.filter(({ type, script }) => type === 'script-started' && script !== 'read');
    return [...new Set(started.map(({ script, address }) => `${script} ${address}`))];
  };

  await project.apply(...flags('v1'));
  expect(await serving()).toEqual(['v1', 'v1', 'v1']);

  const bad = [...flags('broken'), '--var', 'patience=3s'];
  const first = await project.fails('apply', '-y', ...bad);
  expect(first.all).toContain('waiting for app[web1] to be ready');
  expect(first.all).toContain('skipped (app[web1] stopped the rollout): app[web2]');
  expect(await serving()).toEqual([500, 'v1', 'v1']);

  expect(scriptsOf(await project.fails('apply', '-y', '--json', ...bad))).toEqual(['ready app[web1]']);
  expect(await serving()).toEqual([500, 'v1', 'v1']);

  const killed = project.start(['apply', '-y', '--json', ...flags('broken')]);
  let printed = '';
  killed.stdout.on('data', (text) => (printed += text));
  await until(() => printed.includes('error: 500'), 'a failed health check');
  killed.kill('SIGKILL');
  await killed;
  expect(await serving()).toEqual([500, 'v1', 'v1']);

  expect(scriptsOf(await project.apply('--json', ...flags('v2')))).toEqual(
    hosts.flatMap(({ entry: { key } }) => [`update app[${key}]`, `ready app[${key}]`]),
  );
  expect(await serving()).toEqual(['v2', 'v2', 'v2']);
  await project.destroy(...flags('v2'));
  expect(await project.addresses()).toEqual([]);
});
