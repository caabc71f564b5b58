import { randomUUID } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { execa } from 'execa';
import { shellQuote } from '../../../model/text.ts';
import { signalGroup } from '../../../platform/process.ts';
import { endingOf, refusalOf } from '../../endings.ts';
import type { Invocation } from '../../invocation.ts';
import type { Sink } from '../../log.ts';
import { GRACE_MS } from '../../process-group.ts';
import { resultPath } from '../../result-files.ts';
import type { Ending, Job } from '../../runner.ts';
import { beforeStart, type Context, RESULT_REMOVED, startTimeout } from '../transport.ts';
import { markOf, splitMarks } from './marks.ts';
import program from './remote.sh?raw';

/** Any login shell can run this. bash makes the two names read-only unless it inherits them. */
const REMOTE_COMMAND = 'exec env UID= EUID= sh';
/**
 * The second cat takes over the log if shellform is killed. With nobody reading it, ssh would stop
 * taking data from the host, the result included. `$1` is a mark for a session that ended well.
 */
const CLIENT = `closed=$1; shift; exec 3>&1
{ ssh "$@" 2>&1 >&3 3>&- && echo "$closed"; } | { PATH=$PATH:/usr/bin:/bin; cat >&2; cat >/dev/null; }`;
/** How long a host has to confirm that it has killed a script. */
const CONFIRM_MS = 5000;

/**
 * One `ssh` process, for one script. remote.sh is its other half. The result goes straight to a
 * file, so it arrives even if shellform is killed.
 */
export class SshSession {
  readonly #job: Job;
  readonly #context: Context;
  readonly #ssh: ReturnType<typeof startSsh>;
  readonly #timers: NodeJS.Timeout[] = [];
  #onBytes: Sink;
  #onMark: (words: string[]) => void = () => undefined;
  /** What ssh and the login shell printed before the script started. */
  #preamble = '';

  constructor(job: Job, args: readonly string[], context: Context) {
    this.#job = job;
    this.#context = context;
    const results = beforeStart(() => openSync(resultPath(context.folder.path, job.token, 'remote'), 'w', 0o600));
    const ssh = startSsh(job.token, args, results, context);
    closeSync(results);
    this.#ssh = ssh;
    this.#onBytes = (bytes) => {
      this.#preamble = (this.#preamble + bytes).slice(-4000);
    };
    const split = splitMarks(
      job.token,
      (bytes) => this.#onBytes(bytes),
      (words) => this.#onMark(words),
    );
    ssh.stderr.on('data', split);
  }

  /** Undefined once the host's shell has answered, else what ssh said. Nothing of the job has been sent. */
  async connect(): Promise<string | undefined> {
    const { signal, kill } = this.#context;
    const hangUp = (): void => this.#hangUp();
    for (const each of [signal, kill]) each.addEventListener('abort', hangUp);
    const ready = await new Promise<boolean>((resolve) => {
      this.#onMark = ([word]) => word === 'ready' && resolve(true);
      this.#ssh.then(() => resolve(false));
      this.#ssh.stdin.write(`unset UID EUID; echo ${shellQuote(`${markOf(this.#job.token)}ready`)} >&2\n`);
    });
    for (const each of [signal, kill]) each.removeEventListener('abort', hangUp);
    return ready ? undefined : this.#preamble;
  }

  async run(invocation: Invocation, log: Sink): Promise<Ending> {
    const { folder, kill } = this.#context;
    const marks = new Map<string, string[]>();
    let timedOut = false;
    let timeout: NodeJS.Timeout | undefined;
    const killScript = (): void => {
      // Earlier, the shell could read an order as part of its program.
      if (marks.has('started')) this.#order('KILL');
      this.#timers.push(setTimeout(() => this.#hangUp(), CONFIRM_MS));
    };
    this.#onMark = ([word = '', ...details]) => {
      marks.set(word, details);
      if (word === 'started') {
        this.#onBytes = log;
        if (kill.aborted) killScript();
        timeout = startTimeout(this.#job, () => {
          timedOut = true;
          this.#order('TERM');
          this.#timers.push(setTimeout(killScript, GRACE_MS));
        });
      } else if (word === 'ended') {
        clearTimeout(timeout);
        this.#onBytes = () => undefined;
        // After a timeout, what is left of the process group has yet to be killed.
        if (!timedOut) this.#ssh.stdin.end();
      }
    };

    try {
      beforeStart(() => {
        folder.addCarrier(this.#ssh.pid ?? 0);
        folder.assign(this.#ssh.pid ?? 0, this.#job.address);
      });
      kill.addEventListener('abort', killScript);
      this.#ssh.stdin.write(programFor(this.#job, invocation));
      await this.#ssh;
    } finally {
      this.#ssh.stdin.destroy();
      kill.removeEventListener('abort', killScript);
      for (const timer of [timeout, ...this.#timers]) clearTimeout(timer);
    }
    return this.#endingFrom(marks, timedOut);
  }

  #endingFrom(marks: ReadonlyMap<string, readonly string[]>, timedOut: boolean): Ending {
    const [refusal] = marks.get('refused') ?? [];
    const [status, remarked] = marks.get('ended') ?? [];
    if (refusal) return { kind: 'not-started', problem: refusalOf(this.#job, refusal) };
    if (marks.has('killed')) return { kind: timedOut ? 'timeout' : 'killed' };
    // The result has arrived in full only if the session ended well.
    if (status === undefined || !marks.has('closed')) {
      return { kind: 'lost', detail: `the connection to ${this.#job.connection?.host} was lost` };
    }
    if (!marks.has('started')) return { kind: 'not-started', problem: { message: this.#preamble } };
    return status === 'unknown' ? RESULT_REMOVED : endingOf(Number(status), remarked !== undefined);
  }

  #order(signal: 'TERM' | 'KILL'): void {
    if (this.#ssh.stdin.writable) this.#ssh.stdin.write(`${signal}\n`);
  }

  #hangUp(): void {
    if (this.#ssh.exitCode === null) signalGroup(this.#ssh.pid ?? 0, 'SIGTERM');
  }
}

function startSsh(token: string, args: readonly string[], results: number, { environment }: Context) {
  return execa('/bin/sh', ['-c', CLIENT, 'sh', `${markOf(token)}closed`, ...args, REMOTE_COMMAND], {
    // BatchMode does not reach a jump host's ssh.
    env: { ...environment, SSH_ASKPASS_REQUIRE: 'never' },
    extendEnv: false,
    detached: true,
    // execa takes any descriptor, but its types list only the first ten.
    stdout: results as 3,
    buffer: false,
    reject: false,
  });
}

/** Only its last line does anything, so a program that is cut short starts nothing. */
function programFor({ token }: Job, { files, definition }: Invocation): string {
  const writes = [...files].map(([suffix, content]) => {
    const pieces = content.split('\0').map((piece) => `shellform_put ${shellQuote(piece)} || return`);
    return `{\n${pieces.join("\nprintf '\\000' || return\n")}\n} >input-${suffix} || return\n`;
  });
  const call = `{ shellform_main ${shellQuote(markOf(token))} .shellform-${randomUUID()}; }\n`;
  return `${program}shellform_write_files() {\n${writes.join('')}:\n}\n${definition}${call}`;
}
