import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { UserError } from '../../../model/diagnostic.ts';
import type { ScriptKind } from '../../../model/events.ts';
import { formatDuration } from '../../../model/util/duration.ts';
import { monotonicNow } from '../../../platform/machine.ts';
import type { Invocation } from '../../invocation.ts';
import type { Log } from '../../log.ts';
import type { Ending, Job, Login } from '../../runner.ts';
import { type Context, INTERRUPTED } from '../transport.ts';
import { isUsableSocket, showsOldClient, sshArguments } from './arguments.ts';
import { askSsh } from './client.ts';
import { LoginError } from './failures.ts';
import { withPrivateKey } from './private-key.ts';
import { SshSession } from './session.ts';
import { attachTo, holding } from './terminal.ts';

/** sshd's default MaxSessions. Where it is lower, ssh itself opens further connections. */
const SESSIONS = 10;
const LONGEST_PAUSE_MS = 5000;
/** A login has as long to start a shell as the script's timeout, within these bounds. */
const ANSWER_MS = { least: 5000, most: 60_000 };
/** Without a shared connection there is no telling when ssh has authenticated, so that gets this much on top. */
const UNSHARED_EXTRA_MS = 15_000;
/** On a shared connection ssh discards what a jump host's client says, so the reason takes a second try. */
const PROXY_GAVE_UP = /UNKNOWN port|_exchange_identification: Connection closed/;
/** Dropbear often closes a new session of a shared connection, without a word, if another one ends just then. */
const SHARED_ATTEMPTS = 5;

/** One way of logging in to a host. Its sessions share a connection. */
export class SshHost {
  readonly #connection: Login;
  readonly #context: Context;
  readonly #socket: string | undefined;
  readonly #limit = pLimit(SESSIONS);
  /** Sessions whose script has ended, but whose ssh has not. */
  readonly #lingering: SshSession[] = [];
  /** Settles when the first session has made the shared connection, or has failed to. */
  #firstLogin: Promise<SshSession> | undefined;
  /** The host was waited for in vain, for this kind of script. Those that follow try once, and briefly. */
  #gaveUpOn: ScriptKind | undefined;
  #isOldClient = false;

  constructor(connection: Login, context: Context) {
    this.#connection = connection;
    this.#context = context;
    const socket = `${context.folder.privatePrefix()}ssh`;
    this.#socket = isUsableSocket(socket) ? socket : undefined;
  }

  /** Throws a LoginError if no shell answers. With `waitsForBoot` off, it tries only once. */
  run(job: Job, invocation: Invocation, log: Log, { waitsForBoot = true } = {}): Promise<Ending> {
    return this.#limit(async () => {
      const session = await this.#inTurn(() => (waitsForBoot ? this.#logInWithRetries(job) : this.#logIn(job)));
      try {
        const { terminal } = job;
        if (!terminal) return await session.run(invocation, log.sink());
        return await session.run(holding(invocation), log.sink(), (prefix) =>
          withPrivateKey(this.#connection, this.#context.folder, (key) =>
            attachTo(prefix, [...key, ...this.#arguments()], terminal, this.#context),
          ),
        );
      } finally {
        if (session.isOpen) this.#lingering.push(session);
      }
    });
  }

  async close(): Promise<void> {
    if (this.#socket && existsSync(this.#socket)) {
      await askSsh(['-O', 'exit', ...this.#arguments()], this.#context);
    }
    for (const session of this.#lingering.splice(0)) session.hangUp();
  }

  /** Later sessions wait for the first, so that they find its connection and share it. */
  async #inTurn(logIn: () => Promise<SshSession>): Promise<SshSession> {
    if (this.#firstLogin) {
      await this.#firstLogin;
      return logIn();
    }
    this.#firstLogin = logIn().catch((error: unknown) => {
      this.#firstLogin = undefined;
      throw error;
    });
    return this.#firstLogin;
  }

  /** Trying again is safe here, because nothing of the job has been sent. */
  async #logInWithRetries(job: Job): Promise<SshSession> {
    const { signal, emit } = this.#context;
    const began = monotonicNow();
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#logIn(job);
      } catch (error) {
        if (!(error instanceof LoginError)) throw error;
        const { kind, retryForMs = 0, onlyWhileBooting } = error.cause;
        const limitMs = Math.min(retryForMs, job.timeoutMs ?? Infinity);
        const leftMs = began + limitMs - monotonicNow();
        if (leftMs <= 0 || (attempt === 0 && (onlyWhileBooting || this.#gaveUpOn === job.action))) {
          if (attempt > 0 || kind === 'silent') this.#gaveUpOn = job.action;
          throw error;
        }
        if (attempt === 0) {
          emit({ type: 'note', message: `Waiting up to ${formatDuration(limitMs)} for a host: ${error.message}` });
        }
        await sleep(Math.min(250 * 2 ** attempt, LONGEST_PAUSE_MS, leftMs), 0, { signal }).catch(() => undefined);
      }
    }
  }

  /** Tries again at once where ssh or the server has a known quirk. The last of those tries shares no connection. */
  async #logIn(job: Job, sharedAttempts = SHARED_ATTEMPTS): Promise<SshSession> {
    const shares = sharedAttempts > 0;
    if (this.#context.signal.aborted || this.#context.kill.aborted) throw new UserError(INTERRUPTED.problem);
    const { host, options = {} } = this.#connection;
    const wasOldClient = this.#isOldClient;
    const setsOwnSharing = Object.keys(options).some((name) => /^Control(Path|Master)$/i.test(name));
    const socket = shares && !setsOwnSharing ? this.#socket : undefined;
    const args = [...(shares ? [] : ['-o', 'ControlPath=none']), ...this.#arguments()];
    const answerMs = this.#answerMs(job) + (socket ? 0 : UNSHARED_EXTRA_MS);
    try {
      const session = await withPrivateKey(this.#connection, this.#context.folder, (key) =>
        SshSession.open(job, this.#context, { host, args: [...key, ...args], socket, answerMs }),
      );
      this.#gaveUpOn = undefined;
      return session;
    } catch (error) {
      if (!(error instanceof LoginError)) throw error;
      if (!wasOldClient && showsOldClient(error.stderr)) {
        this.#isOldClient = true;
        return this.#logIn(job, sharedAttempts);
      }
      if (shares && PROXY_GAVE_UP.test(error.stderr)) return this.#logIn(job, 0);
      if (socket && error.stderr === '' && error.cause.kind !== 'silent') return this.#logIn(job, sharedAttempts - 1);
      throw error;
    }
  }

  #answerMs({ action, timeoutMs = Infinity }: Job): number {
    if (this.#gaveUpOn === action) return ANSWER_MS.least;
    return Math.max(ANSWER_MS.least, Math.min(timeoutMs, ANSWER_MS.most));
  }

  #arguments(): string[] {
    return sshArguments(this.#connection, this.#socket, { isOldClient: this.#isOldClient });
  }
}
