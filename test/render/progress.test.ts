import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { describe, expect, test, vi } from 'vitest';
import { sensitive } from '../../src/model/value.ts';
import { temporaryFolder } from '../support/project.ts';
import {
  edit,
  locate,
  open,
  planOf,
  privateTemporaryFolder,
  runScript,
  summaryOf,
  useFakeClock,
  value,
} from './support.ts';

function applying(options = {}) {
  const opened = open(options);
  opened.display.emit({ type: 'phase-started', phase: 'apply', total: 2 });
  return opened;
}

describe('without a terminal', () => {
  test('each line starts with its address, and parallel logs do not mix within a line', () => {
    const { display, stdout, stderr } = applying({ secrets: ['hunter2'] });
    display.emit({ type: 'change-started', address: 'a', action: 'create' });
    display.emit({ type: 'script-started', job: 1, address: 'a', script: 'create' });
    display.emit({ type: 'script-log', job: 1, text: 'one hun' });
    runScript(display, 2, 'b', ['\x1b[31mred\x1b[0m\r\n\n10%\r99%\r', '\n\x1b[2Jend']);
    display.emit({ type: 'script-log', job: 1, text: 'ter2\n' });
    display.emit({ type: 'script-finished', job: 1, ok: true });
    display.emit({ type: 'change-finished', address: 'a', action: 'create', elapsedMs: 1500 });
    display.emit({ type: 'change-skipped', address: 'c', reason: 'b failed' });
    expect(stdout.text.split('\n')).toEqual([
      'a: creating...',
      'b | red',
      'b | ',
      'b | 10%',
      'b | 99%',
      'b | \\u001b[2Jend',
      'a | one (sensitive)',
      'a: created in 1.5s',
      'c: skipped (b failed)',
      '',
    ]);
    expect(stderr.text).toBe('');
  });

  test('a refresh keeps to standard error', () => {
    const { display, stdout, stderr } = open();
    display.emit({ type: 'phase-started', phase: 'refresh', total: 1 });
    runScript(display, 1, 'a', ['checking\n']);
    expect([stdout.text, stderr.text]).toEqual(['', 'Refreshing 1 instance...\na | checking\n']);
  });

  test('a slow script has a heartbeat until it ends', () => {
    useFakeClock();
    const { display, stdout } = applying();
    display.emit({ type: 'script-started', job: 1, address: 'a', script: 'create' });
    vi.advanceTimersByTime(45_000);
    display.emit({ type: 'script-finished', job: 1, ok: true });
    vi.advanceTimersByTime(100_000);
    expect(stdout.text).toBe('a: create is still running (10s)\na: create is still running (40s)\n');
  });

  test.each([false, true])('a very long log is cut unless verbose (%s)', (verbose) => {
    const { display, stdout } = applying({ verbose });
    runScript(display, 1, 'a', [...Array(100).fill(`${'x'.repeat(50_000)}\n`), 'last\n']);
    expect(stdout.text.endsWith(verbose ? 'a | last\n' : 'left out (--verbose shows all)\n')).toBe(true);
  });

  test.each(['text', 'events'])('%s does not pile up in memory behind a reader that has stalled', (format) => {
    const stdout = new Writable({ write() {} });
    const { display } = applying({ stdout, format, verbose: true });
    runScript(display, 1, 'a', Array(1000).fill('x'.repeat(65_536)));
    expect(stdout.writableLength).toBeLessThan(17 * 1024 * 1024);
  });
});

describe('the summary', () => {
  const done = [{ address: 'a', action: 'create' }];

  test('of a success has counts and outputs', () => {
    const { display, stdout } = open();
    display.summary(summaryOf({ done, outputs: value({ url: 'http://x', key: sensitive('k') }) }));
    expect(stdout.text).toBe('Apply complete in 1.2s: 1 created.\n\nOutputs:\n  url: http://x\n  key: (sensitive)\n');
  });

  test('of a failure says what was done, what failed and what was skipped', () => {
    const { display, stdout, stderr } = open();
    const skipped = ['c', 'd'].map((address) => ({ address, reason: 'b failed' }));
    display.summary(summaryOf({ destroy: true, done, skipped, failures: [{ message: 'No.', address: 'b' }] }));
    expect(stderr.text).toBe('Error: b: No.\n\n');
    expect(stdout.text).toBe(
      'Destroy failed after 1.2s: 1 created, 1 failed, 2 skipped.\n  created: a\n  failed: b\n  skipped (b failed): c, d\n',
    );
  });
});

