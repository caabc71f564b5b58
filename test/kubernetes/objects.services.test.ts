import { chmodSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { until } from '../support/project.ts';
import { startKubernetes } from '../support/services/kubernetes.ts';
import { requireProgram } from '../support/services/server.ts';
import { App, configMap, deployment, object, secret, toManifest, untilLogged } from './app.ts';

let cluster: Awaited<ReturnType<typeof startKubernetes>>;
let count = 0;
beforeAll(async () => {
  cluster = await startKubernetes();
});
afterAll(() => cluster?.stop());

/** A project in a namespace of its own, and kubectl in that namespace. */
async function setUp(documents, vars = {}, rest = {}) {
  const ns = `space-${++count}`;
  await cluster.kubectl(['create', 'namespace', ns]);
  const kubectl = (line, input?) => cluster.kubectl([`--namespace=${ns}`, ...line.split(' ')], input);
  const get = async (name) => JSON.parse(await kubectl(`get ${name} --output=json`));
  return { ns, kubectl, get, app: new App(cluster.env, documents, { namespace: ns, ...vars }, rest) };
}

const decoded = ({ data }) =>
  Object.fromEntries(Object.keys(data).map((key) => [key, Buffer.from(data[key], 'base64').toString()]));

test('updates in place with a diff, ignores order, and prunes only after the rest has applied', async () => {
  const { app, ns, get, kubectl } = await setUp([configMap('old'), deployment('web')]);
  await app.apply();
  const { uid } = (await get('deployment/web')).metadata;
  app.documents([deployment('web'), configMap('old')]);
  await app.settled();

  app.documents([deployment('web', { replicas: -1 })]);
  expect((await app.ok('plan')).stdout).toMatch(/- \| {3}replicas: 2\n.*\+ \| {3}replicas: -1/);
  await app.fails('apply', '-y');
  expect(await kubectl('get configmap/old --output=name')).toBe('configmap/old');

  app.documents([{ ...deployment('web', { replicas: 3 }), metadata: { name: 'web' } }]);
  expect(await app.changes()).toEqual({
    [`object[ConfigMap/${ns}/old]`]: 'delete',
    [`workload[apps/Deployment/${ns}/web]`]: 'update',
  });
  await app.converge();
  const { metadata, spec } = await get('deployment/web');
  expect([metadata.uid, metadata.labels, spec.replicas]).toEqual([uid, undefined, 3]);
  expect(await kubectl('get configmap/old --ignore-not-found')).toBe('');
});

test('a managed field that differs is drift on that object alone, and one apply repairs it', async () => {
  const { app, ns, get, kubectl } = await setUp([configMap('a'), deployment('web'), deployment('other')]);
  await app.apply();
  for (const [command, shown] of [
    ['set image deployment/web main=example.com/web:9', 'image: example.com/web:9'],
    ['scale deployment/web --replicas=5', 'replicas: 5'],
    ['label deployment/web tier-', 'tier'],
  ]) {
    await kubectl(command);
    expect(await app.changes()).toEqual({ [`workload[apps/Deployment/${ns}/web]`]: 'update' });
    expect((await app.apply()).stdout).toContain(shown);
  }
  await app.settled();
  expect(await get('deployment/web')).toMatchObject(deployment('web'));

  await kubectl('delete deployment/web');
  expect(await app.changes()).toEqual({ [`workload[apps/Deployment/${ns}/web]`]: 'create' });
  await app.converge();
});

test("defaults, status, other managers' fields and a change that was undone are not drift", async () => {
  const container = { resources: { limits: { cpu: 0.5, memory: '1024Mi' } }, ports: [{ containerPort: 80 }] };
  const { app, get, kubectl } = await setUp([deployment('web', { container })]);
  await app.apply();
  await kubectl('label deployment/web extra=yes');
  await kubectl('set env deployment/web EXTRA=yes');
  await kubectl('rollout restart deployment/web');
  await app.settled();
  await kubectl('scale deployment/web --replicas=5');
  await kubectl('scale deployment/web --replicas=2');
  await app.settled();

  app.documents([deployment('web')]);
  await app.converge();
  expect((await get('deployment/web')).metadata.labels.extra).toBe('yes');
});

test('a plan needs only the right to get, even to find drift', async () => {
  const { app, ns, kubectl } = await setUp([configMap('a')]);
  await app.apply();
  app.write('guest', { ...cluster.config, 'current-context': 'guest' });
  app.env.KUBECONFIG = app.path('guest');
  expect((await app.fails('plan')).all).toContain('Forbidden');

  await kubectl('create role reader --verb=get --resource=configmaps');
  await kubectl('create rolebinding reader --role=reader --user=guest');
  await until(() => kubectl('get configmap/a --context=guest').catch(() => false));
  await app.settled();
  await kubectl('patch configmap/a --patch={"data":{"a":"c"}}');
  expect(await app.changes()).toEqual({ [`object[ConfigMap/${ns}/a]`]: 'update' });
});

test('a generated password converges in one apply, and no value shows or reaches a command line', async () => {
  const login = (stringData) => secret('login', { stringData });
  const web = deployment('web', { container: { env: [{ name: 'PASSWORD', value: '${{ password }}' }] } });
  const { app, ns, get, kubectl } = await setUp(
    [login({ password: '${{ password }}', user: 'hidden-user', empty: null }), web],
    { values: { password: '${{ resources.password.text }}' } },
    { resources: { password: { sensitive: true, create: 'cat password >&3' } } },
  );
  const password = 'hidden: "pass" $(word) #é';
  app.write('password', password);
  app.write('bin/kubectl', `#!/bin/sh\necho "$*" >>"$CALLS"\nexec "$REAL" "$@"\n`);
  chmodSync(app.path('bin/kubectl'), 0o700);
  const spy = { CALLS: app.path('calls'), REAL: requireProgram('kubectl', 'kubernetes-client') };
  Object.assign(app.env, spy, { PATH: `${app.path('bin')}:${process.env.PATH}` });
  const shown = [await app.converge('--verbose')];
  expect(decoded(await get('secret/login'))).toEqual({ password, user: 'hidden-user', empty: '' });

  await kubectl('patch secret/login --patch={"stringData":{"user":"hidden-intruder"}}');
  await kubectl('set env deployment/web PASSWORD=other');
  expect(Object.values(await app.changes())).toEqual(['update', 'update']);
  shown.push(await app.ok('plan', '--json'), await app.apply('--verbose'));
  expect(decoded(await get('secret/login')).user).toBe('hidden-user');

  app.documents([secret('login', { data: { number: 7351902468, text: 'hidden, and not base64' } }), web]);
  shown.push(await app.fails('apply', '-y', '--verbose'));
  app.documents([login({ user: 'hidden-second' }), web]);
  shown.push(await app.converge('--verbose'), await app.ok('state', 'show', `module.app.object[Secret/${ns}/login]`));
  expect(decoded(await get('secret/login'))).toEqual({ user: 'hidden-second' });
  shown.push(await app.destroy('--verbose'));

  const commands = app.calls().join('\n');
  expect(commands).toContain('proxy');
  expect(commands).not.toContain('example.com/web');
  // "aGlkZGVu" is "hidden" in base64.
  for (const text of [commands, ...shown.map(({ all }) => all)]) expect(text).not.toMatch(/hidden|aGlkZGVu|7351902468/);
});

test('an immutable field fails with the way out, which works', async () => {
  const { app, ns, get } = await setUp([deployment('web')]);
  await app.apply();
  app.documents([deployment('web', { app: 'renamed' })]);
  const address = `module.app.workload[apps/Deployment/${ns}/web]`;
  const { all } = await app.fails('apply', '-y');
  expect(all).toContain('field is immutable');
  expect(all).toContain(`--replace '${address}'`);
  await app.converge('--replace', address);
  expect((await get('deployment/web')).spec.selector.matchLabels.app).toBe('renamed');
});

test('takes over what kubectl applied, and never deletes an object that it failed to take over', async () => {
  const { app, get, kubectl } = await setUp([configMap('a'), deployment('web', { app: 'renamed' })]);
  await kubectl('apply --filename=-', toManifest([configMap('a', { data: { a: 'b', c: 'd' } }), deployment('web')]));
  const uids = async () => [(await get('configmap/a')).metadata.uid, (await get('deployment/web')).metadata.uid];
  const before = await uids();
  expect((await app.fails('apply', '-y')).all).toContain('was there already');
  app.documents([configMap('a'), deployment('web')]);
  await app.converge();
  expect([await uids(), (await get('configmap/a')).data]).toEqual([before, { a: 'b' }]);
  await app.destroy();
  expect(await kubectl('get configmap/a deployment/web --ignore-not-found')).toBe('');
});

test('an imported object is applied once, and is then managed', async () => {
  const { app, ns, get, kubectl } = await setUp([configMap('a')]);
  await kubectl('create configmap a --from-literal=a=other');
  await app.ok('import', `module.app.object[ConfigMap/${ns}/a]`);
  await app.converge();
  expect((await get('configmap/a')).data).toEqual({ a: 'b' });
  await app.destroy();
  expect(await kubectl('get configmap/a --ignore-not-found')).toBe('');
});

test('an object that is being deleted is made again once it has gone', async () => {
  const { app, get, kubectl } = await setUp([configMap('a')]);
  await app.apply();
  await kubectl('patch configmap/a --patch={"metadata":{"finalizers":["example.com/hold"]}}');
  await kubectl('delete configmap/a --wait=false');
  await untilLogged(app, 'Waiting for the old ConfigMap/a', () =>
    kubectl('patch configmap/a --type=merge --patch={"metadata":{"finalizers":null}}'),
  );
  expect((await get('configmap/a')).metadata.deletionTimestamp).toBeUndefined();
  await app.settled();
});

test('wait holds the apply until a rollout is done, and fails with a rollout or a Job', async () => {
  const { app, kubectl } = await setUp([deployment('web'), deployment('paused', { paused: true })], { wait: true });
  // With no nodes, the test reports on the pods as a kubelet would.
  const report = async (selector, count, status) => {
    const pods = await until(async () => {
      const names = (await kubectl(`get pods --selector=${selector} --output=name`)).split('\n').filter(Boolean);
      return names.length === count && names;
    });
    for (const pod of pods) await kubectl(`patch ${pod} --subresource=status --patch=${JSON.stringify({ status })}`);
  };
  const ready = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  await untilLogged(app, 'Waiting for deployment', () => report('app=web', 2, ready));

  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'example.com/job:1' }] } };
  const job = (name) => object('batch/v1', 'Job', name, { spec: { backoffLimit: 0, template } });
  app.documents([job('good')]);
  await untilLogged(app, 'Waiting for Job', () => report('job-name=good', 1, { phase: 'Succeeded' }));
  app.documents([job('bad'), deployment('stuck', { progressDeadlineSeconds: 1 })]);
  const { all } = await untilLogged(app, 'Waiting for Job', () => report('job-name=bad', 1, { phase: 'Failed' }), 1);
  expect(all).toContain('backoff limit');
  expect(all).toContain('exceeded its progress deadline');
  await app.destroy();
  expect(await kubectl('get deployments,jobs --output=name')).toBe('');
});

test('manifests that a resource renders are deferred, and applied and pruned in the same run', async () => {
  const resources = { render: { watch: 'app.yaml', idempotent: true, create: 'cat app.yaml >&3' } };
  const vars = { manifests: '${{ resources.render.text }}' };
  const { app, kubectl } = await setUp([configMap('a'), configMap('b')], vars, { resources });
  expect((await app.plan()).deferred).toContain('module.app.object');
  await app.converge();
  app.documents([configMap('b'), configMap('c')]);
  await app.converge();
  expect(await kubectl('get configmaps --output=name')).toBe('configmap/b\nconfigmap/c');
});
