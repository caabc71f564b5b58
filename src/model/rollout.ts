import type { Location } from './diagnostic.ts';
import { append } from './util/maps.ts';

/** The `rollout` of a resource or module call whose keys are known. */
export interface Rollout {
  /** How many units may change at a time. Undefined if it rests on a value that is not known. */
  readonly limit: number | undefined;
  /** The addresses of its instances, or of its module instances, in the order of `for_each`. */
  readonly units: readonly string[];
  readonly location: Location;
}

/** The units that an address could lie in, outermost first: `module.app[a]` and itself for `module.app[a].web[b]`. */
export function possibleUnits(address: string): string[] {
  return Array.from(address.matchAll(/]/g), ({ index }) => address.slice(0, index + 1));
}

/** These addresses, under each unit that they could lie in. */
export function byUnit(addresses: Iterable<string>): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (const address of addresses) for (const unit of possibleUnits(address)) append(found, unit, address);
  return found;
}
