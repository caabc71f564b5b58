import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { until } from '../support/project.ts';
import { startKubernetes } from '../support/services/kubernetes.ts';
import { App, configMap, definition, deployment, namespace, object, secret, toManifest } from './app.ts';

let cluster: Awaited<ReturnType<typeof startKubernetes>>;
beforeAll(async () => {
  cluster = await startKubernetes();
});
afterAll(() => cluster?.stop());

const kubectl = (line, input?) => cluster.kubectl(line.split(' '), input);
const uidOf = (name, on = cluster) =>
  on.kubectl(['get', ...name.split(' '), '--ignore-not-found', '--output=jsonpath={.metadata.uid}']);

async function install(crd) {
  await kubectl('apply --filename=-', toManifest([crd]));
  const served = crd.spec.versions.find((version) => version.served).name;
  await until(() => kubectl(`get --raw=/apis/${crd.spec.group}/${served}/${crd.spec.names.plural}`).catch(() => false));
}

test('fifty objects with CRDs apply from nothing in one run, plan empty, and go in reverse', async () => {
  const group = 'many.example.com';
  const parts = Array.from({ length: 8 }, (_, index) => `part-${index}`).flatMap((name) => [
    object(`${group}/v1`, 'Widget', name, { spec: { size: 1 } }),
    deployment(name),
    object('v1', 'Service', name, { spec: { selector: { app: name }, ports: [{ port: 80 }] } }),
    configMap(name),
    secret(name, { stringData: { key: 'value' } }),
  ]);
  const rules = [{ apiGroups: [group], resources: ['widgets'], verbs: ['get'] }];
  const documents = [
    ...parts,
    ...['north', 'south', 'east'].map((name) => object(`${group}/v1`, 'Region', name)),
    object('v1', 'ServiceAccount', 'operator'),
    object('rbac.authorization.k8s.io/v1', 'Role', 'reader', { rules }),
    object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'many:reader', { rules }),
    object('networking.k8s.io/v1', 'NetworkPolicy', 'deny', { spec: { podSelector: {}, ingress: [] } }),
    definition('Widget', group),
    definition('Region', group, { scope: 'Cluster' }),
    namespace('many'),
  ];
  const app = new App(cluster.env, documents, { namespace: 'many' });
  const stages = ({ stdout }, verb) =>
    Array.from(stdout.matchAll(new RegExp(`^module\\.app\\.(\\w+)\\[.*: ${verb}`, 'gm')), (match) => match[1]).filter(
      (stage, index, all) => stage !== all[index - 1],
    );
  const order = ['foundation', 'object', 'workload', 'extension'];

  expect(stages(await app.converge(), 'creat')).toEqual(order);
  expect(await app.addresses()).toHaveLength(50);
  expect((await kubectl('get widgets --namespace=many --output=name')).split('\n')).toHaveLength(8);
  expect(stages(await app.destroy(), 'delet')).toEqual(order.toReversed());
  expect(await kubectl(`get namespace/many crd/widgets.${group} clusterrole/many:reader --ignore-not-found`)).toBe('');
}, 600_000);

test('a new apiVersion updates in place, even once the old one is no longer served', async () => {
  const group = 'versions.example.com';
  await install(definition('Gadget', group));
  const app = new App(cluster.env, [object(`${group}/v1`, 'Gadget', 'one')]);
  await app.apply();
  const uid = await uidOf('gadget/one');
  await install(definition('Gadget', group, { served: { v1: false, v2: true } }));
  app.documents([object(`${group}/v2`, 'Gadget', 'one')]);
  expect(await app.changes()).toEqual({ [`object[${group}/Gadget/default/one]`]: 'update' });
  await app.converge();
  // kubectl's cache still names the old version.
  const live = await kubectl(`get --raw=/apis/${group}/v2/namespaces/default/gadgets/one`);
  expect(JSON.parse(live).metadata.uid).toBe(uid);
});

test('a custom resource whose CRD is gone is gone', async () => {
  const group = 'lost.example.com';
  const app = new App(cluster.env, [definition('Thing', group), object(`${group}/v1`, 'Thing', 'one')]);
  await app.apply();
  await kubectl(`delete crd things.${group}`);
  expect(Object.values(await app.changes())).toEqual(['create?', 'create']);
  await app.converge();
  expect(await uidOf('thing/one')).not.toBe('');
  await kubectl(`delete crd things.${group}`);
  await app.destroy();
  expect(await app.addresses()).toEqual([]);
});

