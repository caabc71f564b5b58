import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

const logged = { create: 'true', delete: 'echo "$SHELLFORM_ADDRESS" >>../calls' };
const UNIT = {
  vars: { input: '' },
  resources: { base: logged, top: { ...logged, depends_on: ['base'], environment: { INPUT: '${{ vars.input }}' } } },
  outputs: { id: '${{ resources.top.id }}' },
};
const calls = (first, keys = ['x', 'y'], extra = {}) => ({
  modules: {
    [first]: { source: './unit', for_each: keys, ...extra },
    b: { source: './unit', for_each: ['x', 'y'], vars: { input: `\${{ modules.${first}[each.key].outputs.id }}` } },
  },
});
const pull = async (project) => JSON.parse((await project.ok('state', 'pull')).stdout);

async function expectDeletedInOrder(project, earlier, later) {
  project.remove('shellform.yaml');
  await project.destroy('--state', 'shellform.state.json', '--parallelism', '1');
  const deleted = project.calls();
  expect(deleted).toEqual(expect.arrayContaining([...earlier, ...later]));
  expect(deleted.findLastIndex((each) => earlier.includes(each))).toBeLessThan(
    deleted.findIndex((each) => later.includes(each)),
  );
}

test('a dependency on a repeated module has no keys, and orders deletes after a move and a state rm', async () => {
  const project = new Project(calls('a'), { 'unit/shellform.yaml': UNIT });
  await project.apply();
  expect((await pull(project)).resources['module.b[x].top'].dependencies).toEqual(['module.a.top', 'module.b[x].base']);

  project.spec(calls('a', ['x', 'y', 'z']));
  expect(Object.keys(await project.actions())).not.toContain('module.b[x].base');
  await project.ok('state', 'mv', 'module.a', 'module.first');
  expect((await pull(project)).resources['module.b[x].top'].dependencies).toEqual([
    'module.b[x].base',
    'module.first.top',
  ]);
  await project.ok('state', 'mv', 'module.first[y].top', 'alone');
  await project.ok('state', 'rm', 'module.first[x].top');
  await expectDeletedInOrder(
    project,
    ['module.b[x].top', 'module.b[y].top'],
    ['alone', 'module.first[x].base', 'module.first[y].base'],
  );
});

test('dependencies that list each instance, as in format 1, are no change, and the next apply shortens them', async () => {
  const project = new Project(calls('a'), { 'unit/shellform.yaml': UNIT });
  await project.apply();
  const state = await pull(project);
  const listed = JSON.stringify({ ...state, format_version: 1 }).replaceAll(
    '"module.a.top"',
    '"module.a[x].top","module.a[y].top"',
  );
  project.write('shellform.state.json', listed);
  await project.settled();
  await project.apply();
  expect((await pull(project)).resources).toEqual(state.resources);
  await expectDeletedInOrder(project, ['module.b[x].top', 'module.b[y].top'], ['module.a[x].top', 'module.a[y].top']);
});
