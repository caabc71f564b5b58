import { Writable } from 'node:stream';
import { onTestFinished, vi } from 'vitest';
import { Display } from '../../src/render/display.ts';
import { temporaryFolder } from '../support/project.ts';

/** A stream that remembers what was written to it. */
export function recorder(properties = {}) {
  const stream = new Writable({
    decodeStrings: false,
    write(chunk, _encoding, done) {
      stream.text += chunk;
      done();
    },
  });
  return Object.assign(stream, { text: '' }, properties);
}

/** A display on recorded streams, with a temporary folder of its own. */
export function open({ secrets = [], stdout = recorder(), stderr = recorder(), ...options } = {}) {
  const display = new Display({
    stdout,
    stderr,
    environment: {},
    format: 'text',
    color: true,
    verbose: false,
    showSensitive: false,
    ...options,
  });
  for (const secret of secrets) display.conceal(secret);
  return { display, stdout, stderr };
}

/** Points the system's temporary folder at an empty one. */
export function privateTemporaryFolder() {
  const folder = temporaryFolder();
  vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => {
    vi.unstubAllEnvs();
  });
  return folder;
}

export function useFakeClock() {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] });
  onTestFinished(() => {
    vi.useRealTimers();
  });
}

/** Plain objects become the maps that values are made of. */
export function value(data) {
  if (Array.isArray(data)) return data.map(value);
  if (data?.constructor !== Object) return data;
  return new Map(Object.entries(data).map(([key, item]) => [key, value(item)]));
}

export function change(address, action, { before = null, after = null, ...rest } = {}) {
  return { address, action, conditional: false, reasons: [], before: value(before), after: value(after), ...rest };
}

/** An update of one input. */
export function edit(before, after, address = 'app') {
  return change(address, 'update', { before: { environment: { X: before } }, after: { environment: { X: after } } });
}

export function planOf(parts = {}) {
  const lists = { deferred: [], laterReads: [], notices: [], outputs: [], skipped: [] };
  return { destroy: false, changes: [], ...lists, unchanged: 0, warnings: [], errors: [], unresolved: [], ...parts };
}

export function summaryOf(parts = {}) {
  const lists = { done: [], failures: [], skipped: [], unneeded: [] };
  return { destroy: false, ...lists, outputs: new Map(), interrupted: false, elapsedMs: 1200, ...parts };
}

/** What a plan prints to standard output. */
export async function printed(parts, options = {}) {
  const { display, stdout } = open(options);
  await display.plan(planOf(parts));
  await display.close();
  return stdout.text;
}

export function runScript(display, job, address, chunks, ok = true) {
  display.emit({ type: 'script-started', job, address, script: 'create' });
  for (const text of chunks) display.emit({ type: 'script-log', job, text });
  display.emit({ type: 'script-finished', job, ok });
}

/** The first place where `part` stands in a file. */
export function locate(text, part, name = 'shellform.yaml') {
  const start = text.indexOf(part);
  return { file: { name, text }, start, end: start + part.length };
}
