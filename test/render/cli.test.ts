import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { Project, temporaryFolder, until, waitForFile } from '../support/project.ts';

const logFileIn = (text) => /Full log: (.*)/.exec(text)[1];

test.each([
  ['text', [], {}],
  ['events', ['--json'], {}],
  ['GitHub Actions', [], { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: 'summary.md' }],
])('a failed script shows its harmless lines and none of its secrets in %s', async (_, flags, env) => {
  const create = `
    echo harmless
    printf %s "\${TOKEN:0:5}"; printf '%s\\n' "\${TOKEN:5}" >&2
    echo "$KEY" | tail -n 1
    printf %s "$TOKEN" | base64
    exit 3`;
  const project = new Project({ resources: { web: { secrets: { TOKEN: { env: 'T' }, KEY: { env: 'K' } }, create } } });
  project.env = { ...env, TMPDIR: temporaryFolder(), T: 'open=sesame', K: 'first half\nsecond half' };
  const { all } = await project.fails('apply', '-y', ...flags);
  const log = readFileSync(logFileIn(all), 'utf8');
  expect(log).toBe('harmless\n(sensitive)\n(sensitive)\n(sensitive)\n');
  const summary = env.GITHUB_STEP_SUMMARY ? project.read('summary.md') : all;
  for (const text of [all, summary]) {
    expect(text).toContain('| harmless');
    expect(text).not.toMatch(/sesame|second half|b3Blbj1zZXNhbWU/);
  }
});

test.each([[[]], [['--json']], [['--markdown']]])(
  'plan %j hides both values of a changed sensitive var',
  async (flags) => {
    const project = new Project({
      vars: { password: { sensitive: true } },
      resources: { db: { environment: { URL: 'pg://u:${{ vars.password }}@db' }, create: 'true', update: 'true' } },
      outputs: { password: '${{ vars.password }}' },
    });
    await project.apply('--var', 'password=before-secret');
    const { all } = await project.ok('plan', '--var', 'password=after-secret', ...flags);
    expect(all).toContain('environment.URL');
    expect(all).not.toContain('-secret');
  },
);

test('a successful run leaves no log behind', async () => {
  const project = new Project({ resources: { web: { create: 'seq 100000' } } });
  project.env = { TMPDIR: temporaryFolder() };
  await project.apply();
  expect(readdirSync(project.env.TMPDIR, { recursive: true }).filter((name) => name.includes('log'))).toEqual([]);
});

test('a log without newlines, far larger than the heap, is kept whole', async () => {
  const size = 200_000_000;
  const project = new Project({ resources: { web: { create: `head -c ${size} /dev/zero | tr '\\0' x; exit 1` } } });
  project.env = { TMPDIR: temporaryFolder(), NODE_OPTIONS: '--max-old-space-size=64' };
  const { stderr } = await project.fails('apply', '-y');
  expect(statSync(logFileIn(stderr)).size).toBe(size);
});

test('an apply finishes after its reader has left', async () => {
  const project = new Project({
    resources: {
      first: { create: `touch started; ${waitForFile('go')}; seq 100000` },
      second: { depends_on: ['first'], create: 'echo more' },
    },
  });
  const run = project.start(['apply', '-y'], { buffer: false, all: false });
  await until(() => project.exists('started'));
  const exited = new Promise((resolve) => run.on('exit', resolve));
  run.stdout.destroy();
  run.stderr.destroy();
  project.write('go', '');
  expect(await exited).toBe(0);
  await project.settled();
});

test('plan --json is JSON even when the spec is broken', async () => {
  const project = new Project('resources:\n  web:\n    create: x\n    delte: y\n');
  const { errors } = JSON.parse((await project.fails('plan', '--json')).stdout);
  expect(errors).toMatchObject([{ location: { file: 'shellform.yaml', line: 4, column: 5 } }]);
});

test.each(['github/plan.yml github/apply.yml github/drift.yml', 'gitlab/gitlab-ci.yml'])(
  'every shellform command in %s works on the spec of the CI guide',
  async (files) => {
    const read = (path) => readFileSync(join(REPOSITORY, 'docs', path), 'utf8');
    const workflows = files.split(' ').map((file) => read(`examples/ci/${file}`));
    const text = workflows.join('');
    const commands = [...text.matchAll(/node_modules\/\.bin\/shellform ([^>\n]+)/g)];
    const project = new Project(/```yaml\n(.*?)```/s.exec(read('ci.md'))[1].replace('s3://example-states/site/', ''));
    expect(commands).toHaveLength(5);
    const isDrift = ([, line]) => Number(line.includes('--detailed-exitcode'));
    for (const { 1: line, index } of commands.toSorted((left, right) => isDrift(left) - isDrift(right))) {
      // A job that runs for every stage runs here for production.
      const stage = [...text.slice(0, index).matchAll(/SHELLFORM_STAGE: (.+)/g)].at(-1)?.[1];
      project.env = {
        SHELLFORM_STAGE: stage?.replace('${{ matrix.stage }}', 'production'),
        SHELLFORM_PASSPHRASE: 'a passphrase for this test',
      };
      await project.ok(...line.trim().replace('"$STAGE"', 'production').split(' '));
    }
    for (const stage of ['staging', 'production']) expect(await project.addresses('--stage', stage)).toEqual(['page']);
  },
);
