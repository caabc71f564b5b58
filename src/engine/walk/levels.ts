import { parseAddress, withKey } from '../../model/address.ts';
import { append } from '../../model/util/maps.ts';
import { localAddress } from './lookup.ts';

/** `module.net[eu].web[a]` has two levels: `module.net` with the key `eu`, and `module.net[eu].web` with the key `a`. */
export interface Level {
  readonly address: string;
  readonly key: string | undefined;
}

export function levelsOf(instance: string): Level[] {
  const { modules, block } = parseAddress(instance);
  const levels: Level[] = [];
  let prefix = '';
  for (const { name, key } of modules) {
    levels.push({ address: `${prefix}module.${name}`, key });
    prefix += `${withKey(`module.${name}`, key)}.`;
  }
  if (block) levels.push({ address: prefix + localAddress(block), key: block.key });
  return levels;
}

/** Finds instances by any block or module call on the way to them. */
export class LevelIndex {
  readonly #below = new Map<string, { instance: string; key: string | undefined }[]>();

  constructor(instances: Iterable<string>) {
    for (const instance of instances) {
      for (const { address, key } of levelsOf(instance)) append(this.#below, address, { instance, key });
    }
  }

  under(address: string): string[] {
    return this.outside(address, new Map());
  }

  /** Whether one of these keys has no instance under a block or module call. */
  lacksAny(address: string, keys: ReadonlyMap<string | undefined, unknown>): boolean {
    const present = new Set(this.#below.get(address)?.map(({ key }) => key));
    return [...keys.keys()].some((key) => !present.has(key));
  }

  /** The instances under a block or module call that have none of these keys there. */
  outside(address: string, keys: ReadonlyMap<string | undefined, unknown>): string[] {
    return (this.#below.get(address) ?? []).flatMap(({ instance, key }) => (keys.has(key) ? [] : instance));
  }
}
