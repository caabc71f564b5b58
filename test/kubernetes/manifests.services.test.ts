// What real manifests and real clusters do to a tool that applies them.
import { chmodSync, cpSync, existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { Project, until } from '../support/project.ts';
import { sendOnce, startInterceptor } from '../support/services/http-proxy.ts';
import { startKubernetes } from '../support/services/kubernetes.ts';
import { requireProgram } from '../support/services/server.ts';
import { startSshd } from '../support/services/sshd.ts';
import { App, configMap, definition, deployment, namespace, object, secret, toManifest, untilLogged } from './app.ts';

let cluster: Awaited<ReturnType<typeof startKubernetes>>;
let count = 0;
beforeAll(async () => {
  cluster = await startKubernetes();
});
afterAll(() => cluster?.stop());

function inNamespace(ns) {
  const kubectl = (line, input?) => cluster.kubectl([`--namespace=${ns}`, ...line.split(' ')], input);
  const get = async (name) => JSON.parse((await kubectl(`get ${name} --ignore-not-found --output=json`)) || 'null');
  return { ns, kubectl, get };
}

async function setUp(documents, vars = {}) {
  const place = inNamespace(`real-${++count}`);
  await cluster.kubectl(['create', 'namespace', place.ns]);
  return { ...place, app: new App(cluster.env, documents, { namespace: place.ns, ...vars }) };
}

function callWith(app, vars, defaults, rest = {}) {
  const call = { source: 'shellform:kubernetes', vars: { manifests: '${{ file("app.yaml") }}', ...vars }, defaults };
  app.spec({ modules: { app: call }, ...rest });
}

const job = (name, image, spec = {}) =>
  object('batch/v1', 'Job', name, {
    spec: { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers: [{ name, image }] } }, ...spec },
  });

const webhook = (name, clientConfig) =>
  object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
    webhooks: [{ name: 'check.example.com', clientConfig, sideEffects: 'None', admissionReviewVersions: ['v1'] }],
  });

/** A kubeconfig whose server is a proxy in front of the cluster. `interfere` may answer in the cluster's place. */
async function behindProxy(interfere = (_, forward) => forward()) {
  const { server, 'certificate-authority': authority } = cluster.config.clusters[0].cluster;
  const authorization = `Bearer ${cluster.config.users[0].user.token}`;
  const [ca, host] = [readFileSync(authority), new URL(server).host];
  const forward = ({ method, url, headers, body }) =>
    sendOnce(server + url, { method, ca, headers: { ...headers, authorization, host } }, body);
  const url = await startInterceptor(server, (incoming) => interfere(incoming, () => forward(incoming)));
  return {
    clusters: [{ name: 'proxy', cluster: { server: url } }],
    contexts: [{ name: 'proxy', context: { cluster: 'proxy' } }],
    'current-context': 'proxy',
  };
}

test('a state of version 0.1 changes no object, and its records delete theirs whatever the kuberc says', async () => {
  const { kubectl, get } = inNamespace('released');
  const app = new Project();
  cpSync(join(REPOSITORY, 'fixtures/kubernetes/released'), app.dir, { recursive: true });
  const { server } = cluster.config.clusters[0].cluster;
  app.write('shellform.state.json', app.read('shellform.state.json').replace(/https:\/\/127\.0\.0\.1:\d+/g, server));
  for (const line of app.read('objects.jsonl').trim().split('\n')) {
    const { metadata, status, ...rest } = JSON.parse(line);
    const { uid, resourceVersion, managedFields, ...kept } = metadata;
    // A Job's selector holds its old uid.
    if (rest.kind === 'Job') rest.spec.manualSelector = true;
    const text = JSON.stringify({ ...rest, metadata: kept });
    await until(() => kubectl('create --filename=-', text).catch(() => false));
    await kubectl(`patch --filename=- --type=merge --patch=${JSON.stringify({ metadata: { managedFields } })}`, text);
  }
  const defaults = [{ command: 'delete', options: [{ name: 'interactive', default: 'true' }] }];
  app.write('kuberc', { apiVersion: 'kubectl.config.k8s.io/v1beta1', kind: 'Preference', defaults });
  const methods = new Set();
  app.env = { ...cluster.env, KUBERC: app.path('kuberc') };

  app.write('watched', await behindProxy(({ method }, forward) => methods.add(method) && forward()));
  const { stdout } = await app.start(['plan', '--json'], { env: { KUBECONFIG: app.path('watched') } });
  expect(JSON.parse(stdout).changes.map(({ action }) => action)).toEqual(Array(8).fill('record'));
  // The recorded fingerprints still match, so the plan makes no dry run.
  expect([...methods]).toEqual(['GET']);

  app.write('app.yaml', app.read('app.yaml').replace(/apiVersion: v1\nkind: ConfigMap\n.*removed.*\n.*\n---\n/, ''));
  const before = await get('deployment/web');
  await app.apply();
  await app.settled();
  expect(await get('configmap/removed')).toBeNull();
  expect((await get('deployment/web')).metadata.generation).toBe(before.metadata.generation);
});

