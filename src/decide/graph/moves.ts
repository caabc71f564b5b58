import type { InstanceRecord, SecretReference, StateEdit, UpdateTarget } from '../../model/record.ts';
import { type Dict, mapDict } from '../../model/util/dict.ts';
import { sameJson } from '../../model/util/json.ts';
import { append } from '../../model/util/maps.ts';
import { dependencyNames } from './dependencies.ts';
import { type Records, revisionsOf, triggerSourcesOf } from './record-graph.ts';

/** The records after `moves`, which maps old addresses to new ones. Dependencies, triggers and secrets follow. */
export function applyMoves(records: Records, moves: ReadonlyMap<string, string>): Map<string, InstanceRecord> {
  if (moves.size === 0) return new Map(records);
  const moved = new Map<string, InstanceRecord>();
  for (const [address, record] of records) {
    const target = moves.get(address);
    // The plan marks it again if this move, too, has yet to find its key.
    moved.set(target ?? address, target && record.moved_from ? { ...record, moved_from: undefined } : record);
  }
  const addresses = [...records.keys()];
  const successors = new Map([...successorsOf(addresses, moves), ...successorsOfCalls(addresses, moves)]);
  const follow = (block: string): string[] => [...(successors.get(block) ?? [block])];
  const [before, after] = [revisionsOf(records), revisionsOf(moved)];

  // A move neither fires a trigger nor swallows one that is due.
  const followSeen = (seen: Dict<number>): Dict<number> => {
    const next = new Map<string, number>();
    for (const [block, revision] of Object.entries(seen)) {
      const isDue = (before.get(block) ?? 0) > revision;
      for (const target of follow(block)) {
        const value = isDue ? revision : Math.max(revision, after.get(target) ?? 0);
        next.set(target, Math.min(value, next.get(target) ?? value));
      }
    }
    return Object.fromEntries(next);
  };
  const followSecret = (secret: SecretReference): SecretReference =>
    'from' in secret ? { ...secret, from: moves.get(secret.from) ?? secret.from } : secret;

  const followLinks = <T extends UpdateTarget>(record: T, address: string): T => {
    const { secrets } = record.settings;
    const own = dependencyNames(address);
    return {
      ...record,
      dependencies: [...new Set(record.dependencies.flatMap(follow))].filter((block) => !own.includes(block)).sort(),
      seen_revisions: record.seen_revisions && followSeen(record.seen_revisions),
      settings: { ...record.settings, secrets: secrets && mapDict(secrets, followSecret) },
    };
  };

  for (const [address, record] of moved) {
    const { running } = record;
    const next: InstanceRecord = {
      ...followLinks(record, address),
      running: running?.target ? { ...running, target: followLinks(running.target, address) } : running,
    };
    if (!sameJson(next, record)) moved.set(address, next);
  }
  return moved;
}

/** For each name that a dependency can have, the names that take in the same instances after the moves. */
function successorsOf(addresses: readonly string[], moves: ReadonlyMap<string, string>): Map<string, Set<string>> {
  const targets = new Map<string, { names: string[]; level: number }[]>();
  const sizes = new Map<string, number>();
  for (const address of addresses) {
    const names = dependencyNames(moves.get(address) ?? address);
    for (const name of names) sizes.set(name, (sizes.get(name) ?? 0) + 1);
    for (const [level, name] of dependencyNames(address).entries()) append(targets, name, { names, level });
  }
  const successors = new Map<string, Set<string>>();
  for (const [name, each] of targets) {
    const counts = new Map<string, number>();
    for (const after of each.flatMap(({ names }) => names)) counts.set(after, (counts.get(after) ?? 0) + 1);
    // A name without module keys stays, or becomes the widest one that takes in no other instance. Else each block is named.
    const choose = ({ names, level }: (typeof each)[number]): string[] => {
      if (level > 0 && names.includes(name)) return [name];
      const exact = names.slice(1, level + 1).filter((after) => counts.get(after) === sizes.get(after));
      return exact.length > 0 ? exact.slice(-1) : names.slice(0, 1);
    };
    successors.set(name, new Set(each.flatMap(choose)));
  }
  return successors;
}

/** The same for the module calls that triggers name. */
function successorsOfCalls(addresses: readonly string[], moves: ReadonlyMap<string, string>): Map<string, Set<string>> {
  const successors = new Map<string, Set<string>>();
  for (const address of addresses) {
    const after = triggerSourcesOf(moves.get(address) ?? address).slice(1);
    for (const [depth, call] of triggerSourcesOf(address).slice(1).entries()) {
      successors.set(call, (successors.get(call) ?? new Set()).add(after[depth] ?? call));
    }
  }
  return successors;
}

/** The edits that turn one set of records into another. Records are compared by identity. */
export function editsBetween(before: Records, after: Records): StateEdit[] {
  const edits: StateEdit[] = [];
  for (const address of before.keys()) if (!after.has(address)) edits.push({ remove: address });
  for (const [address, record] of after) if (before.get(address) !== record) edits.push({ put: address, record });
  return edits;
}
