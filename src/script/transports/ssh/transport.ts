import { isSameRoute } from '../../../decide/connections.ts';
import { UserError } from '../../../model/diagnostic.ts';
import { stringifyJson } from '../../../model/util/json.ts';
import { remember } from '../../../model/util/maps.ts';
import type { Invocation } from '../../invocation.ts';
import type { Log } from '../../log.ts';
import type { Ending, Job, Login, RouteTaken } from '../../runner.ts';
import type { Context, Transport } from '../transport.ts';
import { overruledOptions } from './arguments.ts';
import { LoginError } from './failures.ts';
import { SshHost } from './host.ts';
import { withRecordedHostKey } from './host-key.ts';

/** Runs the job over one connection. */
type RunOn = (connection: Login, options?: { waitsForBoot: boolean }) => Promise<Ending>;

/** Runs scripts through the system's OpenSSH client, and chooses between the spec's connection and the record's. */
export class SshTransport implements Transport {
  readonly #context: Context;
  readonly #hosts = new Map<string, SshHost>();
  readonly #checkedConnections = new Map<string, Promise<Login>>();
  /** Recorded connections that failed where a newer one worked. They are not tried again. */
  readonly #outdated = new Set<string>();
  readonly #notes = new Set<string>();

  constructor(context: Context) {
    this.#context = context;
  }

  async run(job: Job, invocation: Invocation, log: Log): Promise<Ending> {
    const connection = job.connection as Login;
    const runOn: RunOn = (chosen, options) => this.#hostFor(chosen).run(job, invocation, log, options);
    for (const message of overruledOptions(connection)) this.#noteOnce(message);
    if (job.recordedConnection) return this.#onRecordedMachine(job, runOn, connection, job.recordedConnection);
    if (job.newerConnection) return this.#withFallback(runOn, connection, job.newerConnection);
    return runOn(connection);
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#hosts.values(), (host) => host.close()));
  }

  /**
   * Follows the spec's route if the host key shows that it leads to the machine on record, and the recorded route if
   * it shows otherwise. Where neither serves, only a `read` may still follow the spec.
   */
  async #onRecordedMachine(job: Job, runOn: RunOn, newer: Login, recorded: Login): Promise<Ending> {
    const first = await orLoginError(runOn(await this.#checked(newer, recorded)));
    if (!(first instanceof LoginError)) return first;
    if (!isAboutHostKey(first)) throw first;
    const isRead = job.action === 'read' && !job.terminal;
    let doubt = 'ssh knows no host key for the one on record';
    if (first.cause.kind === 'changed-key') {
      const strict = await this.#withKeyOf(recorded, recorded);
      const second = await orLoginError(runOn(strict, { waitsForBoot: !isRead }));
      if (!(second instanceof LoginError)) {
        this.#noteOnce(
          `The spec's connection to ${newer.host} leads to another host key, so the one on record is used.`,
        );
        return ranOn('recorded', second);
      }
      doubt = `its host key differs, and the one on record fails (${second.reason.replace(/\.$/, '')})`;
    }
    if (isRead) return ranOn('unproven', await runOn(newer));
    throw new UserError({
      message: `the spec's connection to ${newer.host} may lead to another machine: ${doubt}`,
      hint:
        'If the machine is the same, first apply the new connection alone, which records it, or add the key of the old ' +
        'route to known_hosts. If the machine is gone, use "shellform state rm".',
    });
  }

  /** Uses the newer connection only if the recorded one fails, and only to the same machine. */
  async #withFallback(runOn: RunOn, recorded: Login, newer: Login): Promise<Ending> {
    const pair = stringifyJson([recorded, newer]);
    if (this.#outdated.has(pair)) return runOn(await this.#checked(newer, recorded));
    const first = await orLoginError(runOn(recorded, { waitsForBoot: false }));
    if (!(first instanceof LoginError)) return first;
    // Another key or user cannot help with a host that is down, and must not take over once it is up.
    if (isSameRoute(newer, recorded) && first.cause.retryForMs && first.cause.kind !== 'denied') return runOn(recorded);
    const second = await orLoginError(runOn(await this.#checked(newer, recorded)));
    if (second instanceof LoginError) {
      // The recorded host may only have been booting.
      const last = await orLoginError(runOn(recorded, { waitsForBoot: isAboutHostKey(second) }));
      if (last instanceof LoginError) throw neitherWorks(last, second);
      return last;
    }
    this.#outdated.add(pair);
    this.#noteOnce(`The connection on record to ${recorded.host} fails, so the spec's newer one is used.`);
    return second;
  }

  /** `newer`, with a check of the host key if it could lead elsewhere than `recorded`. */
  async #checked(newer: Login, recorded: Login): Promise<Login> {
    return isSameRoute(newer, recorded) ? newer : this.#withKeyOf(recorded, newer);
  }

  #withKeyOf(recorded: Login, newer: Login): Promise<Login> {
    const pair = stringifyJson([recorded, newer]);
    return remember(this.#checkedConnections, pair, () => withRecordedHostKey(newer, recorded, this.#context));
  }

  #hostFor(connection: Login): SshHost {
    return remember(this.#hosts, stringifyJson(connection), () => new SshHost(connection, this.#context));
  }

  #noteOnce(message: string): void {
    if (!this.#notes.has(message)) this.#context.emit({ type: 'note', message });
    this.#notes.add(message);
  }
}

function ranOn(machine: RouteTaken, ending: Ending): Ending {
  return ending.kind === 'exit' ? { ...ending, machine } : ending;
}

function orLoginError(running: Promise<Ending>): Promise<Ending | LoginError> {
  return running.catch((error: unknown) => {
    if (error instanceof LoginError) return error;
    throw error;
  });
}

function isAboutHostKey({ cause }: LoginError): boolean {
  return cause.kind === 'changed-key' || cause.kind === 'unknown-key';
}

function neitherWorks(recorded: LoginError, newer: LoginError): UserError {
  const isOtherKey = isAboutHostKey(newer);
  const outcome = isOtherKey ? 'was not used, since it may lead to another machine' : `fails too: ${newer.reason}`;
  return new UserError({
    message: `${recorded.message.replace(/\.$/, '')}. The spec's newer connection ${outcome}`,
    hint: isOtherKey
      ? 'Its host key is not one that ssh knows for the connection on record. If the machine is the same, put the ' +
        'resource back in the spec, apply, and remove it again. If it is gone, use "shellform state rm".'
      : newer.cause.hint,
  });
}
