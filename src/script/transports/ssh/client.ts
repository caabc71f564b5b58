import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { execa } from 'execa';
import { errorMessage } from '../../../model/diagnostic.ts';
import { signalGroup } from '../../../platform/process.ts';
import { Exhausted } from '../../capacity.ts';
import type { Sink } from '../../log.ts';
import { markOf, splitMarks } from '../../result/marks.ts';
import { beforeStart, type Context } from '../transport.ts';
import { START_SH } from './program.ts';

/**
 * Runs ssh with its standard error passed through `cat`. The second `cat` takes over if shellform is killed:
 * with nobody reading the log, ssh would stop taking data from the host, the result included.
 */
const WRAPPER = `exec 3>&1
ssh "$@" 2>&1 >&3 3>&- | { PATH=$PATH:/usr/bin:/bin; cat >&2; cat >/dev/null; }`;

/** How far from the end of the result file its last mark is looked for. */
const TAIL_BYTES = 16 * 1024;
const ASK_MS = 10_000;

/** The folder and environment in which ssh runs. */
export type Surroundings = Pick<Context, 'cwd' | 'environment'>;

export interface ClientOptions extends Surroundings {
  readonly token: string;
  readonly args: readonly string[];
  /** The file for ssh's standard output. */
  readonly resultPath: string;
  /** Standard error, less the marks. */
  readonly onBytes: Sink;
  onMark(words: string[]): void;
}

type Subprocess = ReturnType<typeof spawn>;

/** One `ssh` process on this machine. It has a process group of its own, and outlives a killed shellform. */
export class SshClient {
  readonly pid: number;
  /** Settles once ssh has exited and its standard error has been read. */
  readonly exited: Promise<unknown>;
  readonly #process: Subprocess;
  readonly #token: string;
  readonly #resultFile: number;

  /** Throws Exhausted if the machine is out of processes or descriptors. */
  static async start(options: ClientOptions): Promise<SshClient> {
    const resultFile = beforeStart(() => openSync(options.resultPath, 'w+', 0o600));
    let failure: unknown;
    try {
      const subprocess = spawn(options, resultFile);
      if (subprocess.pid !== undefined) return new SshClient(subprocess, resultFile, options);
      failure = (await subprocess).cause;
    } catch (error) {
      failure = error;
    }
    closeSync(resultFile);
    throw new Exhausted(`no process could be made for ssh (${errorMessage(failure)})`);
  }

  private constructor(subprocess: Subprocess, resultFile: number, { token, onBytes, onMark }: ClientOptions) {
    this.pid = subprocess.pid as number;
    this.exited = subprocess;
    this.#process = subprocess;
    this.#token = token;
    this.#resultFile = resultFile;
    subprocess.stderr.on('data', splitMarks(token, onBytes, onMark));
  }

  /** `onSent` is called once the bytes have left this process, or cannot. */
  send(data: string | Buffer, onSent?: () => void): void {
    if (this.#process.stdin.writable) this.#process.stdin.write(data, onSent);
    else onSent?.();
  }

  /** Tells the host that no more orders will come. */
  endInput(): void {
    this.#process.stdin.destroy();
  }

  /** How much of the result has arrived, and whether that is all. */
  received(): { readonly bytes: number; readonly isComplete: boolean } {
    const bytes = fstatSync(this.#resultFile).size;
    const tail = Buffer.alloc(Math.min(bytes, TAIL_BYTES));
    readSync(this.#resultFile, tail, 0, tail.length, bytes - tail.length);
    return { bytes, isComplete: tail.includes(`${markOf(this.#token)}end\n`) };
  }

  /** Ends the session from this side, with any proxy that ssh started. A script on the host goes on. */
  hangUp(): void {
    if (this.#process.exitCode === null && this.#process.signalCode === null) signalGroup(this.pid, 'SIGTERM');
  }

  /** Frees the descriptors. Call it once. */
  close(): void {
    this.endInput();
    closeSync(this.#resultFile);
  }
}

/** Runs ssh for something other than a session, such as `-G`. It never rejects. */
export async function askSsh(
  args: readonly string[],
  { cwd, environment }: Surroundings,
): Promise<{ stdout: string; stderr: string }> {
  const options = { cwd, env: environment, extendEnv: false, stdin: 'ignore', reject: false } as const;
  const { stdout = '', stderr = '' } = await execa('ssh', args, { ...options, timeout: ASK_MS });
  return { stdout, stderr };
}

function spawn({ args, cwd, environment }: ClientOptions, resultFile: number) {
  return execa('/bin/sh', ['-c', WRAPPER, 'sh', ...args, START_SH], {
    // BatchMode does not reach a jump host's ssh.
    env: { ...environment, SSH_ASKPASS_REQUIRE: 'never' },
    extendEnv: false,
    cwd,
    detached: true,
    // execa takes any descriptor, but its types list only the first ten.
    stdout: resultFile as 3,
    buffer: false,
    reject: false,
  });
}
