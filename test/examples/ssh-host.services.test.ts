import { cpSync, existsSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { Project } from '../support/project.ts';
import { startSshd } from '../support/services/sshd.ts';

test('sets up a host, keeps it in step, follows it when it is replaced, and cleans up', async () => {
  const sshd = await startSshd();
  onTestFinished(sshd.stop);
  const project = new Project();
  cpSync(join(REPOSITORY, 'docs/examples/ssh-host'), project.dir, { recursive: true });
  project.env = { ...sshd.env, SHELLFORM_VAR_host: 'box' };
  const onHost = (name = '') => join(sshd.path('apps/shop'), name);
  const config = () => readFileSync(sshd.path('apps/shop.conf'), 'utf8');
  const converge = async (setup, file?) => {
    expect(await project.actions()).toEqual({ setup, 'module.config.file': file });
    await project.apply();
    await project.settled();
  };

  await converge('create', 'create');
  expect(config()).toContain('workers = 2\n');
  expect(await project.outputs()).toEqual({ path: onHost('current') });

  Object.assign(project.env, { SHELLFORM_VAR_workers: '8', SHELLFORM_VAR_release: '1.10' });
  await converge('update', 'update');
  expect([readlinkSync(onHost('current')), existsSync(onHost('releases/1.0'))]).toEqual(['releases/1.10', true]);

  project.write('setup.sh', `${project.read('setup.sh')}echo run >>runs\n`);
  await converge('update');

  writeFileSync(sshd.path('apps/shop.conf'), 'edited by hand\n');
  await converge('update', 'update');
  expect(config()).toContain('workers = 8\n');

  project.env.SHELLFORM_VAR_host_id = 'second';
  await converge('update');
  expect(readFileSync(onHost('runs'), 'utf8')).toBe('run\n'.repeat(3));

  rmSync(onHost(), { recursive: true });
  await converge('create');

  project.env.SHELLFORM_VAR_host = 'twin';
  await converge('replace', 'replace');
  expect(readFileSync(onHost('runs'), 'utf8')).toBe('run\n');

  await project.destroy();
  expect([existsSync(onHost()), await project.addresses()]).toEqual([false, []]);
});
