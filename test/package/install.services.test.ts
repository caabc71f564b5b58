import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { cleanEnvironment, Project, removeFolder } from '../support/project.ts';
import { startMinio } from '../support/services/minio.ts';
import { startPostgres } from '../support/services/postgres.ts';
import { requireProgram } from '../support/services/server.ts';

const INSTALL_TIMEOUT = 900_000;
const root = mkdtempSync(join(tmpdir(), 'shellform-package-'));
const [origin, clone] = [join(root, 'origin'), join(root, 'clone')];

// Nothing may lead back to this checkout, and npx must never fetch a package that it does not find.
const environment = {
  ...Object.fromEntries(
    Object.entries(cleanEnvironment).filter(
      ([name]) => !/^(npm_(?!config_)|npm_config_\w*prefix$|NODE_(PATH|ENV)$|GIT_)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  npm_config_yes: 'false',
  npm_config_audit: 'false',
  npm_config_prefer_offline: 'true',
};

const run = (cwd, [program, ...args], env = {}) =>
  execa(program, args, { cwd, env: { ...environment, ...env }, extendEnv: false, stdin: 'ignore' });
const git = (cwd, ...args) =>
  run(cwd, [requireProgram('git', 'git'), '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
    GIT_CONFIG_GLOBAL: '/dev/null',
  });

beforeAll(async () => {
  cpSync(REPOSITORY, origin, { recursive: true, filter: (path) => !['node_modules', '.git'].includes(basename(path)) });
  await git(origin, 'init');
  await git(origin, 'add', '--all');
  await git(origin, 'commit', '--message', 'The working tree');
  await git(root, 'clone', origin, clone);
  await run(clone, ['npm', 'ci']);
}, INSTALL_TIMEOUT);

afterAll(() => removeFolder(root));

async function pack() {
  const [{ filename }] = JSON.parse((await run(clone, ['npm', 'pack', '--json', '--pack-destination', root])).stdout);
  return join(root, filename);
}

test('the quick start applies in a fresh clone, can be repeated, and leaves git nothing to see', async () => {
  await run(clone, ['npm', 'run', 'quick-start']);
  expect(readFileSync(join(clone, 'docs/examples/quick-start/site/index.html'), 'utf8')).toBe('Hello, world!\n');
  expect((await run(clone, ['npm', 'run', 'quick-start'])).stdout).toContain('No changes');
  expect((await git(clone, 'status', '--porcelain')).stdout).toBe('');
});

describe.each([
  ['a tarball', pack],
  ['a git URL', () => `git+${pathToFileURL(origin)}`],
])('installed from %s', (_, source) => {
  let home = '';
  let files = [];
  const installed = (...path) => join(home, 'node_modules', ...path);
  const npx = (project, args, env?) => run(home, ['npx', 'shellform', '-C', project.dir, ...args], env);

  beforeAll(async () => {
    home = mkdtempSync(join(root, 'home-'));
    mkdirSync(installed());
    await run(home, ['npm', 'install', await source()]);
    files = readdirSync(installed('shellform'), { recursive: true });
  }, INSTALL_TIMEOUT);

  async function lifeCycle(args = [], env = {}) {
    const project = new Project();
    await npx(project, ['init']);
    await npx(project, ['apply', '-y', ...args], env);
    expect(project.read('site/index.html')).toBe('Hello, world!\n');
    expect(project.exists('shellform.state.json')).toBe(args.length === 0);
    await npx(project, ['plan', '--detailed-exitcode', ...args], env);
    expect((await npx(project, ['destroy', '-y', ...args], env)).stderr).not.toMatch(/warning/i);
    expect(project.exists('site')).toBe(false);
  }

  test('it holds the bundle, the licences and little else', () => {
    expect(files.filter((path) => !/^(bin|modules|node_modules)\b|^README\.md$/.test(path)).sort()).toEqual([
      'LICENSE',
      'dist',
      'dist/LICENSES.txt',
      'dist/debug.cjs',
      'dist/main.cjs',
      'lib',
      'lib/index.cjs',
      'lib/index.d.cts',
      'package.json',
    ]);
    const notices = readFileSync(installed('shellform/dist/LICENSES.txt'), 'utf8');
    for (const bundled of ['commander', 'execa', 'yaml', 'chalk', 'proper-lockfile', '@marcbachmann/cel-js']) {
      expect(notices).toMatch(new RegExp(`^${bundled} [\\d.]+ \\(\\w+\\)\n\n[^]{0,200}Copyright`, 'm'));
      expect(() => readdirSync(installed(bundled))).toThrow(/ENOENT/);
    }
    expect(readFileSync(installed('shellform/dist/main.cjs'), 'utf8')).not.toContain(root);
  });

  test('it applies and destroys', () => lifeCycle());

  test('its built-in modules come with their scripts', async () => {
    const project = new Project({
      modules: { note: { source: 'shellform:file', vars: { path: 'note', content: 'hi' } } },
    });
    await npx(project, ['apply', '-y']);
    expect(project.read('note')).toBe('hi');
  });

  test('it does so under SHELLFORM_DEBUG too', () => lifeCycle([], { SHELLFORM_DEBUG: '1' }));

  test('a TypeScript program type-checks against it, and runs two projects at once', async () => {
    // Each create waits for the other's to start, so one after the other they would never end.
    const create = `touch started; until [ -e "$OTHER/started" ]; do sleep 0.02; done; echo "dir=$PWD" >&3`;
    const outputs = { dir: '${{ resources.r.outputs.dir }}', next: '${{ vars.n + 1 }}' };
    const spec = { vars: { n: {} }, resources: { r: { create, delete: 'rm started' } }, outputs };
    const [a, b] = [new Project(spec), new Project(spec)];
    writeFileSync(join(home, 'two.mts'), readFileSync(join(import.meta.dirname, 'two-projects.mts')));
    const flags = '--strict --module nodenext --target es2023 --lib es2023 --types node --typeRoots'.split(' ');
    await run(home, [join(clone, 'node_modules/.bin/tsc'), ...flags, join(clone, 'node_modules/@types'), 'two.mts']);
    const { stdout, stderr } = await run(home, [process.execPath, 'two.mjs', a.dir, b.dir]);
    expect([JSON.parse(stdout), stderr]).toEqual([
      [
        { dir: a.dir, next: 1 },
        { dir: b.dir, next: 2 },
      ],
      '',
    ]);
    expect([a.exists('started'), await b.addresses()]).toEqual([false, []]);
  });

  test('it keeps a state in PostgreSQL', async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.stop);
    await lifeCycle(['--state', postgres.url], postgres.env);
  });

  test('it keeps a state in S3, with credentials from a profile', async () => {
    const minio = await startMinio();
    onTestFinished(minio.stop);
    const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: key, ...env } = minio.env;
    const aws = new Project(undefined, {
      credentials: `[default]\naws_access_key_id=${id}\naws_secret_access_key=${key}\n`,
    });
    const profile = { AWS_SHARED_CREDENTIALS_FILE: aws.path('credentials'), AWS_CONFIG_FILE: aws.path('none') };
    await lifeCycle(['--state', `s3://${minio.bucket}/state.json`], { ...env, ...profile });
  });

  test('it plans with the built-in Kubernetes module', async () => {
    const manifests = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings, namespace: shop}\n';
    const project = new Project({ modules: { app: { source: 'shellform:kubernetes', vars: { manifests } } } });
    const { changes } = JSON.parse((await npx(project, ['plan', '--json'], { KUBECONFIG: '/dev/null' })).stdout);
    expect(changes).toMatchObject([{ action: 'create', address: expect.stringMatching(/^module\.app\..*settings/) }]);
  });

  test('it converts a Terraform configuration', async () => {
    const hcl = 'resource "terraform_data" "a" {\n  provisioner "local-exec" {\n    command = "touch made"\n  }\n}\n';
    const project = new Project(undefined, { 'main.tf': hcl });
    await npx(project, ['convert', '.', '--out', '.']);
    await npx(project, ['apply', '-y']);
    expect(project.exists('made')).toBe(true);
  });
});
