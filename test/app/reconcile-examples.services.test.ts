import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { REPOSITORY } from '../support/build.ts';
import { Project } from '../support/project.ts';
import { startKubernetes } from '../support/services/kubernetes.ts';

const example = (name) => join(REPOSITORY, 'docs/examples/reconcile', name);

test('a cluster accepts the CronJob, and the commands of both examples repair a project', async () => {
  const cluster = await startKubernetes();
  onTestFinished(() => cluster.stop());
  await cluster.kubectl(['apply', '--dry-run=server', '--validate=strict', '-f', example('cronjob.yaml')]);

  const [{ args }] = parse(readFileSync(example('cronjob.yaml'), 'utf8')).spec.jobTemplate.spec.template.spec
    .containers;
  const [, line] = /^ExecStart=.* shellform (.*)/m.exec(readFileSync(example('shellform-reconcile.service'), 'utf8'));
  const resources = { a: { create: 'touch a', read: 'test -e a || exit 44' } };
  const project = new Project({ stages: { production: null }, resources });
  for (const command of [args, [...line.split(' '), '--rounds', '1']]) {
    await project.ok(...command);
    expect(project.exists('a')).toBe(true);
    project.remove('a');
  }
});
