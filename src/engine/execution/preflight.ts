import { isAbsolute, relative } from 'node:path';
import { needsHostKeyCheck } from '../../decide/connections.ts';
import { recipeFor } from '../../decide/scripts.ts';
import type { Desired, DesiredInputs } from '../../model/desired.ts';
import { mapDiagnostics, UserError } from '../../model/diagnostic.ts';
import type { Connection, InstanceRecord } from '../../model/record.ts';
import { type Dict, filterDict, mapDict } from '../../model/util/dict.ts';
import { remember } from '../../model/util/maps.ts';
import { shellQuote } from '../../model/util/text.ts';
import { UNKNOWN } from '../../model/value.ts';
import { invocationOf, programOf } from '../../script/invocation.ts';
import type { Job } from '../../script/runner.ts';
import { checkConnection } from '../../script/transports/ssh/arguments.ts';
import type { Run } from '../run.ts';
import { type ScriptCall, specCall } from './calls.ts';
import type { ScriptExecutor } from './executor.ts';
import { type ConcurrencyLimiter, Stopped } from './limiter.ts';

/** The settings that say where a script runs, and with what. */
const PLACE = ['connection', 'working_directory', 'interpreter'];
const PROBE_MS = 5000;

/**
 * Refuses a replacement whose create could not start, while the old object still exists. Each check
 * throws a UserError, and none runs the script. docs/planning.md has a table of them.
 */
export class Preflight {
  readonly #run: Run;
  readonly #limiter: ConcurrencyLimiter;
  readonly #executor: ScriptExecutor;
  /** The folders and interpreters that the plan has found, so that a large for_each is tried only once. */
  readonly #found = new Set<string>();
  /** For each change of connection, whether it leads to another machine. */
  readonly #leadsElsewhere = new Map<string, Promise<boolean>>();

  constructor(run: Run, limiter: ConcurrencyLimiter, executor: ScriptExecutor) {
    this.#run = run;
    this.#limiter = limiter;
    this.#executor = executor;
  }

  /** It needs no secret and no connection. A dependency that has yet to change may bring what is missing now. */
  inPlan(desired: Desired, hasPendingDependency: boolean): Promise<void> {
    return check(desired, { secrets: undefined, connection: withoutKey(desired) }, async (call) => {
      const job = await this.#jobFor(call);
      invocationOf(job);
      if (typeof desired.host === 'string') return checkConnection(job.connection ?? { host: desired.host });
      if (hasPendingDependency || !isPlaceKnown(desired)) return;
      const place = JSON.stringify([job.workingDirectory, programOf(job), job.environment.PATH]);
      await this.#limiter.run(undefined, async () => {
        if (!this.#found.has(place)) await this.#executor.dryRun(job);
        this.#found.add(place);
      });
    });
  }

  /**
   * For an instance that may be deleted before its dependencies are made anew. They may yet bring its
   * folder, a new host, a secret that is not in the environment, or an interpreter inside the project.
   */
  async beforeDeleteAhead(desired: Desired, record: InstanceRecord): Promise<void> {
    this.#run.state.assertRoomFor(desired.address);
    const secrets = filterDict(desired.settings.secrets ?? {}, (reference) => 'env' in reference);
    const { scripts, settings } = recipeFor(record, desired);
    const deletesThere = scripts.delete !== undefined && desired.host === settings.connection?.host;
    const needsKey = deletesThere || 'env' in (desired.settings.connection?.private_key ?? {});
    const connection = needsKey ? desired.settings.connection : withoutKey(desired);
    return check(desired, { secrets, connection, working_directory: undefined }, async (call) => {
      const job = await this.#jobFor(call);
      const mayCome = 'PATH' in job.environment || isInProject(programOf(job), this.#run.configuration.root);
      if (!isPlaceKnown(desired) || mayCome || (job.connection && !deletesThere)) return;
      await this.#limiter.run(undefined, () => this.#executor.dryRun(job));
    });
  }

  /** Its dependencies are done, so all that its create needs must be there. */
  async beforeDelete(desired: Desired): Promise<void> {
    this.#run.state.assertRoomFor(desired.address);
    return check(desired, {}, (call) =>
      this.#limiter.run(call.settings.mutex, async () => this.#executor.dryRun(await this.#jobFor(call))),
    );
  }

  /**
   * For an object that is to stay. Recording a route to another machine would abandon it, and point its `delete` at
   * whatever is there. It refuses only on proof: both routes answer, with different host keys.
   */
  async beforeNewRoute(desired: Desired, record: InstanceRecord): Promise<void> {
    const { address, location } = desired;
    const recordedConnection = record.settings.connection;
    const connection = recordedConnection && recipeFor(record, desired).settings.connection;
    if (!needsHostKeyCheck(connection, recordedConnection)) return;
    const settings = { connection, interpreter: ['sh'], timeout_ms: { read: PROBE_MS } };
    const call = { ...specCall('read', ':', desired), inputs: {}, settings, recordedConnection };
    const change = JSON.stringify([recordedConnection, connection]);
    if (!(await remember(this.#leadsElsewhere, change, () => this.#runsOnRecordedRoute(call)))) return;
    throw new UserError({
      message: `The connection of ${address} now leads to another machine than the one that has its object.`,
      hint: `Check the port, jump host and address. To move it there, pass --replace ${shellQuote(address)}.`,
      address,
      location,
    });
  }

  async #runsOnRecordedRoute(call: ScriptCall): Promise<boolean> {
    try {
      const ending = await this.#limiter.run(undefined, async () => this.#executor.dryRun(await this.#jobFor(call)));
      return ending.kind === 'exit' && ending.machine === 'recorded';
    } catch (error) {
      if (error instanceof UserError && !(error instanceof Stopped)) return false;
      throw error;
    }
  }

  /** A dry run copies no asset, so their digests are checked here. */
  async #jobFor(call: ScriptCall): Promise<Job> {
    const { job } = await this.#executor.prepare(call);
    for (const asset of Object.values(job.assets ?? {})) asset?.source?.verify();
    return job;
  }
}

/** Gives `tryToStart` the create with these settings changed and its unknown inputs left out, and words its error. */
async function check(
  desired: Desired,
  changed: ScriptCall['settings'],
  tryToStart: (call: ScriptCall) => Promise<unknown>,
): Promise<void> {
  const { address, location, inputs, settings, scripts } = desired;
  if (scripts.create === undefined) return;
  try {
    await tryToStart({
      ...specCall('create', scripts.create, desired),
      inputs: { environment: known(inputs.environment), files: known(inputs.files), assets: known(inputs.assets) },
      settings: { ...settings, ...changed },
    });
  } catch (error) {
    throw mapDiagnostics(error, ({ code, message, hint }) => {
      const reason = message.trim().replace(/^The /, 'the ').replace(/\.$/, '');
      const refusal = `${address} is not replaced, since its create could not start: ${reason}.`;
      return { code, message: refusal, hint, address, location };
    });
  }
}

function withoutKey({ settings: { connection } }: Desired): Connection | undefined {
  return connection && { ...connection, private_key: undefined };
}

function known(values: DesiredInputs['environment']): Dict<string | null> {
  return values === undefined || values === UNKNOWN ? {} : mapDict(values, (text) => (text === UNKNOWN ? null : text));
}

function isPlaceKnown({ unknownSettings, inputs }: Desired): boolean {
  return inputs.environment !== UNKNOWN && !unknownSettings.some((name) => PLACE.includes(name));
}

function isInProject(program: string, root: string): boolean {
  return isAbsolute(program) ? !relative(root, program).startsWith('..') : program.includes('/');
}
