import { renameSync, symlinkSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cleanEnvironment, Project } from '../support/project.ts';

const environment = {
  ...Object.fromEntries(Object.entries(cleanEnvironment).filter(([name]) => !/^(npm_|GIT_)/.test(name))),
  GIT_CONFIG_GLOBAL: '/dev/null',
  npm_config_offline: 'true',
  npm_config_audit: 'false',
};
const run = ({ dir }, program, ...args) => execa(program, args, { cwd: dir, env: environment, extendEnv: false });
const git = (folder, ...args) =>
  run(folder, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);

/** Writes one version of a package whose module `note` uses each kind of path. */
function writePackage(folder, version) {
  // A module is found though "exports" does not list it.
  folder.write('package.json', JSON.stringify({ name: '@acme/notes', version, exports: {} }));
  folder.write('note/heading.txt', `version ${version}`);
  folder.write('note/lib.sh', 'remove() { rm -- "$1"; }\n');
  folder.write('note/create.sh', 'echo "$HEADING: $TEXT $(cat "$FROM" "$COPY")" >"$TO"\n');
  folder.write('note/shellform.yaml', {
    vars: { from: { type: 'path' }, to: { type: 'path' }, heading: { type: 'path', default: 'heading.txt' } },
    resources: {
      note: {
        environment: {
          HEADING: '${{ file(vars.heading) }}',
          TEXT: '${{ file(vars.from) }}',
          FROM: '${{ vars.from }}',
          TO: '${{ vars.to }}',
        },
        assets: { COPY: '${{ vars.from }}' },
        watch: ['heading.txt', '${{ vars.from }}'],
        helpers: ['lib.sh'],
        idempotent: true,
        create: { file: 'create.sh' },
        delete: '. "$SHELLFORM_HELPERS/lib.sh"; remove "$TO"',
      },
    },
  });
}

async function asTarball(folder, version) {
  await run(folder, 'npm', 'pack');
  return folder.path(`acme-notes-${version}.tgz`);
}

async function asGitUrl(folder, version) {
  await git(folder, 'init');
  await git(folder, 'add', '--all');
  await git(folder, 'commit', '--message', version);
  await git(folder, 'tag', `v${version}`);
  return `git+${pathToFileURL(folder.dir)}#v${version}`;
}

test.each([
  ['a tarball', asTarball],
  ['a git URL', asGitUrl],
])('a package from %s is used, upgraded, and uninstalled before a destroy', async (_, publish) => {
  const [origin, project] = [new Project(), new Project()];
  const install = async (version) => {
    writePackage(origin, version);
    await run(project, 'npm', 'install', await publish(origin, version));
  };
  project.write('package.json', '{}');
  project.write('infra/text', 'hi');
  project.write('infra/shellform.yaml', {
    modules: { it: { source: 'npm:@acme/notes/note', vars: { from: 'text', to: '-note' } } },
  });
  const inInfra = ['-C', 'infra'];
  expect((await project.fails('validate', ...inInfra)).all).toContain('npm install @acme/notes');

  await install('1.0.0');
  await project.apply(...inInfra);
  expect(project.read('infra/-note')).toBe('version 1.0.0: hi hihi\n');

  await install('1.1.0');
  expect(await project.actions(...inInfra)).toEqual({ 'module.it.note': 'update' });
  await project.ok('plan', '--out', 'saved', ...inInfra);
  await project.ok('apply', 'saved', ...inInfra);
  expect(project.read('infra/-note')).toBe('version 1.1.0: hi hihi\n');

  await run(project, 'npm', 'uninstall', '@acme/notes');
  project.write('infra/shellform.yaml', 'resources: {}');
  await project.destroy(...inInfra);
  expect([project.exists('infra/-note'), project.exists('node_modules/@acme/notes')]).toEqual([false, false]);
});

test("a linked package finds its own dependencies, and its inner modules run in the caller's folder", async () => {
  const store = 'one/node_modules/.pnpm/outer@1/node_modules';
  const project = new Project(undefined, {
    'one/shellform.yaml': { modules: { site: { source: './site' } } },
    'one/site/shellform.yaml': { modules: { it: { source: 'npm:outer', vars: { to: 'made' } } } },
    [`${store}/outer/package.json`]: '{}',
    [`${store}/outer/shellform.yaml`]: {
      vars: { to: { type: 'path' } },
      modules: { part: { source: './part', vars: { to: '${{ vars.to }}' } } },
    },
    [`${store}/outer/part/shellform.yaml`]: {
      vars: { to: { type: 'path' } },
      modules: { inner: { source: 'npm:http/touch.yaml', vars: { to: '${{ vars.to }}' } } },
    },
    [`${store}/http/package.json`]: '{}',
    [`${store}/http/touch.yaml`]: {
      vars: { to: { type: 'path' } },
      resources: { file: { environment: { TO: '${{ vars.to }}' }, create: 'touch "$TO" here' } },
    },
  });
  symlinkSync('.pnpm/outer@1/node_modules/outer', project.path('one/node_modules/outer'));
  await project.apply('-C', 'one');
  expect([project.exists('one/site/made'), project.exists('one/site/here')]).toEqual([true, true]);

  renameSync(project.path('one'), project.path('moved'));
  await project.settled('-C', 'moved');
});

test('a var of type path starts from whatever supplies its value', async () => {
  const paths = (...names) => Object.fromEntries(names.map((name) => [name, { type: 'path' }]));
  const project = new Project(undefined, {
    'infra/shellform.yaml': {
      vars: { ...paths('flag', 'listed', 'ambient', 'absolute'), own: { type: 'path', default: './own/' } },
      modules: { it: { source: 'child', vars: { given: 'a', passed: '${{ vars.listed }}' } } },
      outputs: { root: '${{ vars }}', child: '${{ modules.it.outputs.all }}' },
    },
    'infra/child/shellform.yaml': {
      vars: {
        ...paths('given', 'passed'),
        own: { type: 'path', default: '-b' },
        none: { type: 'path', default: null },
      },
      outputs: { all: '${{ vars }}' },
    },
    'settings/vars.yaml': { listed: 'c', absolute: '/d' },
  });
  project.env.SHELLFORM_VAR_ambient = 'e';
  const args = ['-f', 'infra', '--var-file', 'settings/vars.yaml'];
  await project.apply(...args, '--var', 'flag=infra/f');
  expect(await project.outputs('-f', 'infra')).toEqual({
    root: { flag: 'f', listed: '../settings/c', ambient: '../e', absolute: '/d', own: 'own' },
    child: { given: '../a', passed: '../../settings/c', own: './-b', none: null },
  });
  expect((await project.fails('plan', ...args, '--var', 'flag=')).all).toContain('must be of type path');
});

test.each([
  ['npm:', 'names no package'],
  ['npm:@acme', 'names no package'],
  ['npm:notes@1.2.0/note', 'package.json'],
  ['npm:notes/../other', 'names no package'],
  ['npm:notes/missing', 'has no spec at "missing"'],
  ['shellform:pasword', 'shellform:password'],
])('the source %s is refused', async (source, message) => {
  const project = new Project({ modules: { it: { source } } }, { 'node_modules/notes/package.json': '{}' });
  expect((await project.fails('validate')).all).toContain(message);
});
