import { describe, expect, test } from 'vitest';
import { until } from '../support/project.ts';
import { applied, complete, holding, idOf, logged, plain, Scripted, scripts, updatable } from '../support/scripted.ts';

const ready = logged('ready');
const KEYS = ['a', 'b', 'c'];
const fleet = (fields = {}) => ({ for_each: KEYS, rollout: 1, ...fields });
const each = (call, keys = KEYS) => keys.map((key) => call.replace('*', key));

describe('rollout on a resource', () => {
  test("follows a list's order and a map's natural order, and holds a place until ready", async () => {
    const project = new Scripted({
      list: plain({ for_each: ['z', 'b', 'm'], rollout: 1, ready, mutex: 'm' }),
      map: plain({ for_each: { web10: 1, web9: 1, db: 1 }, rollout: '${{ 2 - 1 }}', mutex: 'm' }),
    });
    await project.apply('--parallelism', '1');
    project.expectOrder(...['z', 'b', 'm'].flatMap((key) => [`create list[${key}]`, `ready list[${key}]`]));
    project.expectOrder(...each('create map[*]', ['db', 'web9', 'web10']));
  });

  test('never runs a migration after one that failed, in this run, the next or under --target', async () => {
    const steps = (...keys) => ({ step: { for_each: keys, rollout: 1, create: scripts.create }, other: plain() });
    const project = new Scripted(steps(1, 2, 3));
    project.break('create step[2]');
    const { failures, skipped, done } = await project.summary(1);
    expect(failures.map(({ address }) => address)).toEqual(['step[2]']);
    expect(skipped).toEqual([{ address: 'step[3]', reason: 'step[2] stopped the rollout' }]);
    expect(done.map(({ address }) => address).sort()).toEqual(['other', 'step[1]']);
    expect((await project.failedApply()).calls).toEqual(['create step[2]']);
    for (const flags of [
      ['--target', 'step[3]'],
      ['--exclude', 'step[2]'],
    ]) {
      const { all, calls } = await project.failedApply(...flags);
      expect(calls).toEqual([]);
      expect(all).toContain('step[3] must wait for step[2], which this run does not finish: its create exited with 1');
    }
    project.mend('create step[2]');
    project.declare(steps(1, 2, 3, 4));
    expect(await project.applyCalls('--target', 'step[3]', '--target', 'step[2]')).toEqual(
      each('create step[*]', [2, 3]),
    );
  });

  test('runs N at a time, and after a failure mends that one alone before the rest', async () => {
    const keys = [...KEYS, 'd'];
    const spec = (value) => ({ web: updatable(holding(value, { for_each: keys, rollout: 2 })) });
    const project = await applied(spec(1));
    project.declare(spec(2));
    project.hold('update web[a]');
    project.break('update web[c]');
    const run = project.start(['apply', '-y']);
    await project.reached('start update web[c]');
    project.expectOrder('update web[b]');
    await until(() => project.read('shellform.state.json.journal').includes('exited with 1'));
    project.release('update web[a]');
    expect((await run).exitCode).toBe(1);
    expect(project.calls().sort()).toEqual(each('update web[*]'));

    project.declare(spec(3));
    expect((await project.failedApply()).calls).toEqual(['update web[c]']);
    project.mend('update web[c]');
    await project.ok('plan', '--out', 'saved.plan');
    project.forgetLogs();
    await project.ok('apply', 'saved.plan');
    for (const key of ['a', 'b', 'd']) project.expectOrder('update web[c]', `update web[${key}]`);
  });

  test('also resumes at a failure that left the object sound, such as a delete that refused', async () => {
    const spec = (triggers) => ({ web: plain(fleet({ triggers })) });
    const project = await applied(spec(1));
    project.declare(spec(2));
    project.break('delete web[b]');
    await project.failedApply();
    project.declare(spec(3));
    expect((await project.failedApply()).calls).toEqual(['delete web[b]']);
    project.declare(spec(1));
    expect(await project.applyCalls()).toEqual(['delete web[a]', 'create web[a]']);
    expect((await project.record('web[b]')).cause).toBeUndefined();
  });

  test('starts no instance that has its turn but was still waiting for a slot at the failure', async () => {
    const project = new Scripted({ web: plain(fleet({ rollout: 2 })) });
    project.break('create web[a]');
    expect((await project.failedApply('--parallelism', '1')).calls).toEqual(['create web[a]']);
  });

  test('replaces inside the turn, and puts first an instance that a crash left deleted', async () => {
    const spec = (triggers) => ({ web: plain(fleet({ triggers })) });
    const project = await applied(spec(1));
    project.declare(spec(2));
    project.hold('delete web[b]');
    const run = project.start(['apply', '-y']);
    await project.reached('start delete web[b]');
    run.kill('SIGKILL');
    project.release('delete web[b]');
    await run;
    expect(project.calls()).toEqual(['delete web[a]', 'create web[a]', 'delete web[b]']);
    project.declare(spec(1));
    expect(await project.actions()).toEqual({ 'web[a]': 'replace', 'web[b]': 'create' });
    expect(await project.applyCalls()).toEqual(['create web[b]', 'delete web[a]', 'create web[a]']);
  });

  test('keeps its order when for_each is known only in the apply', async () => {
    const project = new Scripted({
      hosts: { create: `echo '{"names": ["c", "a", "b"]}' >&3` },
      web: plain(fleet({ for_each: '${{ resources.hosts.outputs.names }}' })),
    });
    project.break('create web[a]');
    expect((await project.failedApply()).calls).toEqual(['create web[c]', 'create web[a]']);
  });

  test('refuses to be deleted ahead of a dependency, and rolls with delete_last', async () => {
    const web = plain(fleet({ triggers: idOf('image') }));
    const project = await applied({ image: plain({ triggers: 1 }), web });
    project.declare({ image: plain({ triggers: 2 }), web });
    const { all, calls } = await project.failedApply();
    expect(all).toMatch(
      /web\[a\], web\[b\].*web\[c\] would be down at once, but web has "rollout: 1"[\s\S]*delete_last/,
    );
    expect(calls).toEqual([]);

    const versioned = (version) => ({
      image: plain({ for_each: [version], delete_last: true }),
      web: plain(fleet({ triggers: version, depends_on: 'image' })),
    });
    const other = await applied(versioned('v1'));
    other.declare(versioned('v2'));
    const rolled = KEYS.flatMap((key) => [`delete web[${key}]`, `create web[${key}]`]);
    expect(await other.applyCalls()).toEqual(['create image[v2]', ...rolled, 'delete image[v1]']);
  });

  test('refuses that during the apply, if the dependency only may be replaced', async () => {
    const spec = (value) => ({
      source: complete(holding(value)),
      image: plain({ triggers: '${{ resources.source.outputs.value }}' }),
      web: plain(fleet({ triggers: idOf('image') })),
    });
    const project = await applied(spec(1));
    project.declare(spec(2));
    const { all, calls } = await project.failedApply();
    expect(all).toContain('would be down at once');
    expect(calls).toEqual(['update source']);
  });
});

