import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { REPOSITORY } from '../support/build.ts';
import { Project } from '../support/project.ts';
import { applied, complete, holding, plain, Scripted, scripts } from '../support/scripted.ts';

const save = (p, ...flags) => p.ok('plan', '--out', 'saved.plan', ...flags);

async function refusal(p, ...flags) {
  p.forgetLogs();
  const { all } = await p.fails('apply', 'saved.plan', ...flags);
  expect(p.calls()).toEqual([]);
  return all;
}

test('applies without asking, with the spec, scripts and values that it was made from', async () => {
  const value = '${{ vars.x }} ${{ env.Y }} ${{ file("note") }} ${{ data.d.text }}';
  const rest = { vars: { x: {} }, data: { d: { read: 'cat note >&3' } } };
  const files = { 'up.sh': scripts.create, note: 'planned' };
  const p = new Scripted({ a: plain(holding(value, { create: { file: 'up.sh' } })) }, rest, files);
  p.env.Y = 'env';
  await save(p, '--var', 'x=var');
  p.env.Y = 'edited';
  p.write('up.sh', 'exit 1');
  p.write('note', 'edited');
  p.spec('not: [a spec');
  await p.ok('apply', 'saved.plan');
  expect(p.object('a')).toBe('var env planned planned');
});

test('works in another checkout', async () => {
  const files = { 'm/shellform.yaml': { resources: { r: { create: 'touch made', watch: ['*.txt'] } } }, 'm/a.txt': '' };
  const first = await applied({ a: plain() }, {}, files);
  first.declare({}, { modules: { m: { source: './m' } } });
  await save(first);
  const second = new Scripted({}, {}, files);
  for (const name of ['saved.plan', 'shellform.state.json']) copyFileSync(first.path(name), second.path(name));
  await second.ok('apply', 'saved.plan');
  expect(await second.addresses()).toEqual(['module.m.r']);
  expect([first.exists('m/made'), second.exists('m/made')]).toEqual([false, true]);
  expect(await first.addresses()).toEqual(['a']);
});

test('does no more than it showed, whatever has drifted since', async () => {
  const p = await applied({ a: complete() });
  p.declare({ a: complete(), b: plain() });
  await save(p);
  p.removeObject('a');
  await p.ok('apply', 'saved.plan');
  expect(p.calls()).toEqual(['create b']);
});

test('keeps --target and --replace', async () => {
  const p = await applied({ a: plain() });
  p.declare({ a: plain(), b: plain() });
  await save(p, '--target', 'a', '--replace', 'a');
  await p.ok('apply', 'saved.plan');
  expect(p.calls()).toEqual(['delete a', 'create a']);
});

test('can destroy', async () => {
  const p = await applied({ a: plain(), b: plain({ depends_on: ['a'] }) });
  await save(p, '--destroy');
  expect(p.calls()).toEqual([]);
  await p.ok('apply', 'saved.plan');
  expect(p.calls()).toEqual(['delete b', 'delete a']);
});

test('may be saved in a watched folder', async () => {
  const p = new Scripted({ a: { create: 'true', watch: ['**'] } });
  await save(p);
  await p.ok('apply', 'saved.plan');
  expect(await p.addresses()).toEqual(['a']);
});

test('is not written for a plan with errors', async () => {
  const p = await applied({ a: plain({ prevent_destroy: true }) });
  await p.fails('plan', '--destroy', '--out', 'saved.plan');
  expect(p.exists('saved.plan')).toBe(false);
});

describe('with a deferred for_each', () => {
  const deferred = (fields) => ({
    list: plain(holding('x')),
    a: plain({ for_each: '${{ [resources.list.outputs.value] }}', ...fields }),
  });

  test('expands it with the values that it was made from', async () => {
    const p = new Scripted(deferred(holding('${{ env.Y }} ${{ file("note") }}')), {}, { note: 'planned' });
    p.env.Y = 'planned';
    await save(p);
    p.env.Y = 'edited';
    p.write('note', 'edited');
    await p.ok('apply', 'saved.plan');
    expect(p.object('a[x]')).toBe('planned planned');
  });

  test('is refused if a file that the block watches has changed', async () => {
    const p = new Scripted(deferred({ watch: ['note'] }), {}, { note: 'planned' });
    await save(p);
    p.write('note', 'edited');
    expect(await refusal(p)).toContain('note');
  });
});

describe('is refused', () => {
  test('a second time, even if the first failed', async () => {
    const p = new Scripted({ a: plain() });
    await save(p);
    p.break('create a');
    await p.fails('apply', 'saved.plan');
    expect(await refusal(p)).toMatch(/stale/);
  });

  test('after the state has changed', async () => {
    const p = await applied({ a: plain({ always: true }), b: plain() });
    await save(p);
    await p.ok('state', 'rm', 'b');
    expect(await refusal(p)).toMatch(/state has changed/);
  });

  test('for another state', async () => {
    const [p, other] = [await applied({ a: plain({ always: true }) }), await applied({ a: plain() })];
    await save(p);
    expect(await refusal(p, '--state', other.path('shellform.state.json'))).toMatch(/another state/);
  });

  test.each(['src/edited', 'src/added'])('after the watched file %s has changed', async (name) => {
    const p = new Scripted({ a: plain({ watch: ['src/**'] }) }, {}, { 'src/edited': '1' });
    await save(p);
    p.write(name, '2');
    expect(await refusal(p)).toContain(name);
  });

  test('with flags that would change it', async () => {
    const p = new Scripted({ a: plain(), b: plain() }, { vars: { x: 1 } });
    await save(p);
    for (const flags of [['--target', 'a'], ['--exclude', 'a'], ['--var', 'x=2'], ['--destroy']])
      expect(await refusal(p, ...flags)).toContain(flags[0]);
  });

  test('when it was edited, or is no plan', async () => {
    const p = new Scripted({ a: plain(holding('planned')) });
    await save(p);
    p.write('saved.plan', p.read('saved.plan').replace('planned', 'altered'));
    expect(await refusal(p)).toMatch(/damaged|edited/);
    p.write('saved.plan', p.read('shellform.yaml'));
    expect(await refusal(p)).toContain('not a saved plan');
  });
});

// The fixture has a dependency on a repeated module and a map of 1,000 entries, which a plan now holds in other forms.
test('a plan of format 1 is applied', async () => {
  const text = readFileSync(join(REPOSITORY, 'fixtures/plan/format-1.json'), 'utf8');
  const p = new Project(undefined, { ...JSON.parse(text).files.read, 'saved.plan': text });
  await p.ok('apply', 'saved.plan');
  expect(p.exists('made')).toBe(true);
});
