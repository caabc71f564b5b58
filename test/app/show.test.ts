import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

test('show prints a saved plan as plan did, in each format, from the file alone and with no secret', async () => {
  const project = new Project({
    vars: { tag: 1, token: { default: 'first-token', sensitive: true } },
    resources: {
      app: {
        environment: { TAG: '${{ vars.tag }}', TOKEN: '${{ vars.token }}', SAME: '${{ sensitive("kept-secret") }}' },
        triggers: { $: 'unknown' },
        secrets: { KEY: { env: 'KEY' } },
        idempotent: true,
        create: 'echo "url=x/$KEY" >&3',
        read: 'echo read >> calls',
      },
      report: { environment: { URL: '${{ resources.app.outputs.url }}' }, create: 'true' },
    },
    outputs: { big: '${{ [9007199254740993, 1.5, vars.tag] }}' },
  });
  project.env.KEY = 'the-api-key';
  await project.apply();
  const flags = ['--var', 'tag=2', '--var', 'token=second-token'];
  await project.ok('plan', ...flags, '--show-sensitive', '--out', 'saved');
  expect(project.read('saved')).not.toMatch(/the-api-key|first-token"\s*\]/);
  const formats = [[], ['--json'], ['--markdown']];
  const planned = await Promise.all(formats.map((format) => project.ok('plan', '--no-lock', ...flags, ...format)));
  expect(planned[0].stdout).toContain('(changed)');

  const elsewhere = new Project(undefined, { saved: project.read('saved') });
  project.calls();
  const shown = await Promise.all(formats.map((format) => elsewhere.ok('show', 'saved', ...format)));
  expect(shown.map(({ stdout }) => stdout)).toEqual(planned.map(({ stdout }) => stdout));
  expect([project.calls(), elsewhere.calls()]).toEqual([[], []]);
  expect((await project.fails('show', 'shellform.yaml')).stderr).toContain('is not a saved plan');
});
