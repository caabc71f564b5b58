import { expect, test } from 'vitest';
import { Project, until, waitForFile } from '../support/project.ts';

const NODE = {
  for_each: ['n10', 'n9', 'n1'],
  environment: { SIZE: 1 },
  files: { CONF: 'conf' },
  secrets: { TOKEN: { env: 'THE_TOKEN' } },
  helpers: 'lib.sh',
  create: 'echo "id=id-$SHELLFORM_KEY" >&3',
};

async function applied(node = {}) {
  const project = new Project({ resources: { node: { ...NODE, ...node } } }, { 'lib.sh': 'LIB=old' });
  project.env = { THE_TOKEN: 'hunter2-hunter2' };
  await project.apply();
  return project;
}

test('a task comes from the spec, gets what is on record, and changes no record', async () => {
  const project = await applied();
  const before = (await project.ok('state', 'pull')).stdout;
  const show =
    '. "$SHELLFORM_HELPERS/lib.sh"; echo "$LIB $SIZE $(cat "$CONF") $SHELLFORM_OUT_id $TOKEN [$1] $#"; echo x=1 >&3';
  project.spec({ resources: { node: { ...NODE, tasks: { show } } } });
  await project.settled();
  project.spec({ resources: { node: { ...NODE, environment: { SIZE: 2 }, create: 'edited', tasks: { show } } } });
  project.write('lib.sh', 'LIB=new');

  const { stdout } = await project.ok('run', 'node[n1]', 'show', '--', "it's $(a) word", '--json');
  expect(stdout).toBe("new 1 conf id-n1 (sensitive) [it's $(a) word] 2");
  expect((await project.ok('state', 'pull')).stdout).toBe(before);
  const history = (await project.ok('history', '--json')).stdout;
  const changes = [{ address: 'node[n1]', action: 'run', reasons: ['task show'] }];
  expect(JSON.parse(history).runs[0]).toMatchObject({ command: 'run', outcome: 'succeeded', changes });
  expect(history).not.toContain('word');

  project.remove('lib.sh');
  expect((await project.fails('run', 'node', 'show')).stderr).toContain('names lib.sh, which does not exist');
});

test('on a block it obeys rollout, and stops at a failure', async () => {
  const step = 'echo "$SHELLFORM_KEY" | tee -a calls; [ "$SHELLFORM_KEY" != "$1" ]';
  const project = await applied({ rollout: 1, interpreter: ['sh', '-ec'], retry: { attempts: 3 }, tasks: { step } });
  expect((await project.ok('run', 'node', 'step')).stdout).toBe('node[n10] | n10\nnode[n9] | n9\nnode[n1] | n1');
  project.calls();

  const { stdout } = await project.fails('run', '--json', 'node', 'step', 'n9');
  expect(project.calls()).toEqual(['n10', 'n9']);
  expect(
    stdout
      .split('\n')
      .map((line) => JSON.parse(line))
      .slice(-4),
  ).toMatchObject([
    { type: 'script-log', address: 'node[n9]', script: 'task', line: 'n9' },
    { type: 'script-finished', ok: false },
    { type: 'change-skipped', address: 'node[n1]' },
    { type: 'error', code: 'script_failed', message: 'The task step of node[n9] exited with 1.' },
  ]);
  expect(JSON.parse((await project.ok('history', '--json')).stdout).runs[0].outcome).toBe('failed');
});

test('tasks in modules are listed, completed and run, and mistakes name what there is', async () => {
  const db = { create: 'true', tasks: { dump: 'echo "dump $SHELLFORM_ADDRESS"', 'db:check': { file: 'check.sh' } } };
  const project = new Project(
    { modules: { app: { source: './app', for_each: ['a', 'b'], rollout: 1 } } },
    { 'app/shellform.yaml': { resources: { db, plain: { create: 'true' } } }, 'app/check.sh': 'true' },
  );
  expect((await project.ok('run')).stdout).toBe('module.app.db: dump, db:check');
  const { tasks } = JSON.parse((await project.ok('run', 'module.app[a]', '--json')).stdout);
  expect(tasks[0]).toEqual({ address: 'module.app.db', name: 'dump' });
  expect((await project.ok('__complete', 'shellform run module.app du')).stdout).toBe('words\ndump');
  expect((await project.fails('run', 'module.app', 'dump')).stderr).toContain('No instance of module.app is on record');
  await project.apply();
  expect((await project.ok('run', 'module.app', 'dump')).stdout.match(/dump \S+/g)).toEqual([
    'dump module.app[a].db',
    'dump module.app[b].db',
  ]);
  expect((await project.fails('run', 'module.app', 'dunp')).stderr).toMatch(/has no task "dunp".*dump/s);
  expect((await project.fails('exec', 'module.app.db')).stderr).toContain('has several instances');
  project.spec({ resources: { db: { create: 'true', tasks: { 'a b': 'true', empty: null } } } });
  expect((await project.fails('validate')).stderr).toMatch(/"a b" is not a valid name for a task/);
});

test('run holds the lock, and exec neither needs it nor masks', async () => {
  const project = await applied({ tasks: { wait: `touch began; ${waitForFile('go')}` } });
  const running = project.start(['run', 'node[n1]', 'wait']);
  await until(() => project.exists('began'));
  expect((await project.fails('apply', '-y')).stderr).toMatch(/locked/);

  const script = 'echo "$(cat) $TOKEN $SHELLFORM_OUT_id $(cat "$CONF") $PWD $1"; echo "$CONF" >&2; exit 7';
  const done = await project.start(['exec', 'node[n9]', '--', 'sh', '-c', script, 'sh', 'a b'], { input: 'typed' });
  expect([done.exitCode, done.stdout]).toEqual([7, `typed hunter2-hunter2 id-n9 conf ${project.dir} a b`]);
  await project.exits(1, 'exec', 'node[n9]', '--', 'test', '-e', done.stderr);
  project.write('go', '');
  expect((await running).exitCode).toBe(0);
});

test('exec works for a failed instance and a data source, and ends with shellform', async () => {
  const project = new Project({
    data: { facts: { environment: { A: 'data' }, read: 'true' } },
    resources: { broken: { environment: { A: 'failed' }, create: 'false' } },
  });
  await project.fails('apply', '-y');
  expect((await project.ok('exec', 'broken', '--', 'printenv', 'A')).stdout).toBe('failed');
  expect((await project.ok('exec', 'data.facts', '--', 'printenv', 'A')).stdout).toBe('data');
  await project.exits(127, 'exec', 'broken', '--', 'no-such-program');

  const script = `trap 'touch asked; exit' TERM; touch began; ${waitForFile('go')}`;
  const running = project.start(['exec', 'broken', '--', 'sh', '-c', script]);
  await until(() => project.exists('began'));
  running.kill('SIGTERM');
  expect([(await running).exitCode, project.exists('asked')]).toEqual([143, true]);
});
