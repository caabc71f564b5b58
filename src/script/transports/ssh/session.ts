import { existsSync } from 'node:fs';
import { UserError } from '../../../model/diagnostic.ts';
import { formatDuration } from '../../../model/util/duration.ts';
import { assetsNotWritten, endingOf, refusalOf } from '../../endings.ts';
import type { Invocation } from '../../invocation.ts';
import type { Sink } from '../../log.ts';
import { resultPath } from '../../result/files.ts';
import type { Ending, Job } from '../../runner.ts';
import { GRACE_MS, startTimeout } from '../timeout.ts';
import { beforeStart, type Context, INTERRUPTED, RESULT_REMOVED } from '../transport.ts';
import { SshClient } from './client.ts';
import { failedLogin, silentLogin } from './failures.ts';
import { exitTrap, greeting, programFor } from './program.ts';
import { planUpload, readPart, type Upload } from './upload.ts';

/** How long ssh may take to authenticate, which can involve a person. It is also sshd's default LoginGraceTime. */
const AUTHENTICATION_MS = 120_000;
/** How long a host has to confirm that it has killed a script. */
const CONFIRM_MS = 5000;
/** How long the rest of a result may keep shellform waiting without a byte. */
const STALL_MS = 60_000;
/** The time to send a job is reckoned for a link of 128 kbit/s. */
const SLOWEST_BYTES_PER_MS = 16;
const TICK_MS = 250;

export interface SessionOptions {
  readonly host: string;
  readonly args: readonly string[];
  /** The socket of the shared connection, which appears once ssh has authenticated. */
  readonly socket: string | undefined;
  /** How long the host's shell has to answer, and then to start the script. */
  readonly answerMs: number;
}

/** One SSH session, which runs one script: `open`, then `run`. remote.sh is its other half. */
export class SshSession {
  readonly #job: Job;
  readonly #context: Context;
  readonly #options: SessionOptions;
  /** The marks that have come on standard error, each with its further words. */
  readonly #marks = new Map<string, readonly string[]>();
  readonly #timers: NodeJS.Timeout[] = [];
  /** It may have made the shared connection, whose proxy is then in its process group. */
  readonly #mayOwnProxy: boolean;
  #client!: SshClient;
  #hasExited = false;
  #onChange: () => void = () => undefined;
  #log: Sink | undefined;
  /** What ssh and the login shell printed before the script started. */
  #loginOutput = '';
  #timedOut = false;
  /** How often the host has asked for a part of the assets. */
  #requests = 0;

  /** Logs in and waits for a shell. Throws a LoginError if none answers, or a UserError if interrupted. */
  static async open(job: Job, context: Context, options: SessionOptions): Promise<SshSession> {
    const session = new SshSession(job, context, options);
    await session.#startClient();
    try {
      await session.#greet();
      return session;
    } catch (error) {
      session.hangUp();
      session.#client.close();
      throw error;
    }
  }

  private constructor(job: Job, context: Context, options: SessionOptions) {
    this.#job = job;
    this.#context = context;
    this.#options = options;
    this.#mayOwnProxy = options.socket !== undefined && !existsSync(options.socket);
  }

  /** True while its ssh runs, which may be after `run` has returned. */
  get isOpen(): boolean {
    return !this.#hasExited;
  }

  hangUp(): void {
    this.#client.hangUp();
  }

