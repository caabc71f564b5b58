// Times shellform:kubernetes beside kubectl, on one real API server.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import { stringify } from 'yaml';

const SHELLFORM = process.env.SHELLFORM_TEST_BIN ?? join(import.meta.dirname, '..', '..', 'bin', 'shellform.js');
const SPEC = { modules: { app: { source: 'shellform:kubernetes', vars: { manifests: '${{ file("app.yaml") }}' } } } };
const PHASES = {
  apply: { shellform: ['apply', '-y'], kubectl: ['apply', '--server-side', '--filename=app.yaml'] },
  plan: { shellform: ['plan', '--detailed-exitcode'], kubectl: ['diff', '--server-side', '--filename=app.yaml'] },
};
/** Loaded into shellform, to report its own CPU time and the processes that it starts. */
const REPORTER = `let started = 0;
require('diagnostics_channel').subscribe('child_process', () => started++);
process.on('exit', () => require('fs').writeFileSync('usage.json', JSON.stringify({ started, ...process.cpuUsage() })));`;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const object = (apiVersion, kind, name, namespace, rest) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});

function definition(group, index) {
  const description = 'Says what this field does, at the length that generated schemas have. '.repeat(2).trim();
  const fields = (count, make) => Object.fromEntries(times(count, (each) => [`field${each}`, make()]));
  const section = (count, make) => ({ description, type: 'object', properties: fields(count, make) });
  const spec = section(12, () => section(13, () => section(13, () => ({ description, type: 'string' }))));
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const names = { kind: `Part${index}`, plural: `part${index}s` };
  return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${names.plural}.${group}`, undefined, {
    spec: { group, scope: 'Namespaced', names, versions: [{ name: 'v1', served: true, storage: true, schema }] },
  });
}

function component(namespace, index) {
  const name = `part-${index}`;
  const rbac = 'rbac.authorization.k8s.io';
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: 'example.com/part:1' }] } };
  return [
    object('v1', 'ServiceAccount', name, namespace),
    object(`${rbac}/v1`, 'Role', name, namespace, {
      rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }],
    }),
    object(`${rbac}/v1`, 'RoleBinding', name, namespace, {
      roleRef: { apiGroup: rbac, kind: 'Role', name },
      subjects: [{ kind: 'ServiceAccount', name, namespace }],
    }),
    object('v1', 'ConfigMap', name, namespace, { data: { level: 'info' } }),
    object('v1', 'Secret', name, namespace, { data: { token: btoa(`token-of-${name}`) } }),
    object('v1', 'Service', name, namespace, { spec: { clusterIP: 'None', selector: labels, ports: [{ port: 80 }] } }),
    object('apps/v1', 'Deployment', name, namespace, { spec: { selector: { matchLabels: labels }, template } }),
  ];
}

/** Each run has a namespace of its own. */
export const KUBERNETES_CASES = [
  {
    name: 'kubernetes-crds',
    title: '60 objects, 2 MB of CRDs',
    documents: (namespace) => [
      ...times(3, (index) => definition(`${namespace}.example.com`, index)),
      ...times(8, (index) => component(namespace, index)).flat(),
    ],
  },
  {
    name: 'kubernetes-1000',
    title: '1,000 small objects',
    documents: (namespace) =>
      times(999, (index) => object('v1', 'ConfigMap', `map-${index}`, namespace, { data: { index: `${index}` } })),
  },
];

/** The tests' own control plane. Node 20 cannot import TypeScript, and vitest cannot be loaded outside a test. */
async function startControlPlane(folder) {
  const [stub, outfile] = [join(folder, 'vitest.js'), join(folder, 'services.mjs')];
  writeFileSync(stub, 'export const expect = undefined, onTestFinished = undefined;');
  await build({
    entryPoints: [join(import.meta.dirname, '..', 'support', 'services', 'kubernetes.ts')],
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    alias: { vitest: stub },
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile,
  });
  return (await import(pathToFileURL(outfile).href)).startKubernetes();
}

/** Applies a case's objects from nothing, plans with no change, and removes the CRDs, which would slow later runs. */
async function runCycle({ cluster, folder, signal }, work, tool, namespace) {
  const cwd = join(folder, namespace);
  const documents = [object('v1', 'Namespace', namespace), ...work.documents(namespace)];
  const write = (name, text) => writeFileSync(join(cwd, name), text, { mode: 0o700 });
  mkdirSync(join(cwd, 'bin'), { recursive: true });
  write('app.yaml', documents.map((each) => stringify(each, { aliasDuplicateObjects: false })).join('---\n'));
  write('shellform.yaml', stringify(SPEC));
  write('report.cjs', REPORTER);
  write('bin/kubectl', '#!/bin/sh\nprintf . >>kubectl-runs\nPATH=${PATH#*:} exec kubectl "$@"\n');
  const env = { ...cluster.env, HOME: cwd, PATH: `${join(cwd, 'bin')}${delimiter}${process.env.PATH}` };
  const figures = {};
  for (const [phase, commands] of Object.entries(PHASES)) {
    const [program, ...args] = tool === 'kubectl' ? [tool] : [process.execPath, '-r', './report.cjs', SHELLFORM];
    write('kubectl-runs', '');
    const options = { cwd, env, extendEnv: false, stdin: 'ignore', stdout: 'ignore', cancelSignal: signal };
    const { durationMs } = await execa(program, [...args, ...commands[tool]], options);
    const usage = tool === 'shellform' && JSON.parse(readFileSync(join(cwd, 'usage.json'), 'utf8'));
    const kubectlRuns = readFileSync(join(cwd, 'kubectl-runs')).length;
    figures[phase] = {
      seconds: durationMs / 1000,
      cpu: (usage.user + usage.system) / 1e6,
      started: usage.started,
      kubectlRuns,
    };
  }
  const listed = await cluster.kubectl(['get', `--filename=${join(cwd, 'app.yaml')}`, '--output=name']);
  if (listed.split('\n').length !== documents.length) throw new Error(`${tool} did not apply every object.`);
  await cluster.kubectl(['delete', 'customresourcedefinitions', '--all']);
  return figures;
}

/** Gives a table of medians. The tools take turns, after one run each that warms the caches. */
export async function measureKubernetes(cases, { runs = 5, signal, median }) {
  const folder = mkdtempSync(join(tmpdir(), 'shellform-bench-'));
  const rows = [
    "| Case | Command | shellform | kubectl | Ratio | shellform's own CPU | Processes it starts | Of those, kubectl |",
    '|---|---|--:|--:|--:|--:|--:|--:|',
  ];
  let cluster;
  try {
    cluster = await startControlPlane(folder);
    for (const work of cases) {
      const cycles = { shellform: [], kubectl: [] };
      for (let run = 0; run <= runs; run++) {
        for (const tool of Object.keys(cycles)) {
          console.error(`${work.title}: ${tool}`);
          const figures = await runCycle({ cluster, folder, signal }, work, tool, `${work.name}-${tool}-${run}`);
          if (run > 0) cycles[tool].push(figures);
        }
      }
      for (const phase of Object.keys(PHASES)) {
        const of = (tool, figure) => median(cycles[tool].map((cycle) => cycle[phase][figure]));
        const [ours, theirs] = [of('shellform', 'seconds'), of('kubectl', 'seconds')];
        const timings = [`${ours.toFixed(2)} s`, `${theirs.toFixed(2)} s`, `${(ours / theirs).toFixed(2)}×`];
        const usage = [
          `${of('shellform', 'cpu').toFixed(2)} s`,
          of('shellform', 'started'),
          of('shellform', 'kubectlRuns'),
        ];
        rows.push(`| ${[work.title, phase, ...timings, ...usage].join(' | ')} |`);
      }
    }
    return rows.join('\n');
  } finally {
    await cluster?.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}
