import { declarationOf } from '../../model/address.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { InstanceRecord, State } from '../../model/record.ts';
import { listSome } from '../../model/util/text.ts';
import type { ConversionFindings } from '../diagnostics/findings.ts';
import type { TerraformObject } from '../terraform/state.ts';
import type { Evaluated } from './evaluate.ts';
import type { Inventory } from './inventory.ts';
import { adoptedRecord } from './record.ts';

export interface Adopted {
  readonly state: State | undefined;
  /** Those that Terraform may now forget. */
  readonly adopted: readonly TerraformObject[];
}

/** Turns Terraform's objects into records, and reports those that stay behind. */
export function adopt(
  objects: readonly TerraformObject[],
  inventory: Inventory,
  { state, absent }: Evaluated,
  findings: ConversionFindings,
): Adopted {
  const resources = new Map<string, InstanceRecord>();
  const failed = new Set<TerraformObject>();
  // Terraform forgets an object together with any deposed one at its address.
  const withDeposed = new Set(objects.filter(({ deposed }) => deposed).map(({ address }) => address));
  for (const [address, object] of inventory.objects) {
    const [record, block] = [state?.resources.get(address), inventory.blocks.get(declarationOf(address))];
    const remarks = block?.kind === 'data' ? block.review?.(object.attributes, {}).remarks : undefined;
    for (const each of remarks ?? [])
      findings.warn({ message: `${object.address} ${each}`, location: block?.source.location });
    const applied =
      record && block && !withDeposed.has(object.address) && adoptedRecord(record, object, block, findings);
    if (applied) resources.set(address, applied);
    else failed.add(object);
  }
  // An object that became several resources is adopted as all of them or as none.
  for (const [address, object] of inventory.objects) if (failed.has(object)) resources.delete(address);
  const adopted = new Set([...inventory.objects.values()].filter((object) => !failed.has(object)));

  const left = objects.filter(
    (object) => !adopted.has(object) && !inventory.remaining.has(object) && !object.block.startsWith('data.'),
  );
  if (left.length > 0) findings.problem(notAdopted(left));
  const unrecorded = [...absent, ...(state?.resources.keys() ?? [])].filter((address) => !resources.has(address));
  if (unrecorded.length > 0) {
    findings.warn({ message: `The first plan will create what is not on record: ${listSome(unrecorded, 20)}.` });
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
