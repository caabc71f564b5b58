import { join } from 'node:path';
import { type Adoption, adoptAll } from '../../engine/adopt.ts';
import { declarationOf } from '../../model/address.ts';
import { type Diagnostic, diagnosticsOf } from '../../model/diagnostic.ts';
import type { State } from '../../model/record.ts';
import { own } from '../../model/util/dict.ts';
import { isJsonObject } from '../../model/util/json.ts';
import { fromJson, UNKNOWN, type Value } from '../../model/value.ts';
import type { Variables } from '../../platform/machine.ts';
import { RUN_SOURCE, TIME_OF_ADOPTION } from '../cel/current-run.ts';
import type { Generated } from '../modules/generate.ts';
import { TERRAFORM_SOURCE } from '../modules/live.ts';
import { SPEC_FILE } from '../output-names.ts';
import type { Inventory } from './inventory.ts';

export interface Evaluated {
  /** Records for the objects that Terraform has. Undefined if the spec does not load. */
  readonly state?: State;
  /** The resource instances of the spec that Terraform does not have. */
  readonly absent: readonly string[];
  /** What a plan of the spec would fail on. */
  readonly problems: readonly Diagnostic[];
}

/** Evaluates the written spec as a plan would, but runs no script: Terraform's state stands in for their results. */
export async function evaluateSpec(
  output: Generated,
  inventory: Inventory,
  environment: Variables,
): Promise<Evaluated> {
  const vars = new Map<string, Value>([
    ...[...output.withheld].map(([name, { value }]) => [name, fromJson(value)] as const),
    ...[...output.missing.keys()].map((name) => [name, UNKNOWN] as const),
  ]);
  const absent: string[] = [];
  const existing: Adoption['existing'] = (address, kind) => {
    if (address.endsWith(`data.${RUN_SOURCE}`)) return { outputs: { time: TIME_OF_ADOPTION, id: '' } };
    if (address === `data.${TERRAFORM_SOURCE}`)
      return output.root.context.state && { outputs: Object.fromEntries(output.liveOutputs) };
    const object = inventory.objects.get(address);
    if (!object && kind === 'resource') absent.push(address);
    if (!object) return undefined;
    const outputs = own(object.attributes, inventory.blocks.get(declarationOf(address))?.outputs ?? '');
    const { id } = object.attributes;
    return {
      outputs: isJsonObject(outputs) ? outputs : {},
      id: typeof id === 'string' ? id : undefined,
      tainted: object.tainted,
    };
  };
  try {
    const specFile = join(output.root.context.outDir, SPEC_FILE);
    return { ...(await adoptAll({ specFile, vars, environment, existing })), absent };
  } catch (error) {
    return { problems: diagnosticsOf(error), absent };
  }
}
