import { join } from 'node:path';
import { type Adoption, adoptAll } from '../engine/adopt.ts';
import { declarationOf, keyOf } from '../model/address.ts';
import { type Diagnostic, diagnosticsOf } from '../model/diagnostic.ts';
import { own } from '../model/dict.ts';
import { isJsonObject } from '../model/json.ts';
import type { State } from '../model/record.ts';
import { fromJson, type Value } from '../model/value.ts';
import type { Variables } from '../platform/machine.ts';
import { SPEC_FILE } from './context.ts';
import { type Inventory, takeInventory } from './inventory.ts';
import type { Output } from './output.ts';
import { placeOf } from './scripts/script.ts';
import { isShellSyntax } from './scripts/splice.ts';

/** Evaluates the written spec against Terraform's objects. With `pretend`, those that are not there count as made. */
export async function evaluate(
  output: Output,
  inventory: Inventory,
  environment: Variables,
  pretend: boolean,
): Promise<{ state?: State; problems: readonly Diagnostic[] }> {
  const vars = new Map<string, Value>([
    ...[...output.sensitive].map(([name, { value }]) => [name, fromJson(value)] as const),
    ...[...output.missing.keys()].map((name) => [name, '0'] as const),
  ]);
  const existing: Adoption['existing'] = (address) => {
    const object = inventory.objects.get(address);
    if (!object) return pretend ? { outputs: {} } : undefined;
    const outputs = own(object.attributes, inventory.blocks.get(declarationOf(address))?.outputs ?? '');
    const { id } = object.attributes;
    return {
      outputs: isJsonObject(outputs) ? outputs : {},
      id: typeof id === 'string' ? id : undefined,
      tainted: object.tainted,
    };
  };
  try {
    return await adoptAll({ specFile: join(output.root.context.outDir, SPEC_FILE), vars, environment, existing });
  } catch (error) {
    return { problems: diagnosticsOf(error) };
  }
}

export interface Rehearsal {
  /** The places of scripts in which a value holds shell syntax, and so would not mean the same in a variable. */
  readonly holdsSyntax: Set<string>;
  /** The resource instances that the spec has. */
  readonly addresses: readonly string[];
  /** Why the spec cannot be used at all. */
  readonly errors: readonly Diagnostic[];
}

/** Finds out what values the scripts would get. */
export async function rehearse(output: Output, environment: Variables): Promise<Rehearsal> {
  const inventory = takeInventory(output.root);
  const { state, problems } = await evaluate(output, inventory, environment, true);
  const holdsSyntax = new Set<string>();
  for (const [address, { inputs }] of state?.resources ?? []) {
    const textIn = (variable: string): string | null | undefined =>
      variable === 'SHELLFORM_KEY'
        ? keyOf(address)
        : (own(inputs.environment ?? {}, variable) ??
          own(inputs.triggers ?? {}, variable.replace('SHELLFORM_TRIGGER_', '')));
    for (const { variable, context, script } of inventory.blocks.get(declarationOf(address))?.embeddings ?? []) {
      if (isShellSyntax(textIn(variable) ?? '', context)) holdsSyntax.add(placeOf(script));
    }
  }
  return {
    holdsSyntax,
    addresses: [...(state?.resources.keys() ?? [])],
    errors: state || output.missing.size > 0 ? [] : problems,
  };
}
