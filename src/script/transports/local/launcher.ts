import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage } from '../../../model/diagnostic.ts';
import type { Dict } from '../../../model/util/dict.ts';
import { shellQuote } from '../../../model/util/text.ts';
import { Exhausted } from '../../capacity.ts';
import type { Sink } from '../../log.ts';
import program from './launcher.sh?raw';
import { LogPipe } from './log-pipe.ts';

type Shell = ChildProcessByStdio<Writable, Readable, null>;

export interface LauncherReport {
  /** As the shell gave it. Undefined if the launcher died first. */
  readonly status: number | undefined;
  /** Why the script was not started. */
  readonly refusal: string | undefined;
  /** What else the shell printed, such as "Killed". */
  readonly messages: string;
}

/** How long to go on reading the log after the script exits. Output comes late after `exec > >(tee file)`. */
const TRAILING_LOG_MS = 100;

/** A long-lived shell that starts scripts one at a time. launcher.sh is its other half. */
export class Launcher {
  readonly #shell: Shell;
  #pipe: LogPipe | undefined;
  #dead = false;
  #usable = true;
  #busy = false;
  #onLine: ((line: string) => void) | undefined;
  #onDeath: (() => void) | undefined;

  private constructor(shell: Shell) {
    this.#shell = shell;
    shell.on('exit', () => {
      this.#dead = true;
      this.#usable = false;
      // What it printed last may not have been read yet.
      if (this.#onDeath) setTimeout(() => this.#onDeath?.(), 20);
    });
    // These pipes fail only if the shell has died, which its exit tells.
    shell.stdin.on('error', () => undefined);
    createInterface(shell.stdout)
      .on('line', (line) => this.#onLine?.(line))
      .on('error', () => undefined);
  }

  static async start(logPath: string, environment: Dict<string>): Promise<Launcher> {
    let launcher: Launcher | undefined;
    try {
      launcher = new Launcher(await startShell(logPath, environment));
      const placeholders = ['UID', 'EUID'].filter((name) => environment[name] === undefined);
      const forget = placeholders.map((name) => `unset ${name}\n`).join('');
      const { status, messages } = await launcher.#send(`${program}${forget}echo ended 0\n`);
      if (status === undefined) throw new Error(messages || 'it exited');
      launcher.#pipe = new LogPipe(logPath);
      return launcher;
    } catch (error) {
      launcher?.close();
      throw new Exhausted(`the shell that starts scripts could not be started: ${errorMessage(error)}`);
    }
  }

  get pid(): number {
    return this.#shell.pid ?? 0;
  }

  /** False once it has died, or a daemon still writes to its log, which would then mix with the next script's. */
  get usable(): boolean {
    return this.#usable;
  }

  /** True until the script has exited. */
  get busy(): boolean {
    return this.#busy;
  }

  /** `paths`, the arguments of `shellform_start`, are in the folder of the log. */
  async run(
    definition: string,
    paths: readonly string[],
    sink: Sink,
    started: (pid: number) => void,
  ): Promise<LauncherReport> {
    const pipe = this.#pipe as LogPipe;
    pipe.sink = sink;
    this.#busy = true;
    const names = paths.map((path) => shellQuote(basename(path)));
    const commands = `${definition}shellform_run ${names.join(' ')}\n`;
    const report = await this.#send(`shellform_read ${Buffer.byteLength(commands)}\n${commands}`, started);
    this.#busy = false;
    const deadline = performance.now() + TRAILING_LOG_MS;
    while (!pipe.drain() && this.#usable) {
      await sleep(5);
      if (performance.now() > deadline) this.#usable = false;
    }
    pipe.sink = undefined;
    return report;
  }

  close(): void {
    this.#pipe?.close();
    this.#shell.stdin.destroy();
    this.#shell.stdout.destroy();
    this.#shell.unref();
  }

  #send(commands: string, started?: (pid: number) => void): Promise<LauncherReport> {
    return new Promise<LauncherReport>((resolve) => {
      let refusal: string | undefined;
      let messages = '';
      this.#onDeath = () => resolve({ status: undefined, refusal, messages });
      this.#onLine = (line) => {
        const [word, detail] = line.split(' ');
        if (word === 'started') started?.(Number(detail));
        else if (word === 'refused') refusal = detail;
        else if (word === 'ended') resolve({ status: Number(detail), refusal, messages });
        else messages += line;
      };
      if (this.#dead) this.#onDeath();
      else this.#shell.stdin.write(commands);
    }).finally(() => {
      this.#onDeath = undefined;
    });
  }
}

/** Not through execa: loading it and setting up its streams would take a tenth of a small apply. */
async function startShell(logPath: string, environment: Dict<string>): Promise<Shell> {
  const folders = ['/bin', ...(environment.PATH ?? '').split(delimiter).filter((folder) => folder.startsWith('/'))];
  const bash = folders.map((folder) => join(folder, 'bash')).find((path) => existsSync(path));
  // With -p, bash passes on BASH_ENV and exported functions without obeying them.
  const shell = spawn(bash ?? '/bin/sh', [bash ? '-ps' : '-s', logPath], {
    // bash makes these two read-only unless it inherits them, and jobs may set them.
    env: { UID: '', EUID: '', ...environment },
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  await once(shell, 'spawn');
  return shell;
}
