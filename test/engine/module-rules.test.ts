// What a caller can say of a whole module, `--update`, and the check of `env` secrets.
import { expect, test } from 'vitest';
import { applied, holding, plain, Scripted, updatable, valueFrom } from '../support/scripted.ts';

test('prevent_destroy on a call protects all that is in it, even once removed, until the call lifts it', async () => {
  const files = {
    'outer/shellform.yaml': {
      resources: { a: plain({ prevent_destroy: false }) },
      modules: { inner: { source: '../inner' } },
    },
    'inner/shellform.yaml': { resources: { b: plain() }, data: { c: { read: 'true' } } },
  };
  const call = (fields) => ({ modules: { db: { source: './outer', ...fields } } });
  const project = await applied({}, call({ prevent_destroy: true }), files);
  const { all } = await project.fails('destroy', '-y', '--override-guard');
  expect(all).toContain('module.db.a would be deleted');
  expect(all).toContain('module.db.module.inner.b would be deleted');
  project.declare({});
  expect((await project.failedApply()).calls).toEqual([]);
  project.declare({}, call({ prevent_destroy: false, enabled: false }));
  expect(await project.applyCalls()).toHaveLength(2);
});

test('a trigger on a module fires for any change in it, after a failure too, and not for a rename', async () => {
  const files = {
    'outer/shellform.yaml': {
      vars: { value: {} },
      modules: { inner: { source: '../inner', vars: { value: '${{ vars.value }}' } } },
    },
    'inner/shellform.yaml': { vars: { value: {} }, resources: { file: updatable(holding('${{ vars.value }}')) } },
  };
  const spec = (name, value, fields) => [
    {
      reload: updatable({ update_triggered_by: `module.${name}` }),
      cache: plain({ replace_triggered_by: `module.${name}` }),
    },
    { modules: { [name]: { source: './outer', for_each: ['eu'], vars: { value }, ...fields } } },
  ];
  const project = await applied(...spec('config', '1'), files);
  await project.settled();
  project.declare(...spec('config', '2'));
  expect((await project.change('cache')).reasons).toEqual(['triggered by module.config']);
  const { calls } = await project.failOnce('update reload');
  expect(calls[0]).toBe('update module.config[eu].module.inner.file');
  expect(calls.slice(1).sort()).toEqual(['create cache', 'delete cache', 'update reload']);
  project.declare(...spec('settings', '2', { moved_from: 'module.config' }));
  expect(await project.applyCalls()).toEqual(['update reload']);
  await project.settled();
});

test('--update forces an update, in a saved plan and a deferred block too, and never a replacement', async () => {
  const resources = (value) => ({
    list: updatable(holding(value)),
    item: updatable({ for_each: [`\${{ size(resources.list.outputs.value) }}`] }),
    app: updatable(holding(valueFrom('list'))),
    fixed: plain(),
  });
  const rest = { modules: { m: { source: './m' } } };
  const project = await applied(resources('a'), rest, {
    'm/shellform.yaml': { resources: { a: updatable(), b: plain() } },
  });
  await project.ok('plan', '--update', 'list', '--update', 'item', '--update', 'module.m', '--out', 'saved');
  expect((await project.applyCalls('saved')).sort()).toEqual(['update item[1]', 'update list', 'update module.m.a']);
  expect((await project.failedApply('--update', 'fixed')).all).toContain('has no script that updates');
  expect((await project.failedApply('--update', 'ap')).all).toContain('Did you mean "app"?');
  await project.fails('destroy', '-y', '--update', 'app');
});

test('an apply names all the missing env secrets of its certain changes before it starts', async () => {
  const needing = (env) => plain({ secrets: { TOKEN: { env } } });
  const project = new Scripted({ old: needing('OLD'), kept: needing('KEPT') });
  await project.start(['apply', '-y'], { env: { OLD: 'old-secret', KEPT: 'kept-secret' } });
  project.declare({ kept: needing('KEPT'), a: needing('FIRST'), b: { ...needing('SECOND'), depends_on: 'a' } });
  const { all } = await project.failedApply();
  expect(all).toContain('are not set: FIRST (for a), OLD (for old), SECOND (for b).');
});
