import { describe, expect, test } from 'vitest';
import { sensitive, UNKNOWN } from '../../src/model/value.ts';
import {
  change,
  edit,
  locate,
  open,
  planOf,
  printed,
  privateTemporaryFolder,
  runScript,
  summaryOf,
  value,
} from './support.ts';

const planJson = async (parts, options = {}) => JSON.parse(await printed(parts, { format: 'json', ...options }));

describe('plan --json', () => {
  test('has the documented shape', async () => {
    const after = { environment: { A: UNKNOWN, B: sensitive('b'), C: 'c\u2028##[\x9b' } };
    const plan = await planJson({
      changes: [change('web', 'create', { reasons: ['new'], after })],
      deferred: [{ address: 'dns', reason: 'later', recorded: ['dns[a]'] }],
      notices: [{ address: 'job', kind: 'drift', message: 'It drifted.' }],
      outputs: [
        { name: 'port', before: 80n, after: 80n, changed: false },
        { name: 'gone', before: 1n, changed: true },
      ],
    });
    const environment = { A: '(known after apply)', B: '(sensitive)', C: 'c\u2028##[\x9b' };
    expect(plan).toEqual({
      format_version: 1,
      changes: [
        {
          address: 'web',
          action: 'create',
          conditional: false,
          reasons: ['new'],
          before: null,
          after: { environment },
        },
      ],
      deferred: ['dns'],
      may_delete: ['dns[a]'],
      notices: [{ address: 'job', message: 'It drifted.' }],
      outputs: { port: 80 },
    });
  });

  test('secrets that look like JSON or like our own words corrupt neither', async () => {
    const secrets = ['create', 'ready', 'scripts', 'action', 'web', '"', '1', 'false', '":'];
    const before = { status: 'ready', scripts: { create: 'run create' }, settings: { retry: { attempts: 1n } } };
    const { format_version, changes } = await planJson({ changes: [change('web', 'create', { before })] }, { secrets });
    expect(format_version).toBe(1);
    expect(changes[0]).toMatchObject({
      address: 'web',
      action: 'create',
      conditional: false,
      before: { status: 'ready', scripts: { create: 'run (sensitive)' }, settings: { retry: { attempts: 1 } } },
    });
  });

  test('a secret is masked as a key or a number, and no entry is lost', async () => {
    const outputs = [{ name: 'o', after: value({ hunter2: 1n, hunter3: 123456n }), changed: true }];
    const plan = await planJson({ outputs }, { secrets: ['hunter2', 'hunter3', '123456'] });
    expect(plan.outputs.o).toEqual({ '(sensitive)': 1, '(sensitive) 2': '(sensitive)' });
  });

  test.each([false, true])('is one document that holds every error (after a plan: %s)', async (planned) => {
    const { display, stdout, stderr } = open({ format: 'json' });
    display.message('Hello.');
    if (planned) await display.plan(planOf({ changes: [edit('a', 'b')] }));
    display.errors([{ message: 'Bad.', hint: 'Fix it.', location: locate('a: b', 'b') }]);
    await display.close();
    const { changes, errors } = JSON.parse(stdout.text);
    expect(changes).toHaveLength(planned ? 1 : 0);
    expect(errors).toEqual([
      {
        code: 'invalid_spec',
        message: 'Bad.',
        hint: 'Fix it.',
        location: { file: 'shellform.yaml', line: 1, column: 4 },
      },
    ]);
    expect(stderr.text).toMatch(/Hello.*Error: Bad/s);
  });
});

test('apply --json gives one versioned, masked event a line', async () => {
  privateTemporaryFolder();
  const { display, stdout } = open({ format: 'events', secrets: ['hunter2'] });
  const diagnostic = { message: 'It said hunter2.', address: 'app', job: 1 };
  await display.plan(planOf({ changes: [edit('a', 'hunter2')] }));
  display.emit({ type: 'phase-started', phase: 'apply', total: 1 });
  display.emit({ type: 'change-started', address: 'app', action: 'update' });
  runScript(display, 1, 'app', ['one\nhun', 'ter2'], false);
  const retry = { address: 'app', script: 'create', cause: 'hunter2', nextAttempt: 2, attempts: 2, delayMs: 5 };
  display.emit({ type: 'script-retrying', ...retry });
  display.emit({ type: 'change-failed', address: 'app', diagnostic });
  display.emit({ type: 'note', message: 'hunter2' });
  display.summary(summaryOf({ failures: [diagnostic], outputs: value({ key: sensitive('k') }) }));
  display.errors([{ message: 'hunter2' }]);
  await display.close();
  const events = stdout.text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const error = { message: 'It said (sensitive).', log: ['one', '(sensitive)'], log_file: expect.any(String) };
  expect(stdout.text).not.toContain('hunter2');
  expect(events.every((event) => event.format_version === 1 && Date.parse(event.time) > 0)).toBe(true);
  expect(events).toMatchObject([
    { type: 'plan', changes: [{ address: 'app' }] },
    { type: 'phase-started', phase: 'apply', total: 1 },
    { type: 'change-started', address: 'app', action: 'update' },
    { type: 'script-started', job: 1, address: 'app', script: 'create' },
    { type: 'script-log', job: 1, address: 'app', line: 'one' },
    { type: 'script-log', line: '(sensitive)' },
    { type: 'script-finished', job: 1, ok: false },
    { type: 'script-retrying', next_attempt: 2, delay_ms: 5 },
    { type: 'change-failed', error },
    { type: 'note' },
    { type: 'summary', failures: [error], outputs: { key: '(sensitive)' }, elapsed_ms: 1200 },
    { type: 'error', message: '(sensitive)' },
  ]);
});
