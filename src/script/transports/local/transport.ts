import { closeSync, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { IS_LINUX, signalGroup } from '../../../platform/process.ts';
import { Exhausted } from '../../capacity.ts';
import { endingOf, refusalOf } from '../../endings.ts';
import type { Invocation } from '../../invocation.ts';
import type { Log, Sink } from '../../log.ts';
import { resultPath } from '../../result/files.ts';
import { writePrivateFile } from '../../run-folder.ts';
import type { Ending, Job } from '../../runner.ts';
import { startTimeout, terminateGroup } from '../timeout.ts';
import { beforeStart, type Context, INTERRUPTED, RESULT_REMOVED, type Transport } from '../transport.ts';
import { Launcher } from './launcher.ts';
import { copyAssets, removeFiles, writeFiles } from './private-files.ts';
import { runInTerminal } from './terminal.ts';

/** A script that runs this long is noted in the ledger beside its launcher. On macOS that takes a `ps` process. */
const REGISTER_AFTER_MS = IS_LINUX ? 10 : 500;

/** Runs scripts on this machine. Each takes an idle launcher, or starts a new one. */
export class LocalTransport implements Transport {
  readonly #context: Context;
  readonly #idle: Launcher[] = [];
  readonly #groups = new Set<number>();
  #closed = false;

  constructor(context: Context) {
    this.#context = context;
    context.kill.addEventListener('abort', () => {
      for (const group of this.#groups) signalGroup(group, 'SIGKILL');
    });
  }

  async run(job: Job, invocation: Invocation, log: Log): Promise<Ending> {
    if (job.terminal) return runInTerminal(job.terminal, invocation, this.#context);
    const { folder, kill, signal } = this.#context;
    const launcher = await this.#acquire();
    const inputs = folder.privatePrefix();
    const result = resultPath(folder.path, job.token, 'descriptor');
    const stdout = resultPath(folder.path, job.token, 'stdout');
    let stopFollowing: (() => void) | undefined;
    try {
      if (invocation.assets.size > 0) await copyAssets(inputs, invocation, signal);
      if (kill.aborted) return INTERRUPTED;
      beforeStart(() => {
        writeFiles(inputs, invocation);
        writePrivateFile(result, '');
        if (job.capture === 'stdout') {
          writePrivateFile(stdout, '');
          if (!job.concealResult) stopFollowing = follow(stdout, log.sink());
        }
        folder.assign(launcher.pid, job);
      });
      const ending = await this.#supervise(job, launcher, invocation.definition, [inputs, result, stdout], log);
      return ending.kind === 'exit' && !existsSync(result) ? RESULT_REMOVED : ending;
    } finally {
      stopFollowing?.();
      removeFiles(inputs, invocation);
      if (launcher.usable && !this.#closed) this.#idle.push(launcher);
      else launcher.close();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.closeIdle();
  }

  /** Gives their descriptors and processes back to the system. */
  closeIdle(): void {
    for (const launcher of this.#idle.splice(0)) launcher.close();
  }

  async #acquire(): Promise<Launcher> {
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      if (idle.usable) return idle;
      idle.close();
    }
    const { folder, environment } = this.#context;
    const launcher = await Launcher.start(`${folder.privatePrefix()}log`, environment);
    try {
      beforeStart(() => folder.addSupervisor(launcher.pid));
    } catch (error) {
      launcher.close();
      throw error;
    }
    return launcher;
  }

  async #supervise(job: Job, launcher: Launcher, definition: string, paths: string[], log: Log): Promise<Ending> {
    const { folder, kill } = this.#context;
    let group = 0;
    let timer: NodeJS.Timeout | undefined;
    let registration: NodeJS.Timeout | undefined;
    let termination: Promise<void> | undefined;
    const { status, refusal, messages } = await launcher.run(definition, paths, log.sink(), (pid) => {
      group = pid;
      this.#groups.add(group);
      registration = setTimeout(() => folder.started(launcher.pid, pid), REGISTER_AFTER_MS);
      if (kill.aborted) signalGroup(group, 'SIGKILL');
      timer = startTimeout(job, () => {
        if (!launcher.busy) return;
        folder.timedOut(job);
        termination = terminateGroup(group);
      });
    });
    clearTimeout(timer);
    clearTimeout(registration);
    // With its launcher gone, nothing could tell when the script ends.
    if (status === undefined && group) termination ??= terminateGroup(group);
    await termination;
    this.#groups.delete(group);

    if (refusal) return { kind: 'not-started', problem: refusalOf(job, refusal) };
    // A shell that cannot fork says so, and exits.
    if (!group && /fork/.test(messages)) throw new Exhausted('no process could be made for it');
    if (status === undefined) return { kind: 'lost', detail: 'the shell that started it was killed' };
    if (termination) return { kind: 'timeout' };
    if (!group) return { kind: 'not-started', problem: { message: `no process could be made for it. ${messages}` } };
    const ending = endingOf(status, messages !== '');
    return kill.aborted && ending.kind === 'signal' ? { kind: 'killed' } : ending;
  }
}

/** Logs a growing file until the returned function is called. Captured output goes to a file so that it survives a crash. */
function follow(path: string, sink: Sink): () => void {
  const descriptor = openSync(path, 'r');
  const buffer = Buffer.allocUnsafe(16 * 1024);
  let position = 0;
  const catchUp = (): void => {
    const end = fstatSync(descriptor).size;
    // On Linux, `>/dev/stdout` starts the file afresh.
    if (end < position) position = 0;
    for (let size = 1; size > 0 && position < end; position += size) {
      size = readSync(descriptor, buffer, 0, buffer.length, position);
      sink(buffer.subarray(0, size));
    }
  };
  const timer = setInterval(catchUp, 100);
  return () => {
    clearInterval(timer);
    catchUp();
    closeSync(descriptor);
  };
}
