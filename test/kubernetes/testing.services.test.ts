// An apply takes over an object that exists. `shellform test` must not, because it deletes what it has applied.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { startKubernetes } from '../support/services/kubernetes.ts';
import { configMap, definition, deployment, namespace, object, secret, toManifest } from './app.ts';

let cluster: Awaited<ReturnType<typeof startKubernetes>>;
beforeAll(async () => {
  cluster = await startKubernetes();
});
afterAll(() => cluster?.stop());

const kubectl = (line, input?) => cluster.kubectl(line.split(' '), input);

function tested(name, documents, steps = []) {
  const project = new Project();
  project.env = { ...cluster.env };
  const vars = { namespace: name, manifests: toManifest(documents) };
  project.write('app.test.yaml', { source: 'shellform:kubernetes', vars, steps });
  return project;
}

test('manifests with a CRD pass a test, and nothing of them stays', async () => {
  const group = 'tested.example.com';
  const rest = [
    namespace('tested'),
    definition('Widget', group),
    object(`${group}/v1`, 'Widget', 'one', { spec: { size: 1 } }),
    secret('key', { stringData: { key: 'value' } }),
    deployment('web'),
  ];
  const step = {
    vars: { manifests: toManifest([...rest, configMap('settings', { data: { a: 'c' } })]) },
    expect: { 'object[ConfigMap/tested/settings]': 'update' },
  };
  const result = await tested('tested', [...rest, configMap('settings')], [step]).ok('test');
  expect(result.all).not.toContain('Warning');
  expect(await kubectl(`get namespace/tested crd/widgets.${group} --ignore-not-found`)).toBe('');
}, 600_000);

test.each([
  ['its first apply', 'first', [configMap('live', { data: { a: 'test' } })], []],
  ['a step', 'step', [configMap('new')], [configMap('new'), configMap('live', { data: { a: 'test' } })]],
  ['its namespace', 'whole', [namespace('whole'), configMap('new')], []],
])('a live object comes through untouched when a test names it in %s', async (_, name, documents, later) => {
  await kubectl(
    'apply --filename=-',
    toManifest([namespace(name), configMap('live', { metadata: { namespace: name } })]),
  );
  const live = () => kubectl(`get namespace/${name} configmap/live --namespace=${name} --output=json`);
  const before = await live();
  const steps = later.length > 0 ? [{ vars: { manifests: toManifest(later) } }] : [];
  const result = await tested(name, documents, steps).fails('test');
  expect(result.all).toMatch(/already/);
  expect(await live()).toBe(before);
  expect(await kubectl(`get configmap/new --namespace=${name} --ignore-not-found`)).toBe('');
});
