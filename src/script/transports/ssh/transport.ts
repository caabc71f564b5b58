import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import pLimit, { type LimitFunction } from 'p-limit';
import { UserError } from '../../../model/diagnostic.ts';
import { formatDuration } from '../../../model/duration.ts';
import { stringifyJson } from '../../../model/json.ts';
import type { Connection, ScriptName } from '../../../model/record.ts';
import type { Invocation } from '../../invocation.ts';
import type { Log } from '../../log.ts';
import type { Ending, Job } from '../../runner.ts';
import { type Context, INTERRUPTED, type Transport } from '../transport.ts';
import { sshArguments } from './arguments.ts';
import { failureOf } from './failures.ts';
import { SshSession } from './session.ts';

/** sshd's default MaxSessions. Where it is lower, ssh itself opens further connections. */
const SESSIONS = 10;
const LONGEST_PAUSE_MS = 5000;
/** On a shared connection ssh discards what a jump host's client says, so the reason takes a second try. */
const PROXY_GAVE_UP = /UNKNOWN port|_exchange_identification: Connection closed/;

interface Host {
  readonly name: string;
  readonly socket: string;
  readonly args: readonly string[];
  readonly limit: LimitFunction;
  /** Settles when the first session has made the shared connection, or has failed to. */
  first?: Promise<SshSession>;
  /** It was waited for in vain, for this kind of script. Those that follow try just once. */
  gaveUpOn?: ScriptName;
}

/** Runs scripts through the system's OpenSSH client, over one shared connection for each host. */
export class SshTransport implements Transport {
  readonly #context: Context;
  readonly #hosts = new Map<string, Host>();

  constructor(context: Context) {
    this.#context = context;
  }

  async run(job: Job, invocation: Invocation, log: Log): Promise<Ending> {
    const host = this.#hostOf(job.connection as Connection);
    return host.limit(async () => (await this.#open(host, job)).run(invocation, log.sink()));
  }

  async close(): Promise<void> {
    const options = { env: this.#context.environment, extendEnv: false, stdio: 'ignore', reject: false } as const;
    const shared = [...this.#hosts.values()].filter(({ socket }) => existsSync(socket));
    await Promise.all(shared.map(({ args }) => execa('ssh', ['-O', 'exit', ...args], { ...options, timeout: 5000 })));
  }

  #hostOf(connection: Connection): Host {
    const key = stringifyJson(connection);
    let host = this.#hosts.get(key);
    if (!host) {
      const socket = `${this.#context.folder.privatePrefix()}ssh`;
      host = { name: connection.host, socket, args: sshArguments(connection, socket), limit: pLimit(SESSIONS) };
      this.#hosts.set(key, host);
    }
    return host;
  }

  async #open(host: Host, job: Job): Promise<SshSession> {
    if (host.first) {
      await host.first;
      return this.#connect(host, job);
    }
    host.first = this.#connect(host, job).catch((error: unknown) => {
      host.first = undefined;
      throw error;
    });
    return host.first;
  }

  /** Trying again is safe here, because nothing of the job has been sent. */
  async #connect(host: Host, job: Job): Promise<SshSession> {
    const { signal, kill, emit } = this.#context;
    const isInterrupted = (): boolean => signal.aborted || kill.aborted;
    const began = performance.now();
    for (let attempt = 0; !isInterrupted(); attempt++) {
      let session = new SshSession(job, host.args, this.#context);
      let said = await session.connect();
      if (said !== undefined && PROXY_GAVE_UP.test(said) && !isInterrupted()) {
        session = new SshSession(job, ['-o', 'ControlPath=none', ...host.args], this.#context);
        said = await session.connect();
      }
      if (said === undefined) {
        host.gaveUpOn = undefined;
        return session;
      }
      if (isInterrupted()) break;

      const { problem, patienceMs, onlyAfterBoot } = failureOf(host.name, said);
      const patience = Math.min(patienceMs, job.timeoutMs ?? patienceMs);
      const left = began + patience - performance.now();
      if (left <= 0 || (attempt === 0 && (onlyAfterBoot || host.gaveUpOn === job.action))) {
        if (attempt > 0) host.gaveUpOn = job.action;
        throw new UserError(problem);
      }
      if (attempt === 0) {
        emit({ type: 'note', message: `Waiting up to ${formatDuration(patience)} for a host: ${problem.message}` });
      }
      await sleep(Math.min(250 * 2 ** attempt, LONGEST_PAUSE_MS, left), 0, { signal }).catch(() => undefined);
    }
    throw new UserError(INTERRUPTED.problem);
  }
}
