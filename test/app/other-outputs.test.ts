import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

test('validate names each wrong use of shellform and terraform', async () => {
  const project = new Project({
    data: {
      both: { read: 'true', terraform: { dir: 'x' } },
      remote: { terraform: { dir: 'x' }, connection: { host: 'web' } },
      neither: { shellform: { stage: 'production' } },
      staged: { shellform: { state: 'x.json', stage: 'production' } },
      plain: { shellform: { dir: 'x', passphrase: 'hunter2' } },
    },
  });
  const { stderr } = await project.fails('validate');
  expect(stderr).toContain('data.both has both "read" and "terraform"');
  expect(stderr).toContain('"connection" has no effect with "terraform"');
  expect(stderr).toContain('must have either "dir" or "state"');
  expect(stderr).toContain('"shellform.stage" has no effect with "state"');
  expect(stderr).toContain('data.plain.shellform.passphrase must be one of {env: NAME}');
});

test('a source that is known only during the apply is read then, and a saved plan keeps what it read', async () => {
  const other = (size) => ({ resources: {}, outputs: { size } });
  const project = new Project(
    {
      resources: { where: { create: 'echo dir=network >&3' } },
      data: {
        late: { shellform: { dir: '${{ resources.where.outputs.dir }}' } },
        early: { shellform: { dir: 'network' } },
      },
      outputs: { sizes: '${{ [data.early.outputs.size, data.late.outputs.size] }}' },
    },
    { 'network/shellform.yaml': other(1) },
  );
  await project.apply('-C', 'network');
  await project.ok('plan', '--out', 'saved');
  project.write('network/shellform.yaml', other(2));
  await project.apply('-C', 'network');
  await project.ok('apply', 'saved');
  expect(await project.outputs()).toEqual({ sizes: [1, 2] });
});

test('a missing folder, or a wrapper that prints something else, is an error', async () => {
  const project = new Project({
    data: { a: { shellform: { dir: 'gone' } }, b: { terraform: { dir: '.', command: 'echo' } } },
  });
  const { stderr } = await project.fails('plan');
  expect(stderr).toContain('Cannot read data.a. There is no spec at gone');
  expect(stderr).toContain('Cannot read data.b. What "output -json" printed is not a list of outputs');
});

test('a state whose records have moved to a stage is an error, not an empty map', async () => {
  const network = { outputs: { eu: 1 } };
  const data = { network: { shellform: { state: 'network/shellform.state.json' } } };
  const route = { for_each: '${{ data.network.outputs }}', create: 'true', delete: 'echo delete >> calls' };
  const project = new Project({ data, resources: { route } }, { 'network/shellform.yaml': network });
  await project.apply('-C', 'network');
  await project.apply();
  project.write('network/shellform.yaml', { ...network, stages: { production: null } });
  await project.ok('state', 'claim', '-C', 'network', '--stage', 'production');
  expect((await project.fails('apply', '-y')).stderr).toContain('is empty');
  expect(project.calls()).toEqual([]);
  await project.destroy();
  expect(project.calls()).toEqual(['delete']);
});
