import { expect, test } from 'vitest';
import { App, configMap, definition, deployment, namespace, object, secret } from './app.ts';

// A first plan needs neither kubectl nor a cluster. An empty kubeconfig keeps its dry runs from finding one.
const app = (documents, vars?, rest?) => new App({ KUBECONFIG: '/dev/null' }, documents, vars, rest);
const addresses = async (project) => Object.keys(await project.changes()).sort();
const password = { resources: { password: { sensitive: true, create: 'echo value=generated >&3' } } };

test('gives each object one address, from its stage and where it lives', async () => {
  const project = app(
    [
      deployment('web'),
      configMap('settings'),
      configMap('settings', { metadata: { namespace: 'other' } }),
      '# only a comment\n',
      namespace('shop'),
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'system:reader', { metadata: { namespace: 'ignored' } }),
      definition('Widget', 'example.com'),
      definition('Region', 'example.com', { scope: 'Cluster' }),
      object('example.com/v1', 'Widget', 'one'),
      object('example.com/v1', 'Region', 'north'),
      object('elsewhere.example.com/v1', 'Deployment', 'web'),
      object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'check'),
    ],
    { namespace: 'shop' },
  );
  expect(await addresses(project)).toEqual([
    'extension[admissionregistration.k8s.io/ValidatingWebhookConfiguration/check]',
    'extension[example.com/Region/north]',
    'extension[example.com/Widget/shop/one]',
    'foundation[Namespace/shop]',
    'foundation[apiextensions.k8s.io/CustomResourceDefinition/regions.example.com]',
    'foundation[apiextensions.k8s.io/CustomResourceDefinition/widgets.example.com]',
    'object[ConfigMap/other/settings]',
    'object[ConfigMap/shop/settings]',
    'object[elsewhere.example.com/Deployment/shop/web]',
    'object[rbac.authorization.k8s.io/ClusterRole/system:reader]',
    'workload[apps/Deployment/shop/web]',
  ]);
});

test.each([
  [{}, 'object[ConfigMap/default/a]'],
  [{ namespace: '', context: '' }, 'object[ConfigMap/default/a]'],
  [{ context: 'arn:aws:eks:cluster/prod' }, 'object[ConfigMap/default/a@arn:aws:eks:cluster/prod]'],
  [{ manifests: ['${{ file("app.yaml") }}', ''] }, 'object[ConfigMap/default/a]'],
])('with the vars %j the address is %s', async (vars, address) => {
  expect(await addresses(app([configMap('a')], vars))).toEqual([address]);
});

test('refuses two documents that land on one object', async () => {
  const project = app([configMap('a'), configMap('a', { metadata: { namespace: 'default' } })]);
  expect((await project.fails('plan')).all).toContain('ConfigMap/default/a');
});

test('lists every object while a password is still unknown', async () => {
  const documents = [secret('login', { stringData: { password: '${{ password }}' } }), deployment('web')];
  const project = app(documents, { values: { password: '${{ resources.password.outputs.value }}' } }, password);
  expect(await project.changes()).toEqual({
    password: 'create',
    'object[Secret/default/login]': 'create',
    'workload[apps/Deployment/default/web]': 'create',
  });
  expect((await project.ok('plan')).stdout).toContain('image: example.com/web:1');
});

test("shows a Secret's metadata and keys in every format, and never its data", async () => {
  const encoded = Buffer.from('second-hidden').toString('base64');
  const metadata = { labels: { owner: 'billing' } };
  const project = app([
    secret('login', { metadata, stringData: { first: 'first-hidden' }, data: { second: encoded } }),
  ]);
  for (const format of ['--verbose', '--json', '--markdown']) {
    const { all } = await project.ok('plan', format);
    expect(all).toMatch(/owner: billing[\s\S]*first.*second/);
    expect(all).not.toMatch(new RegExp(`-hidden|${encoded}|${Buffer.from('first-hidden').toString('base64')}`));
  }
});

test('refuses a number in stringData, which YAML may have altered, without quoting it', async () => {
  const { all } = await app(['apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {pin: 73519}\n']).fails(
    'plan',
  );
  expect(all).toContain('Secret/default/a');
  expect(all).not.toContain('73519');
});

test('names the objects of a sensitive text and shows nothing else of them', async () => {
  const documents = [configMap('a', { data: { token: 'hidden-token' } }), secret('b', { stringData: { c: 'hidden' } })];
  const project = app(documents, { manifests: '${{ sensitive(file("app.yaml")) }}' });
  expect(await addresses(project)).toEqual(['object[ConfigMap/default/a]', 'object[Secret/default/b]']);
  expect((await project.ok('plan', '--verbose')).all).not.toContain('hidden');
});

test('warns of a key that is given twice, and of ignore_fields that match nothing', async () => {
  const twice = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {tier: one, tier: two}\n';
  const project = app([twice], { ignore_fields: { 'ConfigMap/b': ['data.a'], ConfigMap: 'data.b' } });
  const { all } = await project.ok('plan');
  expect(all).toContain('gives the key "tier" twice');
  expect(all).toContain('ignore_fields names "ConfigMap/b", which matches no document');
  project.call({ ignore_fields: { ConfigMap: [{ data: 'a' }] } });
  expect((await project.fails('plan')).all).toContain('ignore_fields has an entry for ConfigMap/a that is not a path');
});
