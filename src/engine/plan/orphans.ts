// Finds the orphans: instances that are on record and no longer in the spec.
import type { Records } from '../../decide/graph/record-graph.ts';
import { movedToMissingKey } from '../../decide/guards/refusals.ts';
import { parseAddress } from '../../model/address.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { append } from '../../model/util/maps.ts';
import { levelsOf } from '../walk/levels.ts';
import { isDeclared } from '../walk/lookup.ts';
import type { Walk } from '../walk/walk.ts';
import type { FormerAddresses } from './former-addresses.ts';

/** `undecided` lists the records under each block or module call whose keys are not known. With no walk, all are removed. */
export function findOrphans(
  records: Records,
  walk: Walk | undefined,
): { removed: string[]; undecided: Map<string, string[]> } {
  const undecided = new Map<string, string[]>();
  const removed = [...records.keys()].filter((address) => {
    const presence = walk ? presenceOf(address, walk) : 'removed';
    if (typeof presence === 'object') append(undecided, presence.under, address);
    return presence === 'removed';
  });
  return { removed, undecided };
}

function presenceOf(instance: string, walk: Walk): 'wanted' | 'removed' | { under: string } {
  if (!isDeclared(walk.root.module, parseAddress(instance))) return 'removed';
  for (const { address, key } of levelsOf(instance)) {
    const instances = walk.instances.get(address);
    if (!instances) return { under: address };
    if (!instances.has(key)) return 'removed';
  }
  return 'wanted';
}

/** `moved_from` and `forget` must not name an instance in the spec. The loader has checked that for names, but not for keys. */
export function stillInSpec({ moves, forgotten }: FormerAddresses, walk: Walk): Diagnostic[] {
  const claims = [
    ...Array.from(moves, ([address, { location }]) => ({ address, location, field: 'moved_from' })),
    ...Array.from(forgotten, ([address, location]) => ({ address, location, field: 'forget' })),
  ];
  return claims.flatMap(({ address, location, field }) => {
    const presence = presenceOf(address, walk);
    const isRuledOut = presence === 'removed' || (field === 'moved_from' && presence !== 'wanted');
    if (isRuledOut) return [];
    const message = `${address} is named in ${field}, but ${presence === 'wanted' ? 'is' : 'may be'} still in the spec.`;
    return { message, hint: `Take it out of the spec, or out of ${field}.`, location };
  });
}

/** An instance keeps its key when it moves. If the target lacks that key, the move would end in a delete. */
export function movesToMissingKeys({ keyed }: FormerAddresses, walk: Walk): Diagnostic[] {
  return [...keyed].flatMap(([from, { origin, to, location }]) => {
    const lacksKey = levelsOf(to).some(({ address, key }) => {
      const instances = walk.instances.get(address);
      if (!instances) return to === origin && walk.instances.has(address);
      return key !== undefined && instances.size > 0 && !instances.has(key);
    });
    return lacksKey ? movedToMissingKey(origin, from, to, location) : [];
  });
}

/**
 * A move is stored before the keys of a deferred or untargeted block are known. The record then keeps its old address,
 * so that neither this apply nor a later one takes it for an instance that was removed.
 */
export function markOpenMoves(records: Map<string, InstanceRecord>, { keyed }: FormerAddresses, walk?: Walk): void {
  const open = new Map<string, string>();
  for (const { origin, to } of keyed.values()) {
    if (to !== origin && (!walk || typeof presenceOf(to, walk) === 'object')) open.set(to, origin);
  }
  for (const [address, record] of records) {
    if (record.moved_from !== open.get(address)) records.set(address, { ...record, moved_from: open.get(address) });
  }
}
