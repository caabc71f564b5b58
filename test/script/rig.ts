import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { identifyProcess, livenessOf } from '../../src/platform/process.ts';
import { stateFolder } from '../../src/script/run-folder.ts';
import { openWorkspace } from '../../src/script/workspace.ts';
import { cleanEnvironment, removeFolder, temporaryFolder, until, waitForFile } from '../support/project.ts';

/** Script text that waits until the test writes the file `go`, or is over. */
export const WAIT = waitForFile('go');

export function isRunning(pid) {
  return livenessOf(identifyProcess(pid)) === 'alive';
}

export function jobIn(dir, script, fields = {}) {
  return {
    token: randomUUID().replaceAll('-', ''),
    action: 'create',
    address: 'web',
    id: 'id1',
    script,
    specDir: dir,
    workingDirectory: dir,
    environment: {},
    files: {},
    secrets: {},
    triggers: {},
    ...fields,
  };
}

/** A workspace and a folder for its scripts, both for the current test. `defaults` go into every job. */
export async function openRig({ dir = temporaryFolder(), environment = {}, defaults = {}, onEvent = undefined } = {}) {
  const events = [];
  const interrupt = new AbortController();
  const workspace = await openWorkspace({
    stateIdentity: dir,
    environment: { ...cleanEnvironment, ...environment },
    signal: interrupt.signal,
    emit: (event) => {
      events.push(event);
      onEvent?.(event, interrupt);
    },
  });
  onTestFinished(async () => {
    workspace.killAll();
    await workspace.close();
    await removeFolder(stateFolder(dir));
  });
  const run = async (script, fields = {}) => {
    let log = '';
    const collect = (text) => {
      log += text;
    };
    const outcome = await workspace.run(jobIn(dir, script, { log: collect, ...defaults, ...fields }));
    outcome.release();
    return { ...outcome, log };
  };
  return { workspace, events, interrupt, run, ...filesIn(dir) };
}

export function filesIn(dir) {
  const read = (name) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), 'utf8') : '');
  return {
    dir,
    read,
    write: (name, content = '') => writeFileSync(join(dir, name), content),
    /** Waits for a script to write a line to the file. */
    line: async (name) => (await until(() => read(name).endsWith('\n') && read(name), name)).trim(),
  };
}
