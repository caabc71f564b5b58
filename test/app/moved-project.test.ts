import { mkdirSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

/** A project with its state outside it, applied and then moved. */
async function moved(resource) {
  const project = new Project(undefined, { 'elsewhere/package.json': '{}' });
  project.write('old/shellform.yaml', { resources: { thing: resource(project.dir) } });
  project.env.SHELLFORM_STATE = project.path('states/x.json');
  mkdirSync(project.path('states'));
  mkdirSync(project.path('empty'));
  await project.apply('-C', 'old');
  renameSync(project.path('old'), project.path('new'));
  const destroyIn = (folder, env = {}) => project.start(['destroy', '-y'], { cwd: project.path(folder), env });
  return { project, destroyIn };
}

const relative = () => ({ create: 'touch made', delete: 'rm -f made' });

test('a destroy with no spec refuses a relative delete whose project has moved, until -C names it', async () => {
  const { project, destroyIn } = await moved(relative);
  for (const folder of ['elsewhere', 'empty']) {
    const { exitCode, stderr } = await destroyIn(folder);
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/thing[\s\S]*-C/);
  }
  expect(await project.addresses()).toEqual(['thing']);
  await project.destroy('-C', 'new');
  expect(project.exists('new/made')).toBe(false);
});

test('a delete that needs no folder runs from the state alone', async () => {
  const { project, destroyIn } = await moved((dir) => ({
    environment: { FILE: `${dir}/made` },
    create: 'touch "$FILE"',
    delete: 'rm "$FILE"',
  }));
  expect((await destroyIn('elsewhere')).exitCode).toBe(0);
  expect(project.exists('made')).toBe(false);
});

test('a CI job, whose earlier folders are gone for good, destroys from the state alone', async () => {
  const { project, destroyIn } = await moved(relative);
  const { exitCode, stderr } = await destroyIn('elsewhere', { CI: 'true' });
  expect(exitCode).toBe(0);
  expect(stderr).toContain('empty folder');
  expect(await project.addresses()).toEqual([]);
});
