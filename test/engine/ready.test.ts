import { describe, expect, test } from 'vitest';
import { applied, complete, edited, holding, logged, plain, readable, Scripted, scripts } from '../support/scripted.ts';

const ready = logged('ready');
const once = (calls) => [...new Set(calls)];

describe('ready', () => {
  test('is repeated until it succeeds, before the baseline and the dependents, and lends its slot meanwhile', async () => {
    const project = new Scripted({
      gate: { ready: logged('ready', 'test -e "$WORLD/object opener"'), mutex: 'm' },
      opener: plain({ mutex: 'm' }),
      web: complete(holding('1', { ready: logged('ready', 'echo >> tries; [ "$(wc -l < tries)" -ge 3 ]') })),
      route: plain({ depends_on: ['web', 'gate'] }),
    });
    const calls = await project.applyCalls('--parallelism', '1');
    expect(calls.filter((call) => call === 'ready web')).toHaveLength(3);
    expect(project.timeline().filter((entry) => /^end .* (web|route)/.test(entry))).toEqual([
      'end create web',
      'end ready web',
      'end read web',
      'end create route',
    ]);
    await project.settled();
  });

  test('that never succeeds leaves the instance untainted and unread, and the next apply only waits', async () => {
    const spec = (value, fields = {}) => ({
      web: complete(holding(value, { ready, timeout: { ready: '300ms' }, ...fields })),
      route: plain({ depends_on: 'web' }),
    });
    const project = new Scripted(spec('1'));
    project.break('ready web');
    const { all, calls } = await project.failedApply();
    expect(all).toMatch(/Gave up after .* of waiting for web to be ready\. The ready script of web/);
    expect(once(calls).filter((call) => call !== 'ready web')).toEqual(['create web']);
    expect(await project.actions()).toEqual({ web: 'wait', route: 'create' });
    expect((await project.ok('plan')).stdout).toMatch(/\.\.\. wait web\n.*not been ready[\s\S]*1 to wait/);
    expect((await project.ok('plan', '--markdown')).stdout).toContain('wait web');
    expect((await project.actions('--replace', 'web')).web).toBe('replace');
    project.declare(spec('2'));
    expect((await project.actions()).web).toBe('update');
    expect(project.reads()).toEqual([]);

    project.mend('ready web');
    project.declare(spec('1', { timeout: null, ready: edited(ready) }));
    await project.ok('plan', '--out', 'saved.plan');
    await project.ok('apply', 'saved.plan');
    expect(project.calls()).toEqual(['ready web', 'create route']);
    await project.settled();
  });

  test('is not skipped by a crash, and a removed instance that is not ready is deleted unread', async () => {
    const project = await applied({ web: complete(holding('1', { ready })) });
    project.declare({ web: complete(holding('2', { ready })) });
    project.hold('ready web');
    const run = project.start(['apply', '-y']);
    await project.reached('start ready web');
    run.kill('SIGKILL');
    project.release('ready web');
    await run;
    expect(await project.actions()).toEqual({ web: 'wait' });
    project.break('read web');
    expect(await project.destroyCalls()).toEqual(['delete web']);
  });

  test('stops waiting at an interrupt', async () => {
    const project = new Scripted({ gate: { ready } });
    project.break('ready gate');
    const run = project.start(['apply', '-y']);
    await project.reached('start ready gate');
    run.kill('SIGTERM');
    expect((await run).all).toContain('stopped while it waited for gate to be ready');
    expect(await project.actions()).toEqual({ gate: 'wait' });
  });

  test('is only recorded when it is added, and is not run by an import', async () => {
    const project = await applied({ web: complete() });
    project.setObject('found', 'x');
    project.declare({ web: complete({ ready }), found: complete({ ready, import: true }) });
    expect(await project.actions()).toEqual({ web: 'record', found: 'import' });
    expect(await project.applyCalls()).toEqual([]);
  });
});

describe('verify_delete', () => {
  const defaults = { verify_delete: true, timeout: { verify_delete: '300ms' } };

  test('fails a delete that leaves the object, makes no replacement, and passes over a resource with no read', async () => {
    const spec = (triggers, remove) => ({ web: readable({ triggers, delete: remove }), other: plain({ triggers }) });
    const project = await applied(spec(1, logged('delete')), { defaults });
    project.declare(spec(2, logged('delete')), { defaults });
    const { all, calls } = await project.failedApply();
    expect(all).toContain('waiting for web to be gone');
    expect(calls.sort()).toEqual(['create other', 'delete other', 'delete web']);
    expect((await project.record('web')).status).toBe('tainted');
    project.declare(spec(2, scripts.delete), { defaults: { verify_delete: true } });
    expect(await project.applyCalls()).toEqual(['delete web', 'create web']);
  });

  test('keeps the record through a crash, and does not delete again what has gone since', async () => {
    const project = await applied({ web: readable({ verify_delete: true }) });
    project.declare({});
    project.hold('delete web');
    const run = project.start(['apply', '-y']);
    await project.reached('start delete web');
    run.kill('SIGKILL');
    project.release('delete web');
    await run;
    expect((await project.change('web')).reasons).toContain('its delete ran, but read has not said that it is gone');
    expect(await project.applyCalls()).toEqual([]);
    expect(await project.addresses()).toEqual([]);
  });

  test('needs a read where it is written on a resource', async () => {
    const { all } = await new Scripted({ web: plain({ verify_delete: true }) }).fails('validate');
    expect(all).toMatch(/"verify_delete" needs a "read" script[\s\S]*shellform\.yaml:\d+/);
  });
});
