import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

const BASE = {
  vars: { size: 1, zone: 'none' },
  resources: {
    web: {
      environment: { NAME: '${{ stage.name }}-${{ vars.size }}-${{ vars.zone }}' },
      create: 'echo "create $NAME" >> calls',
      delete: 'echo "delete $NAME" >> calls',
    },
  },
  outputs: { size: '${{ vars.size }}' },
};
const STAGES = {
  staging: null,
  production: { state: 'live.json', var_files: 'production.yaml', vars: { size: 3 }, guard: { max_deletes: 0 } },
};
const staged = (rest = {}) =>
  new Project({ ...BASE, stages: STAGES, ...rest }, { 'production.yaml': { size: 2, zone: 'eu' } });
const error = async (project, ...args) => (await project.fails(...args)).stderr;

test('a stage binds its state, its vars and its guard', async () => {
  const project = staged();
  await project.ok('validate');
  expect(await error(project, 'plan')).toContain('name one: staging, production');
  expect(await error(project, 'state', 'list', '--stage', 'prodution')).toContain('Did you mean "production"');

  project.env.SHELLFORM_STAGE = 'staging';
  await project.apply();
  expect((await project.apply('--stage', 'production')).stdout).toContain('Stage: production. State: live.json');
  expect(project.calls()).toEqual(['create staging-1-none', 'create production-3-eu']);
  expect(project.exists('shellform.staging.state.json')).toBe(true);

  expect(await error(project, 'plan', '--state', 'live.json')).toContain('belongs to the stage "production"');
  expect(await error(project, 'plan', '--stage', 'production', '--state', 'x.json')).toContain('is live.json');
  project.env = { SHELLFORM_STAGE: 'production', SHELLFORM_VAR_size: '9' };
  expect(JSON.parse((await project.fails('plan', '--json')).stdout)).toMatchObject({
    state: 'live.json',
    stage: 'production',
    changes: [{ after: { environment: { NAME: 'production-9-eu' } } }],
    errors: [{ code: 'guard' }],
  });

  project.env = {};
  project.remove('shellform.yaml');
  expect(await error(project, 'destroy', '-y', '--state', 'live.json', '--stage', 'staging')).toContain('"production"');
  await project.destroy('--stage', 'staging');
  expect(project.calls()).toEqual(['delete staging-1-none']);
});

test('a saved plan keeps its stage, and needs none of its var files', async () => {
  const project = staged();
  await project.ok('plan', '--stage', 'production', '--out', 'saved');
  project.remove('production.yaml');
  expect(await error(project, 'plan', '--stage', 'production')).toContain('There is no var file production.yaml');
  expect(await error(project, 'apply', 'saved', '--stage', 'staging')).toContain('made for the stage "production"');
  await project.ok('apply', 'saved');
  expect(project.calls()).toEqual(['create production-3-eu']);
  expect(await project.outputs('--stage', 'production')).toEqual({ size: 3 });
});

test('records from before the stages are never passed over, and move by "state claim" alone', async () => {
  const spec = { resources: { web: { create: 'echo create >> calls' } } };
  const project = new Project(spec);
  project.env.SHELLFORM_STAGE = 'staging';
  await project.apply();
  project.spec({ ...spec, stages: { staging: null, production: null } });
  expect(await error(project, 'apply', '-y')).toContain('shellform state claim --stage staging');
  expect(await error(project, 'apply', '-y', '--state', 'shellform.state.json')).toContain('records but no stage');

  await project.ok('state', 'claim', '--stage', 'production');
  await project.settled('--stage', 'production');
  expect(await project.actions()).toEqual({ web: 'create' });
  project.spec(spec);
  for (const command of [['plan'], ['state', 'claim']]) {
    expect(await error(project, ...command)).toContain('were moved to shellform.production.state.json');
  }
  project.spec({ ...spec, state: 'shellform.production.state.json' });
  expect(await error(project, 'plan')).toContain('but this spec has no stages');
  await project.ok('state', 'claim');
  await project.settled();
  expect(project.calls()).toEqual(['create']);

  project.spec(spec);
  await project.ok('state', 'claim', '--empty');
  expect(await project.actions()).toEqual({ web: 'create' });
});