describe('rollout on a module call', () => {
  const app = {
    vars: { version: 0, extra: '' },
    resources: {
      config: plain({ triggers: '${{ vars.version }}' }),
      service: plain({ triggers: idOf('config'), ready }),
      extra: { environment: { X: '${{ vars.extra }}' }, create: 'true' },
    },
    outputs: { id: idOf('config') },
  };
  const call = (vars) => ({ modules: { app: fleet({ source: './app.yaml', vars }) } });
  const ids = { environment: { IDS: '${{ modules.app.map(k, modules.app[k].outputs.id) }}' }, create: 'true' };

  test('changes one whole module instance at a time, and stops at one that fails', async () => {
    const project = await applied({ ids }, call({ version: 1 }), { 'app.yaml': app });
    project.declare({ ids }, call({ version: 2 }));
    project.break('create module.app[b].service');
    const steps = ['delete *service', 'delete *config', 'create *config', 'create *service', 'ready *service'];
    const turn = (key) => steps.map((step) => step.replace('*', `module.app[${key}].`));
    expect((await project.failedApply()).calls).toEqual([...turn('a'), ...turn('b').slice(0, 4)]);
    project.mend('create module.app[b].service');
    project.declare({ ids }, call({ version: 3 }));
    expect(await project.applyCalls()).toEqual([...turn('b').slice(1), ...turn('a'), ...turn('c')]);
    await project.settled();
  });

  test('is invalid if the module waits for something that waits for the call, at any depth', async () => {
    const extra = idOf('ids');
    const project = new Scripted({ ids }, call({ extra }), { 'app.yaml': app });
    expect((await project.fails('validate')).all).toMatch(/"rollout" is given a value that waits for the call itself/);
    project.declare({ ids }, { modules: { app: { ...call({ extra }).modules.app, rollout: null } } });
    await project.ok('validate');

    const outputs = { ids: ids.environment.IDS };
    project.write('outer.yaml', { vars: { extra: '' }, ...call({ extra: '${{ vars.extra }}' }), outputs });
    const user = { ...ids, environment: { IDS: '${{ modules.outer.outputs.ids }}' } };
    project.declare({ ids: user }, { modules: { outer: { source: './outer.yaml', vars: { extra } } } });
    expect((await project.fails('validate')).all).toContain('waits for the call itself');
  });
});

test('a bad rollout gets a located error', async () => {
  const project = new Scripted({
    zero: plain(fleet({ rollout: 0 })),
    share: plain(fleet({ rollout: '25%' })),
    single: plain({ rollout: 1 }),
    own: plain(fleet({ rollout: '${{ each.value }}' })),
  });
  const { all } = await project.fails('validate');
  expect(all.match(/shellform\.yaml:\d+/g)).toHaveLength(4);
  expect(all).toContain('"rollout" has no effect without "for_each"');
  project.declare({ size: plain(), web: plain(fleet({ rollout: '${{ resources.size.outputs.value }}' })) });
  expect((await project.fails('plan')).all).toMatch(/"rollout" must be known when planning[\s\S]*shellform\.yaml:\d+/);
});
