import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { UserError } from '../../src/model/diagnostic.ts';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/format/snapshot.ts';
import { parseLocation } from '../../src/state/location.ts';
import { openState } from '../../src/state/open.ts';
import { temporaryFolder } from '../support/project.ts';

export function record(text = '') {
  const scripts = { create: 'true' };
  return {
    id: 'id',
    status: 'ready',
    scripts,
    inputs: {},
    settings: {},
    text,
    outputs: {},
    dependencies: [],
    revision: 1,
  };
}

export const put = (address, text = '') => ({ put: address, record: record(text) });

export const serializeState = (state) => encodeSnapshot(state).toString();

export const parseState = (text, name) => decodeSnapshot(Buffer.from(text), name).state;

export const addressesOf = (state) => [...state.resources.keys()].sort();

/** The message and hint of the UserError that the promise must reject with. */
export async function refusal(promise) {
  const error = await promise.then(
    () => new Error('It was not refused'),
    (reason) => reason,
  );
  if (!(error instanceof UserError)) throw error;
  return error.diagnostics.map(({ message, hint }) => `${message}\n${hint ?? ''}`).join('\n');
}

/** Every file under a folder, with its content. */
export function filesIn(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(folder, name), 'latin1')]));
}

/** One state, opened in this process. */
export class TestState {
  dir = temporaryFolder();
  events = [];

  constructor(url = 'state.json', environment = {}) {
    this.url = url;
    this.environment = environment;
    this.location = parseLocation(url, this.dir, environment);
  }

  path(suffix = '') {
    return this.location.path + suffix;
  }

  warnings() {
    return this.events.filter(({ type }) => type === 'warning').map(({ diagnostic }) => diagnostic.message);
  }

  async open(options = {}) {
    const session = await openState(this.location, {
      access: 'write',
      operation: 'apply',
      lockTimeoutMs: 0,
      passphrase: undefined,
      environment: this.environment,
      rescueDir: this.dir,
      signal: new AbortController().signal,
      emit: (event) => this.events.push(event),
      ...options,
    });
    onTestFinished(() => session.close().catch(() => undefined));
    return session;
  }

  async write(edits, options = {}) {
    const session = await this.open(options);
    await session.commit(edits);
    await session.close();
  }

  async read(options = {}) {
    const session = await this.open({ access: 'peek', ...options });
    await session.close();
    return session.current;
  }
}
