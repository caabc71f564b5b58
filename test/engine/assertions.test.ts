import { expect, test } from 'vitest';
import { applied, holding, plain, Scripted, updatable, valueFrom } from '../support/scripted.ts';

const that = (condition, message = 'No good.') => [{ that: `\${{ ${condition} }}`, message }];

test('a false assertion is an error at its line, in a spec, a module or a resource, but not in a destroy', async () => {
  const module = { vars: { size: {} }, assert: that('vars.size < 3', 'Size ${{ vars.size }} is too large.') };
  const project = await applied(
    { web: plain({ for_each: [1, 2], assert: that('each.value != 2 || vars.size < 3') }) },
    {
      vars: { size: 1, token: { default: 'hunter22', sensitive: true } },
      assert: that('vars.size < 3', 'Not with ${{ vars.token.upperAscii() }}.'),
      modules: { pool: { source: './pool', for_each: ['a'], vars: { size: '${{ vars.size }}' } } },
    },
    { 'pool/shellform.yaml': module },
  );
  const { all, calls } = await project.failedApply('--var', 'size=3');
  expect(calls).toEqual([]);
  expect(all).toContain('An assertion is false: (its message is sensitive)');
  expect(all).toContain('An assertion of module.pool[a] is false: Size 3 is too large.');
  expect(all).toContain('pool/shellform.yaml:4:');
  expect(all.match(/of web\S+/g)).toEqual(['of web[2]']);
  expect((await project.fails('plan', '--json', '--var', 'size=3')).all).toContain('"assertion"');
  expect(await project.destroyCalls('--var', 'size=3')).toHaveLength(2);
});

test('one that is unknown in the plan is checked before anything that waits for the same value', async () => {
  const resources = (value, fields) => ({
    db: updatable(holding(value)),
    app: updatable(holding(valueFrom('db'), fields)),
  });
  const check = { locals: { version: valueFrom('db') }, assert: that('locals.version != "bad"') };
  const project = await applied(resources('1'), check);
  project.declare(resources('bad'), check);
  await project.ok('plan', '--out', 'saved');
  expect(await project.summary(1, 'saved')).toMatchObject({ failures: [{ code: 'assertion' }], interrupted: false });
  expect(project.calls()).toEqual(['update db']);
  project.declare(resources('2'), check);
  expect(await project.applyCalls()).toEqual(['update db', 'update app']);

  project.declare(resources('bad', { assert: that('resources.db.outputs.value != "bad"') }));
  expect((await project.failedApply()).calls).toEqual(['update db']);

  project.write('pool/shellform.yaml', {
    vars: { name: {} },
    assert: that('vars.name != "worse"'),
    resources: { a: plain() },
  });
  const pool = { source: './pool', for_each: [valueFrom('db')], vars: { name: '${{ each.key }}' } };
  project.declare({ db: updatable(holding('worse')), app: plain() }, { modules: { pool } });
  const { all, calls } = await project.failedApply('--exclude', 'app');
  expect(all).toContain('An assertion of module.pool[worse] is false');
  expect(calls).toEqual(['update db']);
});

test('--target checks them against data sources and records, and applies nothing more for that', async () => {
  const resources = (a, b) => ({ a: updatable(holding(a)), b: updatable(holding(b)) });
  const rest = {
    data: { cluster: { read: 'cat cluster >&3' } },
    assert: [
      ...that('data.cluster.text == "production"', 'Wrong cluster.'),
      ...that('resources.a.outputs.value != resources.b.outputs.value', 'They clash.'),
    ],
  };
  const project = await applied(resources('1', '2'), rest, { cluster: 'production' });
  project.declare(resources('2', '3'), rest);
  project.write('cluster', 'staging');
  expect(await project.failedApply('--target', 'a')).toEqual({
    all: expect.stringContaining('Wrong cluster.'),
    calls: [],
  });
  project.write('cluster', 'production');
  expect(await project.failedApply('--target', 'a')).toEqual({
    all: expect.stringContaining('They clash.'),
    calls: ['update a'],
  });
  expect(await project.applyCalls('--target', 'b')).toEqual(['update b']);
});

test('bad assertions are located errors', async () => {
  const project = new Scripted(
    { a: plain({ assert: [{ that: 'vars.size > 1', message: 'm' }, { that: true }] }) },
    { assert: that('each.key') },
  );
  const { all } = await project.fails('validate');
  expect(all).toContain('must be a condition such as ${{ vars.replicas > 1 }}');
  expect(all).toContain('has no "message"');
  expect(all).toContain('"each"');
  project.declare({}, { assert: that('1 + 1') });
  expect((await project.fails('plan')).all).toContain('"that" must be true or false');
});