test('a Namespace or CRD is not pruned while its objects are declared, and "default" is only forgotten', async () => {
  const { get } = inNamespace('holder');
  const group = 'holder.example.com';
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const inside = [object('v1', 'PersistentVolumeClaim', 'data', { spec }), object(`${group}/v1`, 'Box', 'one')];
  const app = new App(cluster.env, [namespace('holder'), definition('Box', group), ...inside], { namespace: 'holder' });
  await app.apply();
  app.documents(inside);
  const { all } = await app.fails('apply', '-y');
  expect(all).toMatch(/Namespace\/holder\] would also delete .*PersistentVolumeClaim\/holder\/data/s);
  expect(all).toMatch(/boxs\.holder\.example\.com\] would also delete/);

  // Here the plan cannot know, so the delete itself refuses.
  const resources = { render: { create: 'cat app.yaml >&3' } };
  app.call({ namespace: 'holder', manifests: '${{ resources.render.text }}' }, { resources });
  expect((await app.fails('apply', '-y')).all).toContain('would also delete');
  expect((await get('namespace/holder')).status.phase).toBe('Active');

  const other = new App(cluster.env, [namespace('default')]);
  await other.apply();
  expect((await other.destroy()).all).toContain('forget');
  expect(await other.addresses()).toEqual([]);
});

test('token Secrets, an aggregated role, a repeated label, a Helm takeover and a new strategy', async () => {
  const accounts = Array.from({ length: 6 }, (_, index) => `account-${index}`).flatMap((name) => [
    object('v1', 'ServiceAccount', name),
    secret(name, {
      metadata: { annotations: { 'kubernetes.io/service-account.name': name } },
      type: 'kubernetes.io/service-account-token',
    }),
  ]);
  const role = (name, rest) => object('rbac.authorization.k8s.io/v1', 'ClusterRole', name, rest);
  const fixed = [
    ...accounts,
    role('whole', { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: 'yes' } }] }, rules: [] }),
    role('part', { metadata: { labels: { part: 'yes' } }, rules: [{ nonResourceURLs: ['/x'], verbs: ['get'] }] }),
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: twice\n  labels: {tier: one, tier: two}\n',
  ];
  const chart = (data) => [configMap('chart', { data }), secret('chart', { stringData: data })];
  const { app, get, kubectl } = await setUp([...fixed, ...chart({ a: 'b', c: 'd' }), deployment('web')]);
  await kubectl('create --field-manager=helm --filename=-', toManifest(chart({ a: 'b', c: 'd', helm: 'only' })));
  await app.apply();
  await until(async () => (await get('clusterrole/whole')).rules?.length === 1);
  await until(async () => (await get('secrets')).items.filter(({ data }) => data?.token).length === 6);
  expect((await get('configmap/twice')).metadata.labels).toEqual({ tier: 'two' });
  await app.settled();

  app.documents([...fixed, ...chart({ a: 'b' }), deployment('web', { strategy: { type: 'Recreate' } })]);
  await app.converge();
  expect((await get('configmap/chart')).data).toEqual({ a: 'b' });
  expect(Object.keys((await get('secret/chart')).data)).toEqual(['a', 'helm']);
  expect((await get('deployment/web')).spec.strategy).toEqual({ type: 'Recreate' });
});

test('ignore_fields keeps a CA through updates, and hands replicas over without scaling', async () => {
  const hook = (labels) => ({
    ...webhook('ignored', { url: 'https://127.0.0.1:1/', caBundle: btoa('placeholder') }),
    metadata: { name: 'ignored', labels },
  });
  const ignore_fields = {
    ValidatingWebhookConfiguration: ['webhooks.clientConfig.caBundle'],
    'Deployment/web': ['spec.replicas'],
  };
  const { app, get, kubectl } = await setUp([hook({}), deployment('web', { replicas: 10 })], { ignore_fields });
  await app.apply();
  const name = 'validatingwebhookconfiguration/ignored';
  const patch = [{ op: 'replace', path: '/webhooks/0/clientConfig/caBundle', value: btoa('real') }];
  await kubectl(`patch ${name} --type=json --patch=${JSON.stringify(patch)}`);
  await app.settled();
  app.documents([hook({ edited: 'yes' }), deployment('web', { replicas: undefined })]);
  await app.apply();
  expect(atob((await get(name)).webhooks[0].clientConfig.caBundle)).toBe('real');
  expect((await get('deployment/web')).spec.replicas).toBe(10);
  await kubectl('scale deployment/web --replicas=3');
  await app.settled();
});

