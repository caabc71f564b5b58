// The data sources that read another project's outputs.
import { judgeExit } from '../../decide/conclude.ts';
import type { MarkedResult } from '../../decide/facts.ts';
import type { Desired } from '../../model/desired.ts';
import { mapDiagnostics, UserError } from '../../model/diagnostic.ts';
import type { RecordedOutput } from '../../model/record.ts';
import { type Dict, mapDict } from '../../model/util/dict.ts';
import { isJsonObject, stringifyJson } from '../../model/util/json.ts';
import { resolvePath } from '../../platform/machine.ts';
import type { ShellformSource, TerraformSource } from '../../spec/fields/other-outputs.ts';
import type { Run } from '../run.ts';
import { specCall } from './calls.ts';
import { type ScriptExecutor, scriptError } from './executor.ts';
import TERRAFORM_SCRIPT from './terraform-outputs.sh?raw';

export async function readShellformOutputs(
  run: Run,
  desired: Desired,
  source: ShellformSource,
  executor: ScriptExecutor,
): Promise<MarkedResult> {
  const { address, location } = desired;
  // No script runs, but the passphrase is one of the block's secrets.
  const { passphrase } = (await executor.prepare(specCall('read', '', desired))).job.secrets;
  try {
    return asResult(await run.readOtherOutputs(source, passphrase));
  } catch (error) {
    throw mapDiagnostics(error, (problem) => ({
      address,
      location,
      ...problem,
      message: `Cannot read ${address}. ${problem.message}`,
    }));
  }
}

/** It runs as a script does, and so has a script's secrets, timeout, retries and log. */
export async function readTerraformOutputs(
  { machine, configuration }: Run,
  desired: Desired,
  { dir, workspace = '', command = '' }: TerraformSource,
  executor: ScriptExecutor,
): Promise<MarkedResult> {
  const call = specCall('read', TERRAFORM_SCRIPT, desired);
  const environment = {
    ...call.inputs.environment,
    shellform_program: command.includes('/') ? resolvePath(machine, configuration.root, command) : command,
    shellform_workspace: workspace,
  };
  // `sensitive` is about the outputs, not about the form in which Terraform lists them.
  const settings = { ...call.settings, sensitive: undefined, interpreter: ['sh'], working_directory: dir };
  const attempt = await executor.query(
    { ...call, inputs: { ...call.inputs, environment }, settings },
    (code, { flaw }) => judgeExit('read', code, flaw),
  );
  if (attempt.failure !== undefined) {
    const hint = `Run "init" and "apply" in ${dir} first. To choose between terraform and tofu, set "command".`;
    throw scriptError(attempt, hint);
  }
  const { outputs: listed = {}, marks = [] } = attempt.result ?? {};
  const outputs = mapDict(listed, (output, name): RecordedOutput => {
    if (!isJsonObject(output) || output.value === undefined) throw notOutputs(desired);
    return {
      value: output.value,
      sensitive: output.sensitive === true || marks.includes(`outputs.${name}`) || undefined,
    };
  });
  if (Object.keys(listed).length === 0 && attempt.result?.text !== '{}') throw notOutputs(desired);
  return asResult(outputs);
}

function notOutputs({ address, location }: Desired): UserError {
  return new UserError({
    message: `Cannot read ${address}. What "output -json" printed is not a list of outputs.`,
    hint: 'If "command" is a wrapper, have it print its own messages to standard error.',
    address,
    location,
  });
}

function asResult(recorded: Dict<RecordedOutput>): MarkedResult {
  const outputs = mapDict(recorded, ({ value }) => value);
  const marks = Object.entries(recorded).flatMap(([name, { sensitive }]) => (sensitive ? `outputs.${name}` : []));
  return { text: stringifyJson(outputs), outputs, marks: marks.length > 0 ? [...marks, 'text'] : [] };
}
