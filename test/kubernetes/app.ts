import { expect } from 'vitest';
import { stringify } from 'yaml';
import { Project, until } from '../support/project.ts';

export const object = (apiVersion, kind, name, { metadata = {}, ...rest } = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
export const namespace = (name) => object('v1', 'Namespace', name);
export const configMap = (name, rest = {}) => object('v1', 'ConfigMap', name, { data: { a: 'b' }, ...rest });
export const secret = (name, rest) => object('v1', 'Secret', name, rest);

export function deployment(name, { app = name, container = {}, ...spec } = {}) {
  const containers = [{ name: 'main', image: 'example.com/web:1', ...container }];
  return object('apps/v1', 'Deployment', name, {
    metadata: { labels: { tier: 'front' } },
    spec: {
      replicas: 2,
      selector: { matchLabels: { app } },
      template: { metadata: { labels: { app } }, spec: { containers } },
      ...spec,
    },
  });
}

/** `served` maps each version to whether it is served. */
export function definition(kind, group, { scope = 'Namespaced', served = { v1: true } } = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = Object.keys(served).map((name, index) => ({
    name,
    served: served[name],
    storage: index === 0,
    schema,
  }));
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.${group}`, {
    spec: { group, scope, names: { kind, plural }, versions },
  });
}

export const toManifest = (documents) =>
  documents.map((each) => (typeof each === 'string' ? each : stringify(each, { version: '1.1' }))).join('---\n');

/** A project that calls the module as `app`. */
export class App extends Project {
  constructor(env, documents, vars = {}, rest = {}) {
    super();
    this.env = { ...env };
    this.call(vars, rest);
    this.documents(documents);
  }

  call(vars, rest = {}) {
    const app = { source: 'shellform:kubernetes', vars: { manifests: '${{ file("app.yaml") }}', ...vars } };
    this.spec({ modules: { app }, ...rest });
  }

  documents(documents) {
    this.write('app.yaml', toManifest(documents));
  }

  /** `actions`, less the module's part of each address. */
  async changes(...args) {
    const actions = Object.entries(await this.actions(...args));
    return Object.fromEntries(actions.map(([address, action]) => [address.replace('module.app.', ''), action]));
  }

  async converge(...args) {
    const result = await this.apply(...args);
    await this.settled();
    return result;
  }
}

/** Runs an apply, and does something once it has logged a text. */
export async function untilLogged(app, text, act, exitCode = 0, ...args) {
  const run = app.start(['apply', '-y', '--verbose', ...args]);
  let log = '';
  run.all.on('data', (chunk) => {
    log += chunk;
  });
  await until(() => log.includes(text) || run.exitCode !== null, text);
  expect(log).toContain(text);
  await act();
  const result = await run;
  expect(result.exitCode, result.all).toBe(exitCode);
  return result;
}