test('a CRD that cannot be established fails, and holds back its objects', async () => {
  const group = 'clash.example.com';
  await install(definition('Tool', group));
  const clash = definition('Spare', group);
  clash.spec.names.kind = 'Tool';
  const app = new App(cluster.env, [clash, object(`${group}/v1`, 'Tool', 'one')]);
  expect((await app.fails('apply', '-y')).all).toContain('is already in use');
  expect(await uidOf('tool/one')).toBe('');
  await app.destroy();
  expect(await uidOf(`crd/spares.${group}`)).toBe('');
});

test('a new namespace moves what lives in one, and leaves the rest in place', async () => {
  const group = 'moves.example.com';
  await install(definition('Zone', group, { scope: 'Cluster' }));
  const fixed = [namespace('first'), namespace('second'), object(`${group}/v1`, 'Zone', 'one')];
  const app = new App(cluster.env, [...fixed, configMap('a')], { namespace: 'first' });
  await app.apply();
  const [zone, map] = [await uidOf('zone/one'), await uidOf('configmap/a --namespace=first')];

  app.documents([...fixed, configMap('a', { metadata: { namespace: 'first' } })]);
  expect(await app.changes()).toEqual({ 'object[ConfigMap/first/a]': 'update' });
  await app.apply();
  expect(await uidOf('configmap/a --namespace=first')).toBe(map);

  app.documents([...fixed, configMap('a')]);
  app.call({ namespace: 'second' });
  await app.converge();
  expect(await kubectl('get configmaps --all-namespaces --field-selector=metadata.name=a --no-headers')).toMatch(
    /^second .*$/,
  );
  expect(await uidOf('zone/one')).toBe(zone);
  await app.destroy();
  expect(await uidOf('zone/one')).toBe('');
});

test('naming the current context, or renaming the module, keeps the live object', async () => {
  const app = new App(cluster.env, [configMap('kept')]);
  await app.apply();
  const uid = await uidOf('configmap/kept');
  app.call({ context: 'admin' });
  await app.converge();
  app.write('shellform.yaml', app.read('shellform.yaml').replace('app:', 'renamed:'));
  await app.converge();
  expect(await app.addresses()).toEqual(['module.renamed.object[ConfigMap/default/kept@admin]']);
  expect(await uidOf('configmap/kept')).toBe(uid);
});

test('an unreachable cluster is an error, and a create that never reached one needs no repair', async () => {
  const app = new App(cluster.env, [configMap('reached')], { context: 'down' });
  expect((await app.fails('apply', '-y')).all).toContain('refused');
  app.call({});
  await app.converge();

  app.write('down', { ...cluster.config, 'current-context': 'down' });
  app.env.KUBECONFIG = app.path('down');
  for (const args of [['plan'], ['destroy', '-y'], ['destroy', '-y', '--no-refresh']]) {
    expect((await app.fails(...args)).all).toContain('refused');
  }
  expect(await app.addresses()).toEqual(['module.app.object[ConfigMap/default/reached]']);
});

test('another cluster is never taken for the first, and a new context moves the objects there', async () => {
  const other = await startKubernetes();
  onTestFinished(other.stop);
  const app = new App(cluster.env, [configMap('moved')]);
  await app.apply();

  app.env.KUBECONFIG = other.env.KUBECONFIG;
  expect((await app.fails('plan')).all).toContain('but kubectl now leads to');
  await other.kubectl(['create', 'configmap', 'moved']);
  expect((await app.fails('destroy', '-y', '--no-refresh')).all).toContain('but kubectl now leads to');
  await other.kubectl(['delete', 'configmap', 'moved']);

  app.write('other', {
    clusters: [{ ...other.config.clusters[0], name: 'other' }],
    users: [{ ...other.config.users[0], name: 'other' }],
    contexts: [{ name: 'other', context: { cluster: 'other', user: 'other' } }],
  });
  app.env.KUBECONFIG = `${cluster.env.KUBECONFIG}:${app.path('other')}`;
  app.call({ context: 'other' });
  await app.converge();
  expect([await uidOf('configmap/moved'), await uidOf('configmap/moved', other)]).toEqual([
    '',
    expect.stringMatching(/./),
  ]);
  app.remove('shellform.yaml');
  await app.destroy('--state', 'shellform.state.json');
  expect(await uidOf('configmap/moved', other)).toBe('');
});
