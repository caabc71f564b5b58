import { formatAddress, type Step } from '../../model/address.ts';
import { isConvertible, type SpecBlock } from '../blocks/convert-block.ts';
import type { RepetitionKind } from '../blocks/repetition.ts';
import type { ModuleConverter } from '../modules/converter.ts';
import type { TerraformObject } from '../terraform/state.ts';

/** What was converted, by address in the spec. */
export interface Inventory {
  /** By the address that has no keys. */
  readonly blocks: Map<string, SpecBlock>;
  readonly objects: Map<string, TerraformObject>;
  /** The objects of other providers and of remote modules, which were never to be adopted. */
  readonly remaining: Set<TerraformObject>;
}

export function takeInventory(root: ModuleConverter): Inventory {
  const inventory: Inventory = { blocks: new Map(), objects: new Map(), remaining: new Set() };
  const visit = (converter: ModuleConverter, kinds: readonly RepetitionKind[]): void => {
    const { module, calls, context } = converter;
    for (const [address, source] of module.resources) {
      const instances = context.state?.instancesOf(calls, address) ?? [];
      if (!isConvertible(source)) for (const object of instances) inventory.remaining.add(object);
      for (const part of converter.block(address).value?.parts ?? []) {
        const block = { kind: part.kind, name: part.name };
        inventory.blocks.set(formatAddress({ modules: calls.map((name) => ({ name })), block }), part);
        for (const object of instances) {
          const modules = object.modules.map(({ name, key }, at): Step => ({ name, key: ownKey(kinds[at], key) }));
          const key = ownKey(part.repetition.kind, object.key);
          inventory.objects.set(formatAddress({ modules, block: { ...block, key } }), object);
        }
      }
    }
    for (const name of module.calls.keys()) {
      const call = converter.call(name).value;
      if (call) visit(call.child, [...kinds, call.repetition.kind]);
      else if (!module.children.has(name)) {
        const isInside = ({ modules }: TerraformObject): boolean =>
          [...calls, name].every((each, at) => each === modules[at]?.name);
        for (const object of context.state?.objects.filter(isInside) ?? []) inventory.remaining.add(object);
      }
    }
  };
  visit(root, []);
  return inventory;
}

function ownKey(kind: RepetitionKind | undefined, key: string | undefined): string | undefined {
  return kind === 'optional' && key === '0' ? undefined : key;
}
