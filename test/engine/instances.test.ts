import { describe, expect, test } from 'vitest';
import { applied, holding, idOf, plain, Scripted, scripts, updatable, valueFrom } from '../support/scripted.ts';

describe('for_each', () => {
  test('makes one instance for each entry of a map, a list of scalars or a list of maps', async () => {
    const p = await applied({
      map: plain(holding('${{ each.value }}', { for_each: { x: 1 } })),
      list: plain(holding('${{ each.value }}', { for_each: [2] })),
      keyed: plain(holding('${{ each.value.n }}', { for_each: [{ key: 'y', n: 3 }] })),
      named: plain(holding('${{ each.key }}', { for_each: [{ name: 'z' }], key_by: 'name' })),
    });
    expect(['map[x]', 'list[2]', 'keyed[y]', 'named[z]'].map((name) => p.object(name))).toEqual(['1', '2', '3', 'z']);
  });

  test('deletes only the item that was removed, whatever the order of the rest', async () => {
    const p = await applied({ a: plain({ for_each: ['x', 'y', 'z'] }) });
    p.declare({ a: plain({ for_each: ['z', 'x'] }) });
    expect(await p.applyCalls()).toEqual(['delete a[y]']);
  });

  test.each([[['x', 'x']], [null], ['${{ vars.nope }}'], ['${{ [1][5] }}']])('%j deletes nothing', async (for_each) => {
    const p = await applied({ a: plain({ for_each: ['x', 'y'] }) });
    p.declare({ a: plain({ for_each }) });
    expect((await p.failedApply()).calls).toEqual([]);
  });

  test('takes any text as a key', async () => {
    const for_each = ['__proto__', 'constructor', '', 'a.b', 'a]', '"q"', 'two words', 'é', 'module.m[x].y'];
    const p = await applied({ a: { create: 'true', delete: 'echo "<$SHELLFORM_KEY>" >> calls', for_each } });
    await p.settled();
    expect((await p.destroyCalls()).sort()).toEqual(for_each.map((key) => `<${key}>`).sort());
  });

  test('splits a manifest into its objects, with their text intact', async () => {
    const documents = Array.from(
      { length: 11 },
      (_, n) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c${n}\ndata:\n  text: |\n    ---\n    # kept\n`,
    );
    const a = plain({
      for_each: '${{ manifests(file("all.yaml")) }}',
      environment: { NAME: '${{ each.value.name }}', VALUE: '${{ each.value.text }}' },
      create: 'printf %s "$VALUE" > "object $NAME"',
    });
    const p = await applied({ a }, {}, { 'all.yaml': documents.toSpliced(5, 0, '# nothing\n').join('---\n') });
    expect(await p.addresses()).toHaveLength(11);
    expect(documents.map((_, n) => p.object(`c${n}`))).toEqual(documents);
  });
});

test('the plan says why an instance whose block is still in the spec is deleted', async () => {
  const p = await applied({ a: plain(), b: plain({ for_each: ['x'] }), c: plain() });
  p.declare({ a: plain({ enabled: false }), b: plain({ for_each: [] }), c: plain({ for_each: [] }) });
  const reasons = (await p.plan()).changes.map((change) => change.reasons.join());
  expect(reasons).toEqual(['enabled', 'for_each', 'state mv'].map((word) => expect.stringContaining(word)));
});

describe('enabled', () => {
  test('false deletes the instance, and references to it give null', async () => {
    const rest = { vars: { on: true }, outputs: { off: '${{ resources.a == null }}' } };
    const p = await applied({ a: plain({ enabled: '${{ vars.on }}' }) }, rest);
    expect(await p.applyCalls('--var', 'on=false')).toEqual(['delete a']);
    expect(await p.outputs()).toEqual({ off: true });
  });

  test('picks among the instances of a for_each', async () => {
    const p = new Scripted({ a: plain({ for_each: { x: true, y: false }, enabled: '${{ each.value }}' }) });
    expect(await p.actions()).toEqual({ 'a[x]': 'create' });
  });

  test('false keeps the order of what lies on either side', async () => {
    const p = await applied({
      a: plain(),
      b: plain({ enabled: false, depends_on: ['a'] }),
      c: plain({ depends_on: ['b'] }),
    });
    await p.destroy();
    p.expectOrder('delete c', 'delete a');
  });
});

describe('prevent_destroy', () => {
  const guarded = (fields = {}) => plain({ prevent_destroy: true, ...fields });

  test('outlives removal from the spec, and the plan is still shown', async () => {
    const p = await applied({ precious: guarded() });
    p.declare({ newcomer: plain() });
    const { all, calls } = await p.failedApply();
    expect(all).toMatch(/newcomer[\s\S]*prevent_destroy/);
    expect(calls).toEqual([]);
  });

  test('refuses a replacement or a destroy before any dependent is deleted', async () => {
    const p = await applied({ a: guarded(), b: plain({ triggers: idOf('a') }) });
    expect((await p.failedApply('--replace', 'a')).calls).toEqual([]);
    await p.fails('destroy', '-y');
    expect(p.calls()).toEqual([]);
  });

  test('holds as soon as it is in the spec', async () => {
    const p = await applied({ a: plain() });
    p.declare({ a: guarded() });
    await p.fails('destroy', '-y');
  });

  test('is lifted at once by false, but not by leaving it out', async () => {
    const p = await applied({ a: guarded() });
    p.declare({ a: plain({ triggers: 2 }) });
    await p.failedApply();
    p.declare({ a: plain({ triggers: 2, prevent_destroy: false }) });
    expect(await p.applyCalls()).toEqual(['delete a', 'create a']);
  });

  test('lets a conditional replacement be planned, and refuses it once it is certain', async () => {
    const declare = (value) => ({
      a: updatable(holding(value, { always: true })),
      b: guarded({ triggers: valueFrom('a') }),
      c: plain({ triggers: idOf('b') }),
    });
    const p = await applied(declare(1));
    expect(await p.applyCalls()).toEqual(['update a']);
    p.declare(declare(2));
    const { all, calls } = await p.failedApply();
    expect(all).toContain('prevent_destroy');
    expect(calls).toEqual(['update a']);
  });

  test('refuses a replacement that would catch a protected dependent', async () => {
    const p = await applied({ a: plain(), b: guarded({ triggers: idOf('a') }), c: plain({ triggers: idOf('a') }) });
    expect((await p.failedApply('--replace', 'a')).calls).toEqual([]);
  });

  test('does not stop an object that is gone from being made again, or one from being forgotten', async () => {
    const p = await applied({ a: guarded({ read: scripts.read }), b: guarded() });
    p.removeObject('a');
    p.declare({ a: guarded({ read: scripts.read }) }, { forget: ['b'] });
    expect(await p.applyCalls()).toEqual(['create a']);
  });
});

test('instances are listed in natural order', async () => {
  const project = new Scripted({ web: plain({ for_each: [10, 9, 2] }), broken: { create: 'false' } });
  const inOrder = /web\[2\].*web\[9\].*web\[10\]/s;
  expect((await project.ok('plan')).stdout).toMatch(inOrder);
  expect((await project.failedApply()).all).toContain('created: web[2], web[9], web[10]');
  expect(await project.addresses('web')).toEqual(['web[2]', 'web[9]', 'web[10]']);
});
