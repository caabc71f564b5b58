import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { cleanEnvironment, Project } from '../support/project.ts';
import { startMinio } from '../support/services/minio.ts';
import { startPostgres } from '../support/services/postgres.ts';
import { requireProgram } from '../support/services/server.ts';

const reader = (source) => ({
  // A data source that took these defaults would depend on itself.
  defaults: { environment: { SIZE: '${{ data.up.outputs.size + 1 }}' } },
  data: { up: source },
  resources: {
    app: { environment: { TOKEN: '${{ data.up.outputs.token }}' }, idempotent: true, create: 'echo "got $TOKEN"' },
  },
  outputs: { zones: '${{ data.up.outputs.zones }}', token: '${{ data.up.outputs.token }}' },
});

describe.each(['tofu', 'terraform'])('with %s', (command) => {
  test('a terraform data source follows the outputs, and refuses a missing state or workspace', async () => {
    requireProgram(command, '.ci/install-tools');
    const project = new Project(reader({ terraform: { dir: 'infra', command } }), {
      'infra/main.tf': `
        variable "size" {
          type    = number
          default = 2
        }
        output "size" { value = var.size }
        output "zones" { value = { a = [1, true], id = 12345678901234567890 / 10 } }
        output "token" {
          value     = "hunter2-\${terraform.workspace}"
          sensitive = true
        }`,
    });
    const run = (...args) =>
      execa(command, args, { cwd: project.path('infra'), env: cleanEnvironment, extendEnv: false });
    await run('init');
    expect((await project.fails('plan')).stderr).toMatch(/No state file was found/i);

    await run('apply', '-auto-approve');
    const { all } = await project.apply('--verbose');
    expect(all).toContain('got ');
    expect(all).not.toContain('hunter2');
    expect((await project.ok('output', 'token')).stdout).toBe('hunter2-default');
    expect((await project.ok('output', 'zones', '--json')).stdout).toMatch(/true[\s\S]*"id": 1234567890123456789\b/);

    await run('apply', '-auto-approve', '-var', 'size=5');
    expect((await project.plan()).changes).toMatchObject([{ after: { environment: { SIZE: '6' } } }]);

    project.spec(reader({ terraform: { dir: 'infra', command, workspace: 'blue' } }));
    expect((await project.fails('plan')).stderr).toContain('There is no workspace named "blue"');
    await run('workspace', 'new', 'blue');
    await run('apply', '-auto-approve');
    await run('workspace', 'select', 'default');
    expect((await project.ok('eval', 'data.up.outputs.token', '--show-sensitive')).stdout).toContain('hunter2-blue');

    await run('destroy', '-auto-approve');
    project.spec({ data: { up: { terraform: { dir: 'infra', command } } } });
    expect((await project.ok('eval', 'size(data.up.outputs)')).stdout).toBe('0');
  });
});

const STORES = {
  file: async () => ({ state: 'elsewhere.json', env: {} }),
  async postgres() {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    return { state: server.url, env: server.env };
  },
  async s3() {
    const server = await startMinio();
    onTestFinished(() => server.stop());
    return { state: `s3://${server.bucket}/network.json`, env: server.env };
  },
};

test.each(Object.keys(STORES))('a shellform data source reads a state in %s, encrypted too', async (store) => {
  const { state, env } = await STORES[store]();
  const project = new Project(reader({ shellform: { dir: 'network' } }), {
    'network/shellform.yaml': {
      state,
      resources: {},
      outputs: { size: 2, zones: ['a', 1], token: { value: 'hunter2-token', sensitive: true } },
    },
  });
  project.env = env;
  expect((await project.fails('plan')).stderr).toMatch(/Cannot read data\.up\. There is no state at/);

  await project.apply('-C', 'network');
  project.env = { ...env, SHELLFORM_STATE: 'mine.json' };
  expect((await project.apply('--verbose')).all).not.toContain('hunter2');
  expect(await project.outputs()).toEqual({ zones: ['a', 1], token: '(sensitive)' });

  const rekeyed = await project.start(['-C', 'network', 'state', 'rekey'], {
    env: { SHELLFORM_STATE: '', SHELLFORM_NEW_PASSPHRASE: 'theirs-alone' },
  });
  expect(rekeyed.exitCode, rekeyed.all).toBe(0);
  expect((await project.fails('plan')).stderr).toContain('passphrase: {env: NAME}');
  project.env.SHELLFORM_PASSPHRASE = 'theirs-alone';
  await project.settled();

  const located = store === 'file' ? `network/${state}` : state;
  project.spec(reader({ shellform: { state: located, passphrase: { env: 'THEIRS' } } }));
  project.env = { ...project.env, SHELLFORM_PASSPHRASE: '', THEIRS: 'theirs-alone' };
  await project.settled();
});
