import { isAbsolute, relative } from 'node:path';
import type { Desired, DesiredInputs } from '../../model/desired.ts';
import { diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import { type Dict, filterDict, mapDict } from '../../model/dict.ts';
import { UNKNOWN } from '../../model/value.ts';
import { invocationOf, programOf } from '../../script/invocation.ts';
import { sshArguments } from '../../script/transports/ssh/arguments.ts';
import type { Tools } from './data-sources.ts';
import type { Call } from './job.ts';

/** The settings that say where a script runs, and with what. */
const PLACE = ['connection', 'working_directory', 'interpreter'];

/**
 * Refuses a replacement whose create could not start, while the old object still exists. Each check
 * throws a UserError. None of them runs the script.
 */
export class Preflight {
  readonly #tools: Tools;
  /** The folders and interpreters that the plan has found, so that a large for_each costs one try. */
  readonly #found = new Set<string>();

  constructor(tools: Tools) {
    this.#tools = tools;
  }

  /** A plan uses no secret and no connection for this. A pending change may still bring what is missing. */
  inPlan(desired: Desired, hasPendingDependency: boolean): Promise<void> {
    return check(desired, async (call) => {
      const { gate, scripts } = this.#tools;
      const job = scripts.dryRunJob(call);
      invocationOf(job);
      const connection = job.connection ?? (typeof desired.host === 'string' ? { host: desired.host } : undefined);
      if (connection) sshArguments(connection, '');
      if (connection || hasPendingDependency || !isPlaceKnown(desired)) return;
      const place = JSON.stringify([job.workingDirectory, programOf(job), job.environment.PATH]);
      await gate.pass(undefined, async () => {
        if (!this.#found.has(place))
          await scripts.dryRun({ ...call, settings: { ...call.settings, secrets: undefined } });
        this.#found.add(place);
      });
    });
  }

  /**
   * For an instance that may be deleted before its dependencies are made anew. They may yet bring its
   * folder, its host, a secret that is not in the environment, or an interpreter inside the project.
   */
  beforeEarlyDelete(desired: Desired, hostInUse: string | undefined): Promise<void> {
    return check(desired, async (call) => {
      const { gate, scripts, run } = this.#tools;
      const secrets = filterDict(call.settings.secrets ?? {}, (reference) => 'env' in reference);
      const reduced = { ...call, settings: { ...call.settings, working_directory: undefined, secrets } };
      const job = scripts.dryRunJob(reduced);
      const isReachable = desired.host === undefined || desired.host === hostInUse;
      const mayCome = 'PATH' in job.environment || isInProject(programOf(job), run.configuration.root);
      if (!isReachable || !isPlaceKnown(desired) || mayCome) await scripts.secretsOf(reduced);
      else await gate.pass(undefined, () => scripts.dryRun(reduced));
    });
  }

  /** Its dependencies are done, so all that its create needs must be there. */
  beforeDelete(desired: Desired): Promise<void> {
    const { gate, scripts } = this.#tools;
    return check(desired, (call) => gate.pass(call.settings.mutex, () => scripts.dryRun(call)));
  }
}

async function check(desired: Desired, tryToStart: (call: Call) => Promise<void>): Promise<void> {
  const { address, location, inputs, settings, scripts } = desired;
  if (scripts.create === undefined) return;
  try {
    await tryToStart({
      address,
      action: 'create',
      script: scripts.create,
      id: '',
      inputs: { environment: known(inputs.environment), files: known(inputs.files) },
      settings,
      outputs: undefined,
      desired,
      hidden: [],
    });
  } catch (error) {
    const problems = diagnosticsOf(error).map(({ message, hint }) => {
      const reason = message.trim().replace(/^The /, 'the ').replace(/\.$/, '');
      const refusal = `${address} is not replaced, since its create could not start: ${reason}.`;
      return { message: refusal, hint, address, location };
    });
    throw problems.length > 0 ? new UserError(problems) : error;
  }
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