describe('on GitHub Actions', () => {
  const environment = { GITHUB_ACTIONS: 'true' };
  const commands = (text) => text.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line));

  test('the logs of parallel scripts come in a group each', () => {
    const { display, stdout } = applying({ environment });
    display.emit({ type: 'script-started', job: 1, address: 'a', script: 'create' });
    display.emit({ type: 'script-log', job: 1, text: 'one\n' });
    runScript(display, 2, 'b', ['other\n']);
    runScript(display, 3, 'silent', []);
    display.emit({ type: 'script-log', job: 1, text: 'two\n' });
    display.emit({ type: 'script-finished', job: 1, ok: true });
    expect(stdout.text).toBe(
      '::group::b: create log\nb | other\n::endgroup::\n::group::a: create log\na | one\na | two\n::endgroup::\n',
    );
  });

  test('an error is pinned to its line, by a path from the root of the repository', () => {
    const { display, stderr } = open({ environment: { ...environment, GITHUB_WORKSPACE: '/repo' } });
    display.errors([{ message: '100% bad', hint: 'Fix it.', location: locate('a\n b', 'b', '/repo/x,y/s.yaml') }]);
    expect(commands(stderr.text)).toEqual([
      '::error file=x%2Cy/s.yaml,line=2,col=2,title=shellform::100%25 bad%0AFix it.',
    ]);
  });

  test.each(['text', 'json', 'events', 'markdown'])(
    'no log, value or message issues a command in %s',
    async (format) => {
      privateTemporaryFolder();
      const evil = '::add-mask::a\n  ::error::b\r::error::c ##[error]d ###[[e';
      const { display, stdout, stderr } = applying({ environment, format });
      await display.plan(planOf({ changes: [edit('', evil, 'a["##[x]"]')] }));
      runScript(display, 1, 'a["##[x]"]', [evil], false);
      display.message(evil);
      display.summary(summaryOf({ failures: [{ message: evil, hint: evil, job: 1 }], outputs: value({ evil }) }));
      await display.close();
      const all = stdout.text + stderr.text;
      expect(all).toContain('add-mask');
      expect(all).not.toContain('##[');
      expect(commands(all).filter((line) => !/^::(group::a\[|endgroup::$|error title=shellform::)/.test(line))).toEqual(
        [],
      );
    },
  );

  test('the step summary has the plan and the outcome, masked even with --show-sensitive', async () => {
    const path = join(temporaryFolder(), 'summary.md');
    const options = { environment: { ...environment, GITHUB_STEP_SUMMARY: path }, showSensitive: true };
    const { display } = open({ ...options, secrets: ['hunter2'] });
    await display.plan(planOf({ changes: [edit('a', 'hunter2')] }));
    display.summary(summaryOf({ done: [{ address: 'app', action: 'update' }] }));
    await display.close();
    expect(readFileSync(path, 'utf8')).toMatch(/^### Plan: 1 to update\..*1 updated.*"a" -> \(sensitive\)/s);
  });

  test('a step summary that cannot be written is only a warning', async () => {
    const { display, stderr } = open({ environment: { ...environment, GITHUB_STEP_SUMMARY: temporaryFolder() } });
    await display.plan(planOf());
    await display.close();
    expect(stderr.text).toContain('Warning: Could not write the step summary');
  });
});

describe('closing', () => {
  const failing = (code) =>
    new Writable({ write: (_chunk, _encoding, done) => done(Object.assign(new Error(code), { code })) });

  test.each(['EPIPE', 'EIO'])('a reader that left (%s) stops nothing', async (code) => {
    const { display, stderr } = open({ stdout: failing(code) });
    display.message('one');
    await new Promise(setImmediate);
    display.message('two');
    display.errors([{ message: 'Still here.' }]);
    await display.close();
    expect(stderr.text).toContain('Still here.');
  });

  test('output lost to a full disk is an error', async () => {
    const { display } = open({ stdout: failing('ENOSPC') });
    display.raw('{}');
    await expect(display.close()).rejects.toThrow('Could not write the output: ENOSPC');
  });

  test('waits for a slow reader', async () => {
    const received = [];
    const write = (chunk, _encoding, done) => setImmediate(() => done(null, received.push(String(chunk))));
    const { display } = open({ stdout: new Writable({ write }) });
    for (const text of ['a', 'b', 'c']) display.raw(text);
    await display.close();
    expect(received).toEqual(['a', 'b', 'c']);
  });
});

test('a command with many runs forgets each, and keeps the logs of only the last that failed', async () => {
  const folder = privateTemporaryFolder();
  const { display, stdout } = open({ format: 'events' });
  for (let job = 1; job <= 30; job++) {
    display.conceal(`token-${job}-x`);
    runScript(display, job, 'web', [`token-${job}-x token-${job - 1}-x\n`], false);
    display.errors([{ message: 'It failed.', job }]);
    display.nextRun();
  }
  await display.close();
  const last = JSON.parse(stdout.text.trimEnd().split('\n').at(-1));
  expect(readFileSync(last.log_file, 'utf8')).toBe('(sensitive) token-29-x\n');
  expect(readdirSync(folder)).toHaveLength(20);
});
