import { createServer } from 'node:net';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { COMMANDS, nameOf } from '../../src/cli/catalog.ts';
import { Project } from '../support/project.ts';
import { appliedShop, SHOP, shellEnvironment } from './support.ts';

async function complete(project, line) {
  const [kind, ...candidates] = (await project.ok('__complete', '--', `shellform ${line}`)).stdout.split('\n');
  return kind === 'words' ? candidates.map((each) => each.split('\t')[0]).sort() : kind;
}

test('every command is offered, and nothing hidden', async () => {
  const names = new Set(['help', ...COMMANDS.map((entry) => nameOf(entry).split(' ')[0])]);
  expect(await complete(new Project(), '')).toEqual([...names].sort());
});

test.each([
  ['state p', ['pull', 'push']],
  ['help state m', ['mv']],
  ['-C plan --no-color de', ['destroy']],
  ['plan --de', ['--delete-failed', '--destroy', '--detailed-exitcode']],
  ['validate --t', []],
  ['graph --format ', ['dot', 'mermaid']],
  ['graph -format=d', ['-format=dot']],
  ['completion ', ['bash', 'fish', 'zsh']],
  ['completion bash ', []],
  ['plan --parallelism ', []],
  ['plan --target ', []],
  ['history --s', ['--since', '--stage', '--state']],
  ['test --ti', ['--timeout']],
  ['plan -f ', 'files'],
  ['plan --var-file=', 'files'],
  ['plan --out ', 'files'],
  ['apply --var a=b ', 'files'],
  ['convert . --out ', 'folders'],
  ['-C ', 'folders'],
])('"%s" offers %j', async (line, expected) => {
  expect(await complete(new Project(), line)).toEqual(expected);
});

test('names come from the spec and the state that the line names, and no script runs', async () => {
  const project = await appliedShop();
  project.spec({ ...SHOP, data: { image: { read: 'echo read >> calls' } } });
  const state = project.read('shellform.state.json');
  expect(await complete(project, 'apply --target ')).toEqual(['data.image', 'db', 'web', 'web[eu]', 'web[us]']);
  expect(await complete(project, 'state rm db ')).toEqual(['db', 'web[eu]', 'web[us]']);
  expect(await complete(project, 'history w')).toEqual(['web', 'web[eu]', 'web[us]']);
  expect(await complete(project, 'plan --var ')).toEqual(['size=', 'token=']);
  expect(await complete(project, 'plan --var token=q')).toEqual([]);
  expect(await complete(project, 'output ')).toEqual(['size', 'token', 'url']);
  expect(await complete(new Project(), `-C '${project.dir}' state show "web[e`)).toEqual(['web[eu]']);
  project.spec('resources: [');
  expect(await complete(project, 'destroy --target d')).toEqual(['db']);
  expect([project.calls(), project.read('shellform.state.json')]).toEqual([[], state]);
});

test('a remote store is never asked', async () => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  const project = new Project({ ...SHOP, state: `postgres://me@127.0.0.1:${server.address().port}/db` });
  expect(await complete(project, 'plan --target ')).toEqual(['db', 'web']);
  expect(connections).toBe(0);
  await project.fails('state', 'list');
  expect(connections).toBeGreaterThan(0);
});

test.each([
  ['', ''],
  ["'", "'"],
  ['"', '"'],
])('bash gets an address that stays one literal word after the quote %j', async (open, close) => {
  const key = `it's "$(touch ran)" \`x\` \\ *!`;
  const project = new Project({ resources: { odd: { for_each: [key], create: 'true' } } });
  await project.apply();
  const script = `
    eval "$(shellform completion bash)"
    COMP_LINE="shellform state rm $1o" COMP_POINT=99 _shellform shellform o
    eval "printf '%s\\n' $1\${COMPREPLY[0]}$2"`;
  const options = { cwd: project.dir, env: shellEnvironment(), extendEnv: false };
  const { stdout } = await execa('bash', ['-c', script, 'bash', open, close], options);
  expect([stdout]).toEqual(await project.addresses());
  expect(project.exists('ran')).toBe(false);
});
