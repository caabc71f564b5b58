import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';
import { describeScenarios } from './scenarios.ts';

describeScenarios((web) => new Project({ resources: { web } }));

test("a script that runs shellform on another project reads that project's state, not SHELLFORM_STATE", async () => {
  const create = `"${process.execPath}" "${process.env.SHELLFORM_TEST_BIN}" -C ../base output --json >&3`;
  const project = new Project(undefined, {
    'base/shellform.yaml': { outputs: { network: 'net-1' } },
    'app/shellform.yaml': { resources: { web: { create } }, outputs: { seen: '${{ resources.web.outputs }}' } },
  });
  await project.apply('-C', 'base');
  project.env.SHELLFORM_STATE = project.path('app.json');
  await project.apply('-C', 'app');
  expect(await project.outputs('-C', 'app')).toEqual({ seen: { network: 'net-1' } });
});
