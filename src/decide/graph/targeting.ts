// What `--target` and `--exclude` take in, and which removed instances they leave on record.
import { type Address, covers, formatAddress, parseAddress } from '../../model/address.ts';
import { keysWhere } from '../../model/util/maps.ts';
import type { Blocker } from './blockers.ts';
import { RecordGraph, type Records } from './record-graph.ts';
import type { Removal } from './removal.ts';

/** `--target` and `--exclude`. With no target, everything is selected. */
export interface Selection {
  readonly targets: readonly Address[];
  readonly excludes: readonly Address[];
}

export const EVERYTHING: Selection = { targets: [], excludes: [] };

export function isCovered(patterns: readonly Address[], address: string): boolean {
  if (patterns.length === 0) return false;
  const parsed = parseAddress(address);
  return patterns.some((pattern) => covers(pattern, parsed));
}

/** With no `--target`, everything is. */
export function isTargeted({ targets }: Selection, address: string): boolean {
  return targets.length === 0 || isCovered(targets, address);
}

/** Whether `--target` or `--exclude` is given. */
export function isPartial({ targets, excludes }: Selection): boolean {
  return targets.length + excludes.length > 0;
}

/** A removed instance that stays on record in this run. */
export interface LeftOut {
  readonly address: string;
  readonly blocker: Blocker;
}

/**
 * Applies `--target` and `--exclude` to removed instances. Both follow the record in reverse: a target
 * takes its dependents along, and an excluded instance holds back what it depends on.
 */
export function selectRemoved(
  removed: readonly string[],
  records: Records,
  selection: Selection,
  isWanted: (address: string) => boolean,
  replaced: readonly string[],
): { selected: string[]; leftOut: LeftOut[] } {
  if (!isPartial(selection)) return { selected: [...removed], leftOut: [] };
  const graph = new RecordGraph(records);
  const wanted = new Set(removed.filter(isWanted));
  for (const address of graph.allDependents([...wanted, ...replaced]).keys()) wanted.add(address);
  const excluded = new Set([...records.keys()].filter((address) => isCovered(selection.excludes, address)));
  const heldBy = graph.allDependencies(excluded);
  const blockerOf = (address: string): Blocker | undefined => {
    if (excluded.has(address)) return { kind: 'excluded', address };
    if (heldBy.has(address)) return { kind: 'excluded-dependent', address: heldBy.get(address) };
    return wanted.has(address) ? undefined : { kind: 'not-a-target', address };
  };
  const leftOut = removed.flatMap((address) => {
    const blocker = blockerOf(address);
    return blocker ? { address, blocker } : [];
  });
  return { selected: removed.filter((address) => !blockerOf(address)), leftOut };
}

/**
 * The `delete_last` instances that a partial run keeps, since what it leaves out may still use them. One that a
 * target names exactly is deleted all the same. `isApplied` tells whether the run takes in an instance.
 */
export function heldUntilLast(
  removals: ReadonlyMap<string, Removal>,
  records: Records,
  selection: Selection,
  isApplied: (address: string) => boolean,
): LeftOut[] {
  if (!isPartial(selection)) return [];
  const graph = new RecordGraph(records);
  const needed = graph.allDependencies([...records.keys()].filter((address) => !isApplied(address)));
  const named = new Set(selection.targets.map(formatAddress));
  const mayServe = (address: string): boolean => selection.excludes.length > 0 || needed.has(address);
  const deletedLast = keysWhere(removals, ({ action, last }) => action === 'delete' && last);
  const held = deletedLast.filter((address) => !named.has(address) && mayServe(address));
  const addresses = new Set([...held, ...graph.allDependencies(held).keys()]);
  return [...addresses]
    .filter((address) => removals.has(address))
    .map((address) => ({ address, blocker: { kind: 'deleted-last', address } }));
}
