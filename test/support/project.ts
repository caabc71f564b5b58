import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';

// What the machine running the tests has set must not change what shellform does or prints.
const AMBIENT =
  /^(SHELLFORM_|GITHUB_|AWS_|PG|KUBE|SSH_|(HTTPS?|NO)_PROXY$|(https?|no)_proxy$|CI$|FORCE_COLOR$|NO_COLOR$|NODE_EXTRA_CA_CERTS$)/;
export const cleanEnvironment = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !AMBIENT.test(name))),
  AWS_EC2_METADATA_DISABLED: 'true',
  CHECKPOINT_DISABLE: '1',
};

/**
 * Removes a folder in which a process that was told to end may still write, as bash saves its history.
 * Each retry of `rm` lists the folder again. On Node 20, those of `rmSync` do not.
 */
export function removeFolder(folder) {
  return rm(folder, { recursive: true, force: true, maxRetries: 10 });
}

/** A folder that lasts for the current test. */
export function temporaryFolder(prefix = 'shellform-test-') {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), prefix)));
  onTestFinished(() => removeFolder(folder));
  return folder;
}

/** Polls until the check gives something truthy. The deadline only ends a hang. */
export async function until(check, what = 'a condition') {
  const deadline = Date.now() + 120_000;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(15);
  }
}

/** Script text that waits until the test writes this file, or its folder is gone. */
export function waitForFile(name) {
  return `while [ ! -e ${name} ] && [ -d "$PWD" ]; do sleep 0.02; done`;
}

/** A user's folder, and the real CLI run inside it. */
export class Project {
  dir = temporaryFolder();
  env = {};

  /** The spec is YAML text or an object. */
  constructor(spec?, files = {}) {
    if (spec !== undefined) this.spec(spec);
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  spec(spec) {
    this.write('shellform.yaml', spec);
  }

  path(name) {
    return join(this.dir, name);
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    const isText = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(this.path(name), isText ? content : stringify(content, { lineWidth: 0 }));
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  exists(name) {
    return existsSync(this.path(name));
  }

  remove(name) {
    rmSync(this.path(name), { recursive: true });
  }

  /** The lines that scripts appended to `calls` since the last look. */
  calls() {
    if (!this.exists('calls')) return [];
    const lines = this.read('calls').trimEnd().split('\n');
    this.remove('calls');
    return lines;
  }

  /** Starts the CLI. Await it for `exitCode`, `stdout`, `stderr` and `all`; it never rejects. */
  start(args, { env = {}, ...options } = {}) {
    const child = execa(process.execPath, [process.env.SHELLFORM_TEST_BIN, ...args], {
      cwd: this.dir,
      env: { ...cleanEnvironment, ...this.env, ...env },
      extendEnv: false,
      reject: false,
      all: true,
      ...('input' in options ? {} : { stdin: 'ignore' }),
      ...options,
    });
    onTestFinished(() => {
      child.kill('SIGKILL');
    });
    return child;
  }

  async exits(code, ...args) {
    const result = await this.start(args);
    expect(result.exitCode, `shellform ${args.join(' ')}\n${result.all}`).toBe(code);
    expect(result.all).not.toMatch(/^\s+at .+:\d+:\d+\)?$/m);
    return result;
  }

  ok(...args) {
    return this.exits(0, ...args);
  }

  fails(...args) {
    return this.exits(1, ...args);
  }

  apply(...args) {
    return this.ok('apply', '-y', ...args);
  }

  destroy(...args) {
    return this.ok('destroy', '-y', ...args);
  }

  async plan(...args) {
    return JSON.parse((await this.ok('plan', '--json', ...args)).stdout);
  }

  /** The plan as `{address: action}`, with `?` after a conditional action. */
  async actions(...args) {
    const { changes } = await this.plan(...args);
    return Object.fromEntries(changes.map((each) => [each.address, each.action + (each.conditional ? '?' : '')]));
  }

  /** Asserts that a plan finds neither changes nor drift. */
  settled(...args) {
    return this.ok('plan', '--detailed-exitcode', ...args);
  }

  async outputs(...args) {
    return JSON.parse((await this.ok('output', '--json', ...args)).stdout);
  }

  async addresses(...args) {
    return (await this.ok('state', 'list', ...args)).stdout.split('\n').filter(Boolean);
  }
}