  /** With `meanwhile`, the script only waits for that to end. It gets the rest of the mark `started`. */
  async run(invocation: Invocation, log: Sink, meanwhile?: (detail: string) => Promise<Ending>): Promise<Ending> {
    const { folder, kill } = this.#context;
    const killScript = (): void => this.#killScript();
    this.#log = log;
    try {
      // Sent before the ledger names this session, since a later run waits for that mark.
      this.#client.send(exitTrap(this.#job.token));
      beforeStart(() => {
        folder.addSupervisor(this.#client.pid);
        folder.assign(this.#client.pid, this.#job);
      });
      if (kill.aborted) return INTERRUPTED;
      kill.addEventListener('abort', killScript);
      const upload = planUpload(invocation.assets);
      const program = programFor(this.#job.token, invocation, upload?.commands);
      const startMs = this.#options.answerMs + program.length / SLOWEST_BYTES_PER_MS;
      this.#client.send(program);
      if (upload) await this.#upload(upload, invocation, startMs);
      if (!(await this.#waitFor(() => this.#hasAny('started', 'refused', 'ended'), startMs))) {
        this.hangUp();
        return { kind: 'lost', detail: `${this.#options.host} did not start it within ${formatDuration(startMs)}` };
      }
      const detail = this.#marks.get('started')?.join(' ');
      if (meanwhile && detail) return await meanwhile(detail).finally(() => this.#endWaitingScript());
      await this.#waitFor(() => this.#hasAny('refused', 'killed') || (this.#hasAny('ended') && !this.#timedOut));
      await this.#receiveResult();
      return this.#ending();
    } finally {
      kill.removeEventListener('abort', killScript);
      for (const timer of this.#timers) clearTimeout(timer);
      this.#log = undefined;
      if (!this.#mayOwnProxy) this.hangUp();
      this.#client.close();
    }
  }

  async #startClient(): Promise<void> {
    const { token } = this.#job;
    this.#client = await SshClient.start({
      token,
      args: this.#options.args,
      resultPath: resultPath(this.#context.folder.path, token, 'remote'),
      cwd: this.#context.cwd,
      environment: this.#context.environment,
      onBytes: (bytes) => this.#onBytes(bytes),
      onMark: (words) => this.#onMark(words),
    });
    this.#client.exited.then(() => {
      this.#hasExited = true;
      this.#onChange();
    });
  }

  async #greet(): Promise<void> {
    const { host, socket, answerMs } = this.#options;
    const isOver = (): boolean => this.#hasAny('ready') || this.#isInterrupted;
    this.#client.send(greeting(this.#job.token));
    const authenticated = await this.#waitFor(() => isOver() || !socket || existsSync(socket), AUTHENTICATION_MS);
    if (!authenticated) throw silentLogin(host, this.#loginOutput, AUTHENTICATION_MS);
    if (!(await this.#waitFor(isOver, answerMs))) throw silentLogin(host, this.#loginOutput, answerMs);
    if (this.#isInterrupted) throw new UserError(INTERRUPTED.problem);
    if (!this.#hasAny('ready')) throw failedLogin(host, this.#loginOutput);
  }

  /** Throws a UserError unless all has arrived. The host starts no script before the word `go`. */
  async #upload({ parts }: Upload, { assets }: Invocation, startMs: number): Promise<void> {
    const { host } = this.#options;
    const until = async (isDone: () => boolean, limitMs: number): Promise<void> => {
      const inTime = await this.#waitFor(() => isDone() || this.#isInterrupted || this.#hasAny('refused'), limitMs);
      if (this.#isInterrupted) throw new UserError(INTERRUPTED.problem);
      if (this.#hasAny('refused')) throw new UserError(assetsNotWritten(host, this.#loginOutput));
      if (inTime && !this.#hasExited) return;
      throw new UserError({ message: `the connection to ${host} was lost while its assets were sent` });
    };
    // A few megabytes of the part before may still be on their way.
    const request = (index: number): Promise<void> => until(() => this.#requests > index, startMs + 5 * STALL_MS);
    for (const [index, part] of parts.entries()) {
      await request(index);
      for await (const piece of readPart(part)) {
        let isSent = false;
        this.#client.send(piece, () => {
          isSent = true;
          this.#onChange();
        });
        await until(() => isSent, STALL_MS + piece.length / SLOWEST_BYTES_PER_MS);
      }
    }
    await request(parts.length);
    for (const asset of assets.values()) asset.verify();
    this.#client.send('go\n');
  }

  #onBytes(bytes: Buffer): void {
    if (!this.#hasAny('started')) this.#loginOutput = (this.#loginOutput + bytes).slice(-4000);
    else if (!this.#hasAny('ended')) this.#log?.(bytes);
  }

  #onMark([word = '', ...details]: string[]): void {
    this.#marks.set(word, details);
    if (word === 'send') this.#requests++;
    if (word === 'started' && this.#log) {
      if (this.#context.kill.aborted) this.#killScript();
      const timeout = startTimeout(this.#job, () => this.#timeOut());
      if (timeout) this.#timers.push(timeout);
    }
    this.#onChange();
  }

  #timeOut(): void {
    if (this.#hasAny('ended')) return;
    this.#timedOut = true;
    this.#context.folder.timedOut(this.#job);
    this.#client.send('TERM\n');
    // Even if the script ends in between, something that it started may have ignored the signal.
    this.#timers.push(setTimeout(() => this.#killScript(), GRACE_MS));
  }

  #killScript(): void {
    // Before the start, the shell could read an order as part of its program.
    if (this.#hasAny('started')) this.#client.send('KILL\n');
    this.#timers.push(setTimeout(() => this.hangUp(), CONFIRM_MS));
  }

  async #endWaitingScript(): Promise<void> {
    if (!this.#hasAny('ended')) this.#killScript();
    await this.#waitFor(() => this.#hasAny('killed', 'ended'), CONFIRM_MS);
  }

  /** ssh normally exits by itself. It does not while something that the login started holds the session open. */
  async #receiveResult(): Promise<void> {
    this.#client.endInput();
    const expectsResult = !this.#hasAny('refused') && this.#marks.get('ended')?.[0] !== 'unknown';
    for (let known = -1, silentMs = 0; silentMs < STALL_MS; silentMs += TICK_MS) {
      if (await this.#waitFor(() => this.#hasExited, TICK_MS)) return;
      const { bytes, isComplete } = this.#client.received();
      if (isComplete || !expectsResult) return;
      if (bytes > known) [known, silentMs] = [bytes, 0];
    }
  }

  #ending(): Ending {
    const [refusal] = this.#marks.get('refused') ?? [];
    const [status, remarked] = this.#marks.get('ended') ?? [];
    if (refusal) return { kind: 'not-started', problem: refusalOf(this.#job, refusal) };
    if (this.#hasAny('killed')) return { kind: this.#timedOut ? 'timeout' : 'killed' };
    const lost: Ending = { kind: 'lost', detail: `the connection to ${this.#options.host} was lost` };
    if (status === undefined) return lost;
    if (!this.#hasAny('started')) return { kind: 'not-started', problem: { message: this.#loginOutput } };
    if (this.#timedOut) return { kind: 'timeout' };
    if (status === 'unknown') return RESULT_REMOVED;
    return this.#client.received().isComplete ? endingOf(Number(status), remarked !== undefined) : lost;
  }

  get #isInterrupted(): boolean {
    return this.#context.signal.aborted || this.#context.kill.aborted;
  }

  #hasAny(...marks: string[]): boolean {
    return marks.some((mark) => this.#marks.has(mark));
  }

  /**
   * Waits until the condition holds or ssh has exited. False if the limit passed first. It counts ticks and not
   * the clock, so that time in which shellform itself was busy or suspended is not held against the host.
   */
  async #waitFor(condition: () => boolean, limitMs = Infinity): Promise<boolean> {
    let ticker: NodeJS.Timeout | undefined;
    let waitedMs = 0;
    const inTime = await new Promise<boolean>((resolve) => {
      this.#onChange = () => {
        if (this.#hasExited || condition()) resolve(true);
        else if (waitedMs >= limitMs) resolve(false);
      };
      ticker = setInterval(() => {
        waitedMs += TICK_MS;
        this.#onChange();
      }, TICK_MS);
      this.#onChange();
    });
    clearInterval(ticker);
    return inTime;
  }
}
