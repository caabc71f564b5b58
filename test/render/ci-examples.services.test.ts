import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { REPOSITORY } from '../support/build.ts';
import { cleanEnvironment, Project, until, waitForFile } from '../support/project.ts';
import { requireProgram } from '../support/services/server.ts';

test('the GitHub workflows pass actionlint', async () => {
  const cwd = join(REPOSITORY, 'docs/examples/ci/github');
  const workflows = readdirSync(cwd);
  expect(workflows).toEqual(['apply.yml', 'drift.yml', 'plan.yml', 'projects.yml']);
  const { all, exitCode } = await execa(requireProgram('actionlint', 'actionlint'), workflows, {
    cwd,
    all: true,
    reject: false,
  });
  expect({ all, exitCode }).toEqual({ all: '', exitCode: 0 });
});

const example = (path) => parse(readFileSync(join(REPOSITORY, 'docs/examples/ci', path), 'utf8'));

test("GitHub's two signals to the step's first process end an apply, with its id on record and no lock left", async () => {
  const create = `echo id=7 >&3; touch began; ${waitForFile('never')}`;
  const { run } = example('github/apply.yml').jobs.staging.steps.find(({ name }) => name === 'Apply');
  const project = new Project({ resources: { web: { create } } }, { 'step.sh': `${run}\n` });
  mkdirSync(project.path('node_modules/.bin'), { recursive: true });
  symlinkSync(process.env.SHELLFORM_TEST_BIN, project.path('node_modules/.bin/shellform'));
  const options = { cwd: project.dir, env: cleanEnvironment, extendEnv: false, all: true, reject: false };
  const step = execa('bash', ['-e', 'step.sh'], { ...options, forceKillAfterDelay: false });
  onTestFinished(() => void step.kill('SIGKILL'));
  let printed = '';
  step.all.on('data', (text) => {
    printed += text;
  });
  await until(() => project.exists('began'));
  step.kill('SIGINT');
  await until(() => printed.includes('Interrupted'), 'the first signal to arrive');
  step.kill('SIGTERM');
  expect((await step).exitCode).toBe(130);
  expect(JSON.parse((await project.ok('state', 'pull')).stdout).resources.web.outputs).toEqual({ id: '7' });
  expect(project.exists('shellform.state.json.lock')).toBe(false);
});

test('every apply job keeps its rescue file, and a manual one can fail the pipeline', () => {
  const { staging, production } = example('github/apply.yml').jobs;
  for (const { steps } of [staging, production]) {
    expect(steps.at(-1)).toMatchObject({ if: 'always()', with: { path: '*.rescue-*' } });
  }
  expect(example('gitlab/gitlab-ci.yml')).toMatchObject({
    '.apply': { artifacts: { when: 'on_failure', paths: ['*.rescue-*'] } },
    'apply-staging': { extends: '.apply' },
    'apply-production': { extends: '.apply', when: 'manual', allow_failure: false },
  });
});

test("the steps for two projects give the second the first one's outputs, in the same stage", async () => {
  const { env, steps } = example('github/projects.yml').jobs.staging;
  const stages = { staging: null, production: null };
  const data = { network: { shellform: { dir: '../network' } } };
  const project = new Project(undefined, {
    'network/shellform.yaml': { stages, outputs: { subnet: 'net-${{ stage.name }}' } },
    'app/shellform.yaml': { stages, data, outputs: { subnet: '${{ data.network.outputs.subnet }}' } },
  });
  project.env = env;
  for (const { run } of steps.filter(({ name }) => name?.startsWith('Apply')))
    await project.ok(...run.split(' ').slice(2));
  expect(await project.outputs('-C', 'app')).toEqual({ subnet: 'net-staging' });
});
