import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { type Diagnostic, diagnosticsOf, errorCode } from '../model/diagnostic.ts';
import type { Dict } from '../model/dict.ts';
import { invocationOf } from './invocation.ts';
import { Log } from './log.ts';
import { flawed, NOTHING_WRITTEN, parseResult, type RawResult } from './result.ts';
import { channelsOf, readResult, removeResult } from './result-files.ts';
import { RunFolder } from './run-folder.ts';
import type { Ending, Job, Outcome, ScriptRunner } from './runner.ts';
import { runSecretCommand } from './secret-command.ts';
import { LocalTransport } from './transports/local.ts';
import { SshTransport } from './transports/ssh/transport.ts';
import { beforeStart, type Controls, Exhausted, INTERRUPTED, type Transport } from './transports/transport.ts';
import { inheritedEnvironment } from './variables.ts';

interface Site {
  readonly folder: RunFolder;
  readonly local: LocalTransport;
  readonly ssh: Transport;
}

const SLOWING_DOWN = 'The system is short of processes or open files, so fewer scripts run at once.';

/** Gives each job to its transport, and reads what it wrote. */
export class Dispatcher implements ScriptRunner {
  readonly #stateFolder: string;
  readonly #environment: Dict<string>;
  readonly #controls: Controls;
  /** The pid of each script that another run still has running, by its address. */
  readonly #busy: ReadonlyMap<string, number>;
  /** Unlimited until the system runs short. */
  readonly #limit = pLimit(Number.POSITIVE_INFINITY);
  readonly #unreleased = new Set<string>();
  #site: Site | undefined;

  constructor(
    stateFolder: string,
    environment: Dict<string | undefined>,
    controls: Controls,
    busy: ReadonlyMap<string, number>,
  ) {
    this.#busy = busy;
    this.#stateFolder = stateFolder;
    this.#environment = inheritedEnvironment(environment);
    this.#controls = controls;
    // Every running script listens for these.
    setMaxListeners(0, controls.signal, controls.kill);
  }

  async run(job: Job): Promise<Outcome> {
    const log = new Log(job);
    const ending = inFull(job, await this.#start(job, log));
    const folder = this.#site?.folder.path;
    if (folder === undefined) return { ...NOTHING_WRITTEN, ending, release: () => undefined };

    const files = { folder, token: job.token, channels: channelsOf(job) };
    this.#unreleased.add(job.token);
    let stored: RawResult;
    try {
      stored = readResult(files);
    } catch (error) {
      const written = flawed('', `cannot be read (${errorCode(error)})`);
      log.finish(written);
      return { ...written, ending, unreadable: true, release: () => undefined };
    }
    // From another host, captured output comes only with the result.
    if (job.connection && !job.concealResult) log.sink()(stored.stdout);
    // `read` has answers other than 0.
    const failed = job.action !== 'read' && !(ending.kind === 'exit' && ending.code === 0);
    const written = parseResult(stored, job.capture, failed);
    log.finish(written);
    if (written.strayLine && (job.action === 'create' || job.action === 'update')) {
      this.#controls.emit({ type: 'warning', diagnostic: strayLineWarning(job, written.strayLine) });
    }
    const release = (): void => {
      this.#unreleased.delete(job.token);
      removeResult(files);
    };
    return { ending, release, ...written };
  }

  captureSecret(command: string, directory: string): Promise<string> {
    return runSecretCommand(command, directory, this.#environment, this.#controls.kill);
  }

  async close(): Promise<void> {
    const site = this.#site;
    this.#site = undefined;
    await Promise.all([site?.local.close(), site?.ssh.close()]);
    site?.folder.close(this.#unreleased.size > 0);
  }

  async #start(job: Job, log: Log): Promise<Ending> {
    if (this.#controls.kill.aborted) return INTERRUPTED;
    const pid = this.#busy.get(job.address);
    if (pid) return { kind: 'not-started', problem: stillRunning(pid) };
    try {
      const invocation = invocationOf(job);
      return await this.#whenPossible(() => {
        this.#site ??= this.#openSite();
        return (job.connection ? this.#site.ssh : this.#site.local).run(job, invocation, log);
      });
    } catch (error) {
      const [problem] = diagnosticsOf(error);
      return { kind: 'not-started', problem: problem as Diagnostic };
    }
  }

  /** If the system has no descriptor or process to spare, tries again with fewer scripts at once. */
  async #whenPossible(start: () => Promise<Ending>): Promise<Ending> {
    const limit = this.#limit;
    for (;;) {
      const { concurrency } = limit;
      const mayWait = Number.isFinite(concurrency);
      try {
        return await limit(() => (mayWait && this.#controls.signal.aborted ? INTERRUPTED : start()));
      } catch (error) {
        if (!(error instanceof Exhausted) || concurrency === 1) throw error;
        if (!Number.isFinite(limit.concurrency)) this.#controls.emit({ type: 'note', message: SLOWING_DOWN });
        limit.concurrency = Math.max(1, Math.floor(Math.min(limit.activeCount, concurrency) / 2));
        this.#site?.local.closeIdle();
      }
    }
  }

  #openSite(): Site {
    const folder = beforeStart(() => new RunFolder(this.#stateFolder));
    const context = { ...this.#controls, folder, environment: this.#environment };
    return { folder, local: new LocalTransport(context), ssh: new SshTransport(context) };
  }
}

/** Transports give only the reason why a script did not start. */
function inFull({ action, address, dryRun }: Job, ending: Ending): Ending {
  if (ending.kind !== 'not-started' || dryRun) return ending;
  const reason = ending.problem.message.trim().replace(/\.$/, '');
  return {
    ...ending,
    problem: { ...ending.problem, message: `The ${action} script of ${address} could not start: ${reason}.` },
  };
}

function stillRunning(pid: number): Diagnostic {
  return {
    message: `a run that lost the lock still has a script of it running (pid ${pid})`,
    hint: 'Run again without --target, which waits for that script.',
  };
}

/** The line is not quoted, because it may hold a secret. */
function strayLineWarning({ action, address }: Job, line: number): Diagnostic {
  return {
    message: `The result of the ${action} script of ${address} has no outputs, because line ${line} is neither KEY=value nor part of a closed KEY<<END block.`,
    hint: 'Later scripts will not get its SHELLFORM_OUT_ variables. Write only assignments to descriptor 3, or set "capture: text" if the result is meant as text.',
    address,
  };
}
