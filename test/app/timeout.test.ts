import { expect, test } from 'vitest';
import { Project, waitForFile } from '../support/project.ts';

test('--timeout ends a script that does not finish, and releases the lock', async () => {
  const project = new Project({ data: { slow: { read: waitForFile('never') } } });
  const { stderr } = await project.exits(143, 'apply', '-y', '--timeout', '1s');
  expect(stderr).toContain('The run timed out after 1s');
  expect(project.exists('shellform.state.json.lock')).toBe(false);

  project.write('never', '');
  await project.apply('--timeout', '1h');
  expect((await project.fails('plan', '--timeout', '0')).stderr).toContain('more than 0');
});