test('a Job follows its webhook, is not run again once its TTL has removed it, and is replaced for a new image', async () => {
  const service = object('v1', 'Service', 'hook', { spec: { ports: [{ port: 443 }] } });
  const documents = (image) => [
    service,
    webhook('early', { service: { name: 'hook', namespace: 'any' } }),
    job('once', image, { ttlSecondsAfterFinished: 0 }),
    webhook('late', { service: { name: 'hook', namespace: 'any' } }),
  ];
  const { app, ns, get, kubectl } = await setUp(documents('example.com/job:1'), { wait: true });
  const finish = (phase) => async () => {
    // A Job that waits holds back no webhook, even with one slot.
    await until(() => get('validatingwebhookconfiguration/late'));
    const pod = await until(async () => (await get('pods'))?.items.find(({ status }) => status.phase === 'Pending'));
    await kubectl(`patch pod/${pod.metadata.name} --subresource=status --patch={"status":{"phase":"${phase}"}}`);
  };
  const { stdout } = await untilLogged(app, 'Waiting for Job', finish('Succeeded'), 0, '--parallelism=1');
  expect(stdout).toMatch(/early\]: created[\s\S]*once\]: creating/);
  await until(async () => !(await get('job/once')));
  await app.settled();

  app.documents(documents('example.com/job:2'));
  expect((await app.changes())[`workload[batch/Job/${ns}/once]`]).toBe('replace');
  expect((await untilLogged(app, 'Waiting for Job', finish('Failed'), 1)).all).toContain('backoff limit');
});

test('a plan shows drift by path and warns of a rejection, and a timeout says why an object is not ready', async () => {
  const crd = definition('Engine', 'ready.example.com');
  const column = { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' };
  Object.assign(crd.spec.versions[0], { subresources: { status: {} }, additionalPrinterColumns: [column] });
  const { app, ns, kubectl } = await setUp([crd, deployment('web')]);
  await app.apply();
  await kubectl('set image deployment/web main=example.com/web:9');
  const { stdout } = await app.ok('plan');
  expect(stdout).toMatch(/found.*spec\.template\.spec\.containers\[main\]\.image: example\.com\/web:9/);
  expect(stdout).toMatch(/wanted.*spec\.template\.spec\.containers\[main\]\.image: example\.com\/web:1/);

  app.documents([crd, deployment('web', { app: 'renamed' }), configMap('typo', { dat: {} })]);
  const { all: warnings } = await app.ok('plan');
  expect(warnings).toMatch(/field is immutable.*--replace/s);
  expect(warnings).toContain('.dat: field not declared in schema');

  app.documents([crd, object('ready.example.com/v1', 'Engine', 'one')]);
  const report = (status) => {
    const conditions = [{ type: 'Ready', status, reason: 'NoFuel' }];
    return kubectl(
      `patch engine/one --subresource=status --type=merge --patch=${JSON.stringify({ status: { conditions } })}`,
    );
  };
  callWith(app, { namespace: ns, wait: true });
  await untilLogged(app, 'Waiting for Engine', () => report('True'));
  await report('False');
  const involvedObject = { kind: 'Engine', name: 'one', namespace: ns };
  const event = object('v1', 'Event', 'dry', {
    involvedObject,
    type: 'Warning',
    reason: 'Dry',
    message: 'tank is empty',
  });
  await kubectl('create --filename=-', toManifest([event]));
  app.documents([crd, object('ready.example.com/v1', 'Engine', 'one', { metadata: { labels: { a: 'b' } } })]);
  callWith(app, { namespace: ns, wait: true }, { timeout: { update: '5s' } });
  expect((await app.fails('apply', '-y')).all).toMatch(/timed out after 5s.*Ready=False \(NoFuel\).*tank is empty/s);
});

test('retries throttling, conflicts, an expired token and a restart, and takes no gateway for the cluster', async () => {
  const { app, get } = await setUp([configMap('a')]);
  const status = (code, headers = {}) => ({ status: code, headers, body: JSON.stringify({ kind: 'Status', code }) });
  const troubles = [status(429, { 'retry-after': '1' }), status(409), status(401), undefined, undefined, status(503)];
  let isLost = false;
  const interfere = ({ method }, forward) => {
    if (isLost) return { status: 404, body: 'no such backend' };
    return method === 'PATCH' && troubles.length > 0 ? troubles.shift() : forward();
  };
  app.write('config', await behindProxy(interfere));
  app.env.KUBECONFIG = app.path('config');
  await app.ok('plan', '--no-refresh', '--out=saved');
  await app.ok('apply', 'saved');
  expect([troubles, (await get('configmap/a')).data]).toEqual([[], { a: 'b' }]);
  isLost = true;
  expect((await app.fails('plan')).all).toContain('does not answer as a Kubernetes API server');
});

test('one proxy serves every object and ends with a killed run, whose takeover the next run knows of', async () => {
  const { app, get, kubectl } = await setUp(['a', 'b', 'theirs'].map((name) => configMap(name)));
  await kubectl('create configmap theirs');
  let hangs = true;
  let isApplied = false;
  const interfere = async ({ method, url }, forward) => {
    const answer = await forward();
    if (!hangs || method !== 'PATCH' || !url.includes('theirs')) return answer;
    isApplied = true;
    await until(() => !hangs);
    return undefined;
  };
  app.write('config', await behindProxy(interfere));
  app.write('bin/kubectl', '#!/bin/sh\necho "$$ $*" >>calls\nexec "$REAL" "$@"\n');
  chmodSync(app.path('bin/kubectl'), 0o700);
  const spy = { REAL: requireProgram('kubectl', 'kubernetes-client'), PATH: `${app.path('bin')}:${process.env.PATH}` };
  Object.assign(app.env, spy, { KUBECONFIG: app.path('config') });
  const run = app.start(['apply', '-y']);
  await until(() => isApplied);
  const calls = app.calls();
  expect(calls).toHaveLength(2);
  const [, pid, socket] = /^(\d+) proxy --unix-socket=(\S+)/m.exec(calls.join('\n'));
  const isAlive = () => {
    try {
      return (
        process.kill(Number(pid), 0) &&
        !/\) Z /.test(process.platform === 'linux' ? readFileSync(`/proc/${pid}/stat`, 'utf8') : '')
      );
    } catch {
      return false;
    }
  };
  expect([isAlive(), existsSync(socket)]).toEqual([true, true]);
  run.kill('SIGKILL');
  await until(() => !isAlive() && !existsSync(dirname(socket)), 'the proxy to end');
  hangs = false;
  await app.destroy();
  expect([await get('configmap/a'), await get('configmap/theirs')]).toEqual([null, expect.anything()]);
});