test('a shared state is claimed in place by one stage, and a pushed state keeps to its stage', async () => {
  const spec = { state: 'one.json', resources: { web: { create: 'true' } } };
  const project = new Project(spec);
  await project.apply();
  project.spec({ ...spec, stages: { a: null, b: null, c: { state: 'c.json' } } });
  await project.ok('state', 'claim', '--stage', 'c', '--empty');
  expect(await project.addresses('--stage', 'c')).toEqual([]);
  await project.ok('state', 'claim', '--stage', 'a');
  expect(await error(project, 'state', 'claim', '--stage', 'b')).toContain('belongs to the stage "a"');
  expect(await error(project, 'state', 'push', 'one.json', '--stage', 'c')).toContain('belongs to the stage "a"');
  await project.settled('--stage', 'a');
});

test("another project is read in this run's stage, from the library too", async () => {
  const project = staged();
  await project.apply('--stage', 'production');
  const data = { same: { shellform: { dir: '..' } }, fixed: { shellform: { dir: '..', stage: 'production' } } };
  const outputs = { sizes: '${{ [data.same.outputs.size, data.fixed.outputs.size] }}' };
  project.write('app/shellform.yaml', { stages: { staging: null, production: null }, data, outputs });
  const { openProject } = createRequire(process.env.SHELLFORM_TEST_BIN)('../lib/index.cjs');
  const plan = async (stage) => (await openProject({ dir: project.path('app'), stage })).plan();
  expect(await plan('production')).toMatchObject({ stage: 'production', outputs: { sizes: [3, 3] } });
  await expect(plan('staging')).rejects.toThrow(/no state at .*shellform\.staging\.state\.json/);
});

test('validate checks every stage, and completion names them', async () => {
  const project = staged();
  expect((await project.ok('__complete', 'shellform plan --stage ')).stdout).toBe('words\nstaging\nproduction');
  project.write('production.yaml', 'size: [');
  expect(await error(project, 'validate')).toContain('production.yaml');
  project.spec({ ...BASE, stages: { a: { vars: { sise: 1, zone: '${{ env.ZONE }}' }, state: '${{ path.dir }}' } } });
  expect(await error(project, 'validate')).toMatch(
    /no var named "sise"[\s\S]*with an expression[\s\S]*cannot use "path"/,
  );
});

test('the guards of the last apply hold for a destroy that has no spec', async () => {
  const project = staged({ stages: { production: { state: 'live.json' } } });
  project.env.SHELLFORM_STAGE = 'production';
  await project.apply();
  // An apply that changes nothing else records them too.
  project.spec({ ...BASE, stages: STAGES, guard: { allow: ['create', 'replace'] } });
  project.write('production.yaml', {});
  await project.apply('--var', 'size=1');
  project.remove('shellform.yaml');
  project.calls();

  const refusal = await error(project, 'destroy', '-y', '--state', 'live.json');
  expect(refusal).toMatch(/max_deletes is 0.*\n.*left this guard in the state[\s\S]*"allow" lacks delete/);
  expect(project.calls()).toEqual([]);
  await project.destroy('--state', 'live.json', '--override-guard');
  expect(project.calls()).toEqual(['delete production-1-none']);
});

test("another stage's state is neither watched, sent along as an asset, nor overwritten by a plan", async () => {
  const create = 'ls "$SITE" > "../$SHELLFORM_STAGE.sent"';
  const spec = {
    stages: { staging: null, production: { state: 'live.json' } },
    resources: { web: { create, assets: { SITE: '.' }, watch: '*' } },
  };
  const project = new Project(undefined, { 'app/shellform.yaml': spec });
  for (const stage of ['production', 'staging']) await project.apply('-C', 'app', '--stage', stage);
  expect(project.read('staging.sent')).toBe('shellform.yaml\n');
  await project.settled('-C', 'app', '--stage', 'production');
  expect(await error(project, 'plan', '-C', 'app', '--stage', 'staging', '--out', 'live.json')).toContain(
    'overwrite the state',
  );
});

test('a script may hold the text ${{ stage.name }}, unless its spec has stages', async () => {
  const resources = { pipeline: { create: "echo '${{ stage.name }}' > pipeline.yml" } };
  const project = new Project({ resources });
  await project.apply();
  expect(project.read('pipeline.yml')).toBe('${{ stage.name }}\n');
  project.spec({ resources, stages: { staging: null } });
  expect(await error(project, 'validate')).toContain('Scripts are never expanded');
});
