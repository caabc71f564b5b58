import { formatAddress, type Step } from '../../model/address.ts';
import { type ConvertedBlock, isConvertible } from '../blocks/convert-block.ts';
import type { RepetitionKind } from '../blocks/repetition.ts';
import type { ModuleConverter } from '../modules/converter.ts';
import type { TerraformObject } from '../terraform/state.ts';

/** What was converted, by address in the spec. */
export interface Inventory {
  /** By the address that has no keys. */
  readonly blocks: Map<string, ConvertedBlock>;
  readonly objects: Map<string, TerraformObject>;
  /** The objects of other providers' blocks, which were never to be adopted. */
  readonly remaining: Set<TerraformObject>;
}

export function takeInventory(root: ModuleConverter): Inventory {
  const inventory: Inventory = { blocks: new Map(), objects: new Map(), remaining: new Set() };
  const visit = (converter: ModuleConverter, kinds: readonly RepetitionKind[]): void => {
    const { module, calls, context } = converter;
    for (const [address, source] of module.resources) {
      const instances = context.state?.instancesOf(calls, address) ?? [];
      if (!isConvertible(source)) for (const object of instances) inventory.remaining.add(object);
      const result = converter.block(address);
      if (!('value' in result)) continue;
      const block = { kind: result.value.kind, name: converter.nameOf(address) ?? '' };
      inventory.blocks.set(formatAddress({ modules: calls.map((name) => ({ name })), block }), result.value);
      for (const object of instances) {
        const modules = object.modules.map(({ name, key }, at): Step => ({ name, key: ownKey(kinds[at], key) }));
        const key = ownKey(result.value.repetition.kind, object.key);
        inventory.objects.set(formatAddress({ modules, block: { ...block, key } }), object);
      }
    }
    for (const name of module.calls.keys()) {
      const call = converter.call(name);
      if ('value' in call) visit(call.value.child, [...kinds, call.value.repetition.kind]);
    }
  };
  visit(root, []);
  return inventory;
}

function ownKey(kind: RepetitionKind | undefined, key: string | undefined): string | undefined {
  return kind === 'optional' && key === '0' ? undefined : key;
}
