import { setMaxListeners } from 'node:events';
import { type Diagnostic, diagnosticsOf } from '../model/diagnostic.ts';
import type { Dict } from '../model/dict.ts';
import { invocationOf } from './invocation.ts';
import { Log } from './log.ts';
import { NOTHING_WRITTEN } from './result.ts';
import { channelsOf, readResult, removeResult } from './result-files.ts';
import { RunFolder } from './run-folder.ts';
import type { Ending, Job, Outcome, ScriptRunner } from './runner.ts';
import { runSecretCommand } from './secret-command.ts';
import { LocalTransport } from './transports/local.ts';
import { SshTransport } from './transports/ssh/transport.ts';
import { beforeStart, type Controls, INTERRUPTED, type Transport } from './transports/transport.ts';
import { inheritedEnvironment } from './variables.ts';

interface Site {
  readonly folder: RunFolder;
  readonly local: Transport;
  readonly ssh: Transport;
}

/** Gives each job to its transport, and reads what it wrote. */
export class Dispatcher implements ScriptRunner {
  readonly #stateFolder: string;
  readonly #environment: Dict<string>;
  readonly #controls: Controls;
  readonly #unreleased = new Set<string>();
  #site: Site | undefined;

  constructor(stateFolder: string, environment: Dict<string | undefined>, controls: Controls) {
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

    const channels = channelsOf(job);
    // From another host, captured output comes only with the result.
    const onStdout = job.connection && !job.concealResult ? log.sink() : undefined;
    const written = readResult(folder, job.token, channels, job.capture, onStdout);
    log.finish(written);
    if (written.result) this.#unreleased.add(job.token);
    const release = (): void => {
      this.#unreleased.delete(job.token);
      removeResult(folder, job.token, channels);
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
    try {
      const invocation = invocationOf(job);
      this.#site ??= this.#openSite();
      return await (job.connection ? this.#site.ssh : this.#site.local).run(job, invocation, log);
    } catch (error) {
      const [problem] = diagnosticsOf(error);
      return { kind: 'not-started', problem: problem as Diagnostic };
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
