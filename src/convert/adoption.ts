import { declarationOf } from '../model/address.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import type { InstanceRecord, State } from '../model/record.ts';
import { listSome } from '../model/text.ts';
import type { Variables } from '../platform/machine.ts';
import { adoptedRecord, reportRemarks } from './adopted-record.ts';
import { takeInventory } from './inventory.ts';
import type { Output } from './output.ts';
import { evaluate } from './rehearsal.ts';
import type { TerraformObject } from './terraform-state.ts';

export interface Adoption {
  readonly state: State | undefined;
  /** Those that Terraform may now forget. */
  readonly adopted: readonly TerraformObject[];
}

/** `wanted` lists the instances that the spec has. */
export async function adopt(
  output: Output,
  objects: readonly TerraformObject[],
  wanted: readonly string[],
  environment: Variables,
): Promise<Adoption> {
  const { report } = output;
  const inventory = takeInventory(output.root);
  const { state, problems } = await evaluate(output, inventory, environment, false);
  for (const problem of problems) report.problem(problem);
  const resources = new Map<string, InstanceRecord>();
  const adopted = new Set<TerraformObject>();
  // Terraform forgets an object together with any deposed one at its address.
  const withDeposed = new Set(objects.filter(({ deposed }) => deposed).map(({ address }) => address));
  for (const [address, object] of inventory.objects) {
    const [record, block] = [state?.resources.get(address), inventory.blocks.get(declarationOf(address))];
    if (block?.kind === 'data')
      reportRemarks(block.review?.(object.attributes, {}).remarks ?? [], object, block, report);
    const applied = record && block && !withDeposed.has(object.address) && adoptedRecord(record, object, block, report);
    if (!applied) continue;
    resources.set(address, applied);
    adopted.add(object);
  }

  const left = objects.filter(
    (object) => !adopted.has(object) && !inventory.foreign.has(object) && !object.block.startsWith('data.'),
  );
  if (left.length > 0) report.problem(notAdopted(left));
  const absent = wanted.filter((address) => !resources.has(address));
  if (absent.length > 0) {
    report.note({ message: `The first plan will create what is not on record: ${listSome(absent, 20)}.` });
  }
  return { state: state && { ...state, resources }, adopted: objects.filter((object) => adopted.has(object)) };
}

function notAdopted(objects: readonly TerraformObject[]): Diagnostic {
  const lines = objects.map(({ address, deposed }) => `\n  ${address}${deposed ? ' (deposed)' : ''}`);
  return {
    message: `These objects are not adopted, and stay in Terraform's state:${lines.join('')}`,
    hint: 'If Terraform has yet to move or destroy one, apply with Terraform and convert again.',
  };
}
