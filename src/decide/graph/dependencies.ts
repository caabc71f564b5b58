// A dependency names a block. One that leaves out the key of a module call, as `module.net.web` does for
// `module.net[eu].web`, names that block in every instance of the call. So a record never lists those one by one.
import { blockOf, formatAddress, parseAddress, withoutKeys } from '../../model/address.ts';
import { remember } from '../../model/util/maps.ts';

/** The dependencies that take in an instance: its block, then that with ever more keys left out, inner ones first. */
export function dependencyNames(address: string): string[] {
  const names = [blockOf(address)];
  if (!address.includes('].')) return names;
  const { modules } = parseAddress(address);
  for (let depth = modules.length - 1; depth >= 0; depth--) {
    if (modules[depth]?.key !== undefined) names.push(withoutKeysFrom(address, depth));
  }
  return names;
}

/** What a dependency on a block in one instance of a module call becomes outside the call. */
export function acrossInstances(dependency: string, call: string): string {
  return dependency.startsWith(`${call}[`)
    ? withoutKeysFrom(dependency, parseAddress(call).modules.length - 1)
    : dependency;
}

function withoutKeysFrom(address: string, depth: number): string {
  return formatAddress(withoutKeys(parseAddress(address), depth));
}

const sortedLists = new WeakMap<ReadonlySet<string>, readonly string[]>();

/** All the instances of a block get the same list. */
export function asRecorded(dependencies: ReadonlySet<string>): readonly string[] {
  return remember(sortedLists, dependencies, () => [...dependencies].sort());
}

/** Whether a record says the same as `wanted`, but lists module instances one by one, as format 1 did. */
export function listsEachInstance(recorded: readonly string[], wanted: ReadonlySet<string>): boolean {
  if (!recorded.some((each) => each.includes('].') && !wanted.has(each))) return false;
  const named = new Set(recorded.map((each) => dependencyNames(each).find((name) => wanted.has(name))));
  return !named.has(undefined) && named.size === wanted.size;
}
