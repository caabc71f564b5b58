import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { cleanEnvironment, temporaryFolder } from '../support/project.ts';
import { listen } from '../support/services/http-proxy.ts';
import { startKubernetes } from '../support/services/kubernetes.ts';
import { requireProgram } from '../support/services/server.ts';
import { Caller, ODD, passesOwnTests } from './support.ts';

let cluster: Awaited<ReturnType<typeof startKubernetes>>;
beforeAll(async () => {
  requireProgram('helm', 'kubernetes-helm');
  cluster = await startKubernetes();
});
afterAll(() => cluster?.stop());

function environment() {
  const home = temporaryFolder();
  return { ...cluster.env, HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home };
}

function caller(vars, call?) {
  const project = new Caller('helm', { chart: './chart', ...vars }, call);
  project.env = environment();
  cpSync(join(REPOSITORY, 'modules/helm/test-chart'), project.path('chart'), { recursive: true });
  return project;
}

const greeting = (namespace, name) =>
  cluster.kubectl(['get', '-n', namespace, 'configmap', name, '--ignore-not-found', '-o=jsonpath={.data.greeting}']);

test('it passes its own tests', () => passesOwnTests('helm', environment()));

test('a chart that spans namespaces is repaired, and no other cluster or refusal means gone', async () => {
  const project = caller(
    { name: 'web', namespace: 'shop', create_namespace: true, values: { greeting: ODD } },
    { defaults: { secrets: { KUBECONFIG_CONTENT: { env: 'CLUSTER' } } } },
  );
  const use = (context) => {
    project.env.CLUSTER = JSON.stringify({ ...cluster.config, 'current-context': context });
  };
  project.env.KUBECONFIG = project.path('none');
  use('admin');
  project.spyOn('helm', 'kubectl');
  await project.apply();
  expect(await greeting('shop', 'web')).toBe(ODD);
  expect(project.calls().join('\n')).not.toMatch(new RegExp(`${cluster.config.users[0].user.token}|"b"`));

  const elsewhere = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'far', namespace: 'default' } };
  project.write('chart/templates/far.yaml', { ...elsewhere, stringData: { key: 'value' } });
  await project.apply();
  await project.settled();
  await cluster.kubectl(['delete', 'secret', 'far']);
  expect((await project.ok('plan')).all).toContain('v1.Secret.default.far');

  use('guest');
  expect((await project.fails('plan')).all).toContain('forbidden');
  use('down');
  expect((await project.fails('plan')).all).toContain('The release was installed on');
  use('admin');
  await project.destroy();
  expect(await greeting('shop', 'web')).toBe('');
});

test('an installed release is taken over only when asked, and a failed install is made again', async () => {
  const project = caller({ name: 'theirs', values: { greeting: 'mine' } });
  const env = { ...cleanEnvironment, ...project.env };
  await execa('helm', ['install', 'theirs', project.path('chart')], { env, extendEnv: false });
  expect((await project.fails('apply', '-y')).all).toContain('"import: true"');
  await project.fails('destroy', '-y');
  expect(await greeting('default', 'theirs')).toBe('hello');
  project.set({ import: true });
  await project.apply();
  expect(await greeting('default', 'theirs')).toBe('mine');

  project.set({ name: 'second', import: false });
  project.write('chart/templates/bad.yaml', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'Not Valid' } });
  await project.fails('apply', '-y');
  project.remove('chart/templates/bad.yaml');
  await project.apply();
  expect([await greeting('default', 'theirs'), await greeting('default', 'second')]).toEqual(['', 'mine']);
});

test('a chart from a repository needs a version', async () => {
  expect((await caller({ name: 'web', chart: 'acme/web' }).fails('plan')).all).toContain('"version"');
});

test('a chart from a repository stays at its version through a repair, and its delete needs no repository', async () => {
  const project = caller({ name: 'remote', chart: 'greeter', version: '1.0.0' });
  const env = { ...cleanEnvironment, ...project.env };
  const helm = (...args) => execa('helm', args, { env, extendEnv: false, cwd: project.dir });
  project.write('chart/Chart.yaml', { apiVersion: 'v2', name: 'greeter', version: '1.0.0' });
  for (const version of ['1.0.0', '2.0.0']) await helm('package', 'chart', '--version', version, '-d', 'repository');
  await helm('repo', 'index', 'repository');
  const server = createServer(({ url }, response) => {
    response.end(readFileSync(project.path(`repository/${basename(url)}`)));
  });
  const repository = `http://${await listen(server)}`;
  const installed = async () => JSON.parse((await helm('get', 'metadata', 'remote', '-o', 'json')).stdout).version;

  project.set({ repository });
  await project.apply();
  await cluster.kubectl(['delete', 'configmap', 'remote']);
  await project.apply();
  expect([await installed(), await greeting('default', 'remote')]).toEqual(['1.0.0', 'hello']);

  project.set({ chart: `${repository}/greeter-2.0.0.tgz`, repository: null, version: null });
  expect(await project.actions()).toEqual({ 'module.it.release': 'update' });
  await project.apply();
  expect(await installed()).toBe('2.0.0');

  server.close().closeAllConnections();
  await project.settled();
  await project.destroy();
  expect(await greeting('default', 'remote')).toBe('');
});
