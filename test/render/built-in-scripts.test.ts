import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

test("a plan names a built-in module's script, which --verbose and --json give whole", async () => {
  const project = new Project({
    modules: { note: { source: 'shellform:file', vars: { path: 'note', content: 'hi' } } },
  });
  const { stdout } = await project.apply();
  expect(stdout).toContain('+ scripts.create of shellform:file\n');
  expect(stdout).not.toContain('SHELLFORM_HELPERS');
  expect((await project.ok('plan', '--destroy')).stdout).toContain('- scripts.delete of shellform:file\n');
  expect((await project.ok('plan', '--destroy', '--verbose')).stdout).toContain('SHELLFORM_HELPERS');
  expect((await project.plan('--destroy')).changes[0].before.scripts.delete).toContain('SHELLFORM_HELPERS');
});
