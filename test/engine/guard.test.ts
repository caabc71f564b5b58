import { expect, test } from 'vitest';
import { applied, complete, holding, plain, Scripted, updatable, valueFrom } from '../support/scripted.ts';

const guard = (max_deletes) => ({ guard: { max_deletes } });

test('a plan that breaks the strictest guard is shown and changes nothing, in a destroy too', async () => {
  const resources = (keys, version) => ({ web: plain({ for_each: keys }), db: plain({ triggers: version }) });
  const rest = { vars: { most: 2 }, ...guard('${{ vars.most }}') };
  const project = await applied(resources([1, 2, 10], 1), rest);
  project.declare({ ...resources([1], 2), extra: plain() }, rest);

  const { all, calls } = await project.failedApply('--max-deletes', '9');
  expect(calls).toEqual([]);
  expect(all).toContain('delete web[2]');
  expect(all).toContain('max_deletes is 2, but 3 instances would be deleted or replaced: db, web[2], web[10].');
  expect(all).toMatch(/shellform.yaml:\d+/);
  expect((await project.fails('plan', '--markdown', '--out', 'saved')).stdout).toContain('max_deletes is 2');
  expect(project.exists('saved')).toBe(false);
  const { stdout } = await project.fails('apply', '-y', '--json', '--var', 'most=3', '--allow', 'create,delete');
  expect(JSON.parse(stdout.split('\n').at(-1))).toMatchObject({
    code: 'guard',
    message: expect.stringMatching(/lacks replace.*: db\.$/),
  });

  expect((await project.applyCalls('--target', 'web')).sort()).toEqual(['delete web[10]', 'delete web[2]']);
  await project.apply();
  await project.fails('destroy', '-y');
  expect((await project.destroy('--override-guard')).all).toContain('--override-guard lets this through');
});

test('the removed instances of a deferred for_each go together or not at all, with a saved plan too', async () => {
  const resources = (list) => ({
    list: updatable(holding(list)),
    item: plain({ for_each: '${{ resources.list.outputs.value.split(",") }}' }),
    other: updatable(holding(list)),
  });
  const project = await applied(resources('a,b,c,d'));
  project.declare(resources('a,e'));
  const plan = await project.plan('--max-deletes', '2', '--out', 'saved');
  expect(plan.may_delete).toEqual(['item[a]', 'item[b]', 'item[c]', 'item[d]']);
  expect((await project.failedApply('saved', '--override-guard')).all).toContain('takes no --override-guard');
  expect((await project.failedApply('saved', '--allow', 'create')).calls).toEqual([]);

  const { all, calls } = await project.failedApply('saved', '--max-deletes', '9');
  expect(all).toContain('--max-deletes is 2, but 3 instances would be deleted or replaced: item[b], item[c], item[d].');
  expect(calls.sort()).toEqual(['update list', 'update other']);
  project.declare(resources('a,b,e'));
  expect(await project.applyCalls('--max-deletes', '2')).toEqual(
    expect.arrayContaining(['delete item[c]', 'delete item[d]']),
  );
});

test('a conditional replacement is admitted with its dependents, after the certain deletes have their share', async () => {
  const resources = (value) => ({
    source: updatable(holding(value)),
    db: plain(holding(valueFrom('source'))),
    table: plain(holding(valueFrom('db'))),
    late: plain({ triggers: value, depends_on: 'source' }),
  });
  const project = await applied(resources('1'), guard(2));
  project.declare(resources('2'), guard(2));
  const { all, calls } = await project.failedApply();
  expect(all).toContain('2 instances would be deleted or replaced, on top of 1 already admitted: db, table.');
  expect(calls).toEqual(['update source', 'delete late', 'create late']);
  expect(await project.applyCalls()).toEqual(['delete table', 'delete db', 'create db', 'create table']);
});

test('allow covers imports, forgets and conditional changes', async () => {
  const resources = (value) => ({ source: plain(holding(value)), user: updatable(holding(valueFrom('source'))) });
  const project = await applied({ ...resources('1'), old: { create: 'true' } });
  project.setObject('found', 'x');
  project.declare({ ...resources('2'), found: complete({ import: true, update_after_import: true }) });
  const { all } = await project.failedApply('--allow', 'update,replace');
  expect(all).toContain('would import: found.');
  expect(all).toContain('would forget: old.');
  project.declare(resources('2'), { guard: { allow: ['replace', 'forget'] } });
  const refused = await project.failedApply();
  expect(refused.all).toContain('"allow" lacks update, but this run would update: user.');
  expect(refused.calls).toEqual(['delete source', 'create source']);
});

test('a guard that is mistyped, or cannot hold, is never passed over in silence', async () => {
  const project = new Scripted(
    {},
    { guard: { max_deletes: -1, allow: ['updat'], max_delete: '${{ locals.a }}' }, locals: { a: 1 } },
  );
  const { all } = await project.fails('validate');
  for (const text of ['0 or more', 'Did you mean "update"?', 'Unknown key "max_delete"', 'cannot use "locals"']) {
    expect(all).toContain(text);
  }
  project.write('inner/shellform.yaml', { ...guard(0), resources: { a: plain() } });
  project.declare({}, { modules: { inner: { source: './inner' } }, vars: { most: {} }, ...guard('${{ vars.most }}') });
  expect((await project.apply('--var', 'most=0')).all).toContain('"guard" has no effect in a module');
  expect((await project.fails('destroy', '-y')).all).toContain('"guard" uses a var that has no value');
  expect((await project.fails('plan', '--allow', 'create,')).all).toContain('Give some of these');
  expect((await project.fails('plan', '--max-deletes', '1.5')).all).toContain('Give a whole number');
  expect((await project.fails('state', 'rm', 'module.inner', '--allow', 'create')).all).toContain('--allow');
});