test.each([
  ['the same path', 'config'],
  ['a new path', 'config-${{ resources.cluster.id }}'],
])('replacing the resource that makes the cluster makes the objects again, with %s', async (_, path) => {
  const { app, ns, get, kubectl } = await setUp([configMap('a'), deployment('web')]);
  const file = path === 'config' ? path : 'config-$SHELLFORM_ID';
  const resources = {
    cluster: {
      create: `cp next ${file}`,
      delete: `rm ${file}; touch deleted; until [ ! -e deleted ]; do sleep 0.05; done`,
    },
  };
  callWith(app, { namespace: ns }, { environment: { KUBECONFIG: path } }, { resources });
  app.write(
    'shellform.yaml',
    app.read('shellform.yaml').replace('    source:', '    depends_on: [cluster]\n    source:'),
  );
  // Each proxy has a URL of its own, and so passes for another cluster.
  const tearDown = async (...args) => {
    const run = app.ok(...args);
    await Promise.race([run, until(() => app.exists('deleted'))]);
    await kubectl('delete configmap/a deployment/web --ignore-not-found');
    app.remove('deleted');
    await run;
  };
  app.write('next', await behindProxy());
  await app.apply();
  app.write('next', await behindProxy());
  await tearDown('apply', '-y', '--replace=cluster');
  expect([await get('configmap/a'), await get('deployment/web')]).not.toContain(null);
  await app.settled();

  app.write('next', await behindProxy());
  await tearDown('apply', '-y', '--replace=cluster', '--target=cluster');
  await tearDown('destroy', '-y');
  expect(await app.addresses()).toEqual([]);
});

test('with a connection, kubectl runs on the host, and a secret gives it its kubeconfig', async () => {
  const host = await startSshd();
  onTestFinished(host.stop);
  const { app, ns, get, kubectl } = await setUp([configMap('a'), secret('b', { stringData: { c: 'hidden-value' } })]);
  await kubectl('create --field-manager=helm --filename=-', toManifest([configMap('a', { data: { old: 'key' } })]));
  app.env = { ...host.env, REMOTE_CONFIG: cluster.env.KUBECONFIG, KUBECONFIG: '/dev/null' };
  const environment = { PATH: process.env.PATH };
  const secrets = { KUBECONFIG: { env: 'REMOTE_CONFIG' } };
  callWith(app, { namespace: ns }, { connection: { host: 'box' }, environment, secrets });
  const { all } = await app.apply('--verbose');
  expect(all).not.toContain('hidden-value');
  expect([host.logins(), (await get('configmap/a')).data]).toEqual([1, { a: 'b' }]);
  await kubectl('patch configmap/a --patch={"data":{"a":"c"}}');
  expect((await app.ok('plan')).stdout).toContain('data.a: c');
  app.remove('shellform.yaml');
  await app.destroy('--state', 'shellform.state.json');
  expect([await get('configmap/a'), await get('secret/b')]).toEqual([null, null]);
});
