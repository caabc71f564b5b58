import { setMaxListeners } from 'node:events';
import { type Diagnostic, diagnosticsOf, errorCode } from '../model/diagnostic.ts';
import type { Dict } from '../model/util/dict.ts';
import { Throttle } from './capacity.ts';
import { invocationOf } from './invocation.ts';
import { Log } from './log.ts';
import { channelsOf, type ResultFiles, readResult, removeResult } from './result/files.ts';
import { flawed, NOTHING_WRITTEN, parseResult, type RawResult } from './result/parse.ts';
import { RunFolder } from './run-folder.ts';
import type { Ending, Job, Outcome, ScriptRunner } from './runner.ts';
import { runSecretCommand } from './secret-command.ts';
import { LocalTransport } from './transports/local/transport.ts';
import { SshTransport } from './transports/ssh/transport.ts';
import { beforeStart, type Context, INTERRUPTED, type Transport } from './transports/transport.ts';
import { inheritedEnvironment } from './variables.ts';

export interface DispatcherOptions extends Omit<Context, 'folder' | 'environment'> {
  readonly stateFolder: string;
  readonly environment: Dict<string | undefined>;
  /** The pid of each script that another run still has running, by its address. */
  readonly busy: ReadonlyMap<string, number>;
}

interface Transports {
  readonly folder: RunFolder;
  readonly local: LocalTransport;
  readonly ssh: Transport;
}

const SLOWING_DOWN = 'The system is short of processes or open files, so fewer scripts run at once.';

/** Gives each job to its transport, and reads what it wrote. */
export class Dispatcher implements ScriptRunner {
  readonly #options: DispatcherOptions;
  readonly #environment: Dict<string>;
  /** The tokens of the jobs whose outcome is not on record yet. */
  readonly #unreleased = new Set<string>();
  readonly #throttle = new Throttle((isFirst) => {
    if (isFirst) this.#options.emit({ type: 'note', message: SLOWING_DOWN });
    this.#transports?.local.closeIdle();
  });
  /** Opened by the first job. */
  #transports: Transports | undefined;

  constructor(options: DispatcherOptions) {
    this.#options = options;
    this.#environment = inheritedEnvironment(options.environment);
    // Every running script listens for these.
    setMaxListeners(0, options.signal, options.kill);
  }

  async run(job: Job): Promise<Outcome> {
    const log = new Log(job);
    const ending = withFullMessage(job, await this.#execute(job, log));
    const folder = this.#transports?.folder.path;
    if (folder === undefined) return { ...NOTHING_WRITTEN, ending, release: () => undefined };

    const files = { folder, token: job.token, channels: channelsOf(job) };
    const written = readWritten(job, ending, files, log);
    log.finish(written);
    if (written.strayLine && (job.action === 'create' || job.action === 'update')) {
      this.#options.emit({ type: 'warning', diagnostic: strayLineWarning(job, written.strayLine) });
    }
    this.#unreleased.add(job.token);
    const release = (): void => {
      if (written.unreadable) return;
      this.#unreleased.delete(job.token);
      removeResult(files);
    };
    return { ending, release, ...written };
  }

  captureSecret(command: string, directory: string): Promise<string> {
    return runSecretCommand(command, directory, this.#environment, this.#options.kill);
  }

  async close(): Promise<void> {
    const transports = this.#transports;
    this.#transports = undefined;
    await Promise.all([transports?.local.close(), transports?.ssh.close()]);
    transports?.folder.close(this.#unreleased.size > 0);
  }

  async #execute(job: Job, log: Log): Promise<Ending> {
    const { kill, signal, busy } = this.#options;
    if (kill.aborted) return INTERRUPTED;
    const pid = busy.get(job.address);
    if (pid) return { kind: 'not-started', problem: stillRunning(pid) };
    try {
      const invocation = invocationOf(job);
      return await this.#throttle.run(() => {
        if (this.#throttle.isLimiting && signal.aborted) return INTERRUPTED;
        this.#transports ??= this.#openTransports();
        return (job.connection ? this.#transports.ssh : this.#transports.local).run(job, invocation, log);
      });
    } catch (error) {
      return { kind: 'not-started', problem: diagnosticsOf(error)[0] as Diagnostic };
    }
  }

  #openTransports(): Transports {
    const folder = beforeStart(() => new RunFolder(this.#options.stateFolder));
    const context = { ...this.#options, folder, environment: this.#environment };
    return { folder, local: new LocalTransport(context), ssh: new SshTransport(context) };
  }
}

function readWritten(job: Job, ending: Ending, files: ResultFiles, log: Log): Omit<Outcome, 'ending' | 'release'> {
  let stored: RawResult;
  try {
    stored = readResult(files);
  } catch (error) {
    return { ...flawed('', `cannot be read (${errorCode(error)})`), unreadable: true };
  }
  // From another host, captured output comes only with the result.
  if (job.connection && !job.concealResult) log.sink()(stored.stdout);
  // `read` has answers other than 0.
  const failed = job.action !== 'read' && !(ending.kind === 'exit' && ending.code === 0);
  return parseResult(stored, job.capture, failed);
}

/** Transports give only the reason why a script did not start. */
function withFullMessage({ action, address, dryRun, terminal }: Job, ending: Ending): Ending {
  if (ending.kind !== 'not-started' || dryRun || terminal) return ending;
  const reason = ending.problem.message.trim().replace(/\.$/, '');
  const message = `The ${action} script of ${address} could not start: ${reason}.`;
  return { ...ending, problem: { ...ending.problem, message } };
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
