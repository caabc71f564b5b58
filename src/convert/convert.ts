import { resolve } from 'node:path';
import { UserError } from '../model/diagnostic.ts';
import type { Observer } from '../model/events.ts';
import { didYouMean } from '../model/util/suggest.ts';
import { fromJson, sensitiveTexts } from '../model/value.ts';
import { realPath } from '../platform/files.ts';
import { adopt } from './adopt/adopt.ts';
import { evaluateSpec } from './adopt/evaluate.ts';
import { takeInventory } from './adopt/inventory.ts';
import type { ConversionFindings } from './diagnostics/findings.ts';
import { wordOf } from './hcl/syntax.ts';
import { type Generated, generate } from './modules/generate.ts';
import { Destination, type DestinationOptions } from './output/destination.ts';
import { STATE_FILE } from './output-names.ts';
import { loadTerraformModules } from './terraform/configuration.ts';
import { readGivenValues, type ValueSources } from './terraform/given-values.ts';
import { SensitiveSources } from './terraform/sensitive-sources.ts';
import { backendOf, readLocalState, readTerraformState, type TerraformState, workspaceOf } from './terraform/state.ts';

interface ConvertRequest extends DestinationOptions, ValueSources {
  readonly dir: string;
  readonly out: string;
  readonly tfstate?: string;
  readonly live: boolean;
}

export interface Converted {
  /** Paths in the output folder. */
  readonly files: readonly string[];
  readonly outputFiles: Generated['outputFiles'];
  readonly findings: ConversionFindings;
  /** Terraform's addresses of the objects now on record. Undefined if it had no state. */
  readonly adopted?: readonly string[];
  /** Some record has no baseline yet, so its drift would go unseen. */
  readonly needsRefresh: boolean;
  /** Vars whose value is in no file. */
  readonly unsetVars: readonly string[];
}

/** Writes a spec for a Terraform configuration and, if that has a state, a state. It runs no script. */
export async function convert(request: ConvertRequest): Promise<Converted> {
  const { cwd, environment, observer, live } = request;
  const terraformDir = realPath(resolve(cwd, request.dir));
  const root = await loadTerraformModules(terraformDir, cwd);
  const secrets = new SensitiveSources(root);
  concealWritten(secrets, observer);
  const given = await readGivenValues(root, terraformDir, request);
  const workspace = workspaceOf(terraformDir, cwd, environment.TF_WORKSPACE);
  const backend = backendOf(root);
  let state: TerraformState | undefined;
  if (request.tfstate !== undefined) state = readTerraformState(resolve(cwd, request.tfstate), cwd);
  // Beside a backend, a local file is at best an old copy.
  else if (!backend) state = readLocalState(terraformDir, workspace, cwd);

  const destination = new Destination(resolve(cwd, request.out), request);
  const outDir = destination.dir;
  const output = await generate(root, { cwd, terraformDir, outDir, workspace, given, state, secrets, live });
  for (const { value, isSensitive } of output.withheld.values())
    for (const text of sensitiveTexts(fromJson(value), isSensitive)) observer.conceal(text);
  checkVars(output);
  if (state) await destination.checkState();
  destination.write(output.files);

  const { findings } = output.root.context;
  const inventory = takeInventory(output.root);
  const evaluated = await evaluateSpec(output, inventory, environment);
  for (const problem of evaluated.problems) findings.problem(problem);
  if (!state && backend) {
    findings.problem({
      message: 'The state is in a backend, so nothing is adopted and a plan would create everything again.',
      hint: 'Save it with "terraform state pull", then convert again with --tfstate FILE --force.',
      location: backend.location,
    });
  }
  const adoption = state && adopt(state.objects, inventory, evaluated, findings);
  if (adoption?.state) await destination.writeState(adoption.state);
  const records = [...(adoption?.state?.resources.values() ?? [])];
  if (!environment.SHELLFORM_PASSPHRASE && records.some((record) => record.sensitive_paths)) {
    const hint = 'To encrypt it, set SHELLFORM_PASSPHRASE before converting.';
    findings.warn({ message: 'The new state holds sensitive values, and is not encrypted.', hint });
  }
  if (state && environment.SHELLFORM_STATE) {
    const hint = 'Unset it, or move the new state there with "shellform state push".';
    findings.warn({ message: 'SHELLFORM_STATE names another state than the one just written.', hint });
  }
  return {
    files: [...output.files.keys(), ...(adoption?.state ? [STATE_FILE] : [])],
    outputFiles: output.outputFiles,
    findings,
    adopted: adoption?.adopted.map(({ address }) => address),
    needsRefresh: records.some(({ scripts, baseline }) => scripts.read && !baseline),
    unsetVars: [
      ...output.missing.keys(),
      ...[...output.withheld].filter(([, { isWritten }]) => !isWritten).map(([name]) => name),
    ],
  };
}

/** A message shows the line that it is about, and that line may hold a secret. */
function concealWritten({ literals, variables }: SensitiveSources, observer: Observer): void {
  const defaults = [...variables].map(({ attributes }) => attributes.get('default'));
  for (const expr of [...literals.keys(), ...defaults]) {
    const text = wordOf(expr);
    if (text) observer.conceal(text);
  }
}

function checkVars({ varNames, missing, root }: Generated): void {
  const { given, state } = root.context;
  const known = [...varNames, ...root.module.variables.keys()];
  const [unknown] = [...given].find(([name, { source }]) => source === 'flag' && !known.includes(name)) ?? [];
  if (unknown)
    throw new UserError({ message: `--var: there is no variable "${unknown}".`, hint: didYouMean(unknown, known) });
  // A record holds the inputs of its scripts, so adopting needs every value.
  if (state && missing.size > 0) throw new UserError([...missing.values()]);
}
