import { blockOf, formatAddress, parseAddress } from '../../model/address.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { append, remember } from '../../model/util/maps.ts';
import { dependencyNames } from './dependencies.ts';

export type Records = ReadonlyMap<string, InstanceRecord>;

/** The dependencies on record at one moment. An instance depends on whole blocks, as `dependencies.ts` names them. */
export class RecordGraph {
  readonly #records: Records;
  readonly #instances = new Map<string, string[]>();
  readonly #dependents = new Map<string, string[]>();

  constructor(records: Records) {
    this.#records = new Map(records);
    for (const [address, record] of records) {
      for (const name of dependencyNames(address)) append(this.#instances, name, address);
      for (const block of record.dependencies) append(this.#dependents, block, address);
    }
  }

  instancesOf(block: string): readonly string[] {
    return this.#instances.get(block) ?? [];
  }

  dependentsOf(block: string): readonly string[] {
    return this.#dependents.get(block) ?? [];
  }

  /** The instances that depend on these, however indirectly, each mapped to the one of these that it depends on. */
  allDependents(addresses: Iterable<string>): Map<string, string> {
    return this.#reach(addresses, dependencyNames, (block) => this.dependentsOf(block));
  }

  /** The instances that these depend on, however indirectly, each mapped to one of these that depends on it. */
  allDependencies(addresses: Iterable<string>): Map<string, string> {
    const blocksOf = (address: string): readonly string[] => this.#records.get(address)?.dependencies ?? [];
    return this.#reach(addresses, blocksOf, (block) => this.instancesOf(block));
  }

  /**
   * Ranks blocks so that each comes after all that depend on it. shellform records no cycle, but an
   * edited state may hold one: following only edges to a lower rank breaks it.
   */
  deleteRanks(): Map<string, number> {
    const ranks = new Map<string, number>();
    const entered = new Set<string>();
    const stack = Array.from(this.#dependents.keys(), (block) => ({ block, isLeaving: false }));
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { block, isLeaving } = top;
      if (isLeaving) ranks.set(block, ranks.size);
      if (entered.has(block)) continue;
      entered.add(block);
      stack.push({ block, isLeaving: true });
      for (const name of this.dependentsOf(block).flatMap(dependencyNames))
        stack.push({ block: name, isLeaving: false });
    }
    return ranks;
  }

  #reach(
    starts: Iterable<string>,
    blocksOf: (address: string) => readonly string[],
    instancesAt: (block: string) => readonly string[],
  ): Map<string, string> {
    const reached = new Map<string, string>();
    const crossed = new Set<string>();
    const queue = Array.from(starts, (start) => ({ address: start, start }));
    for (const { address, start } of queue) {
      for (const block of blocksOf(address)) {
        if (crossed.has(block)) continue;
        crossed.add(block);
        for (const next of instancesAt(block)) {
          if (reached.has(next)) continue;
          reached.set(next, start);
          queue.push({ address: next, start });
        }
      }
    }
    return reached;
  }
}

/** What a trigger can name that holds this address: its block, and the module calls around it, outermost first. */
export function triggerSourcesOf(address: string): string[] {
  if (!address.startsWith('module.')) return [blockOf(address)];
  const { modules, block } = parseAddress(address);
  const calls = modules.map(({ name }, depth) => formatAddress({ modules: [...modules.slice(0, depth), { name }] }));
  return block ? [blockOf(address), ...calls] : calls;
}

/** The highest revision in each block and module call. */
export function revisionsOf(records: Records): Map<string, number> {
  const revisions = new Map<string, number>();
  for (const [address, { revision }] of records) {
    for (const source of triggerSourcesOf(address))
      revisions.set(source, Math.max(revision, revisions.get(source) ?? 0));
  }
  return revisions;
}

/** The highest revision so far. A deleted instance may have had it, so what others have seen counts too. */
export function lastRevision(records: Records): number {
  let last = 0;
  for (const { revision, seen_revisions: seen = {}, running } of records.values()) {
    last = Math.max(last, revision, ...Object.values(seen), ...Object.values(running?.target?.seen_revisions ?? {}));
  }
  return last;
}

/**
 * The spec has no cycle, but a removed instance that stays on record keeps its old dependencies.
 * Gives those records without the edges that would close a cycle once `block` has these dependencies.
 */
export function withoutCycles(
  records: Records,
  block: string,
  dependencies: readonly string[],
  isRemoved: (address: string) => boolean,
): Map<string, InstanceRecord> {
  const graph = new RecordGraph(records);
  const leadBack = new Set([block, ...graph.allDependents([block]).keys()].flatMap(dependencyNames));
  const direct = dependencies.flatMap((dependency) => graph.instancesOf(dependency));
  const cut = new Map<string, InstanceRecord>();
  for (const address of [...direct, ...graph.allDependencies(direct).keys()]) {
    const record = records.get(address);
    if (!record || !isRemoved(address)) continue;
    const kept = record.dependencies.filter((dependency) => !leadBack.has(dependency));
    if (kept.length < record.dependencies.length) cut.set(address, { ...record, dependencies: kept });
  }
  return cut;
}

/**
 * If c depends on b and b on a, and every instance of b is leaving, c is given a dependency on a.
 * Otherwise nothing on record would say that c must be deleted before a.
 */
export function bridged(records: Records, leaving: ReadonlySet<string>): Map<string, InstanceRecord> {
  const remaining = new Set([...records.keys()].flatMap((address) => (leaving.has(address) ? [] : blockOf(address))));
  const vanishing = new Map<string, Set<string>>();
  for (const address of leaving) {
    if (remaining.has(blockOf(address))) continue;
    for (const name of dependencyNames(address)) {
      const beyond = remember(vanishing, name, () => new Set());
      for (const dependency of records.get(address)?.dependencies ?? []) beyond.add(dependency);
    }
  }
  const extend = (dependencies: readonly string[]): readonly string[] => {
    const reached = new Set(dependencies);
    for (const block of reached) for (const beyond of vanishing.get(block) ?? []) reached.add(beyond);
    return [...reached].sort();
  };
  const extended = new Map<string, readonly string[]>();
  const next = new Map(records);
  for (const [address, record] of records) {
    if (leaving.has(address) || !record.dependencies.some((block) => vanishing.has(block))) continue;
    const dependencies = remember(extended, record.dependencies.join('\n'), () => extend(record.dependencies));
    if (dependencies.length > record.dependencies.length) next.set(address, { ...record, dependencies });
  }
  return next;
}

export function without(records: Records, addresses: ReadonlySet<string>): Map<string, InstanceRecord> {
  const next = bridged(records, addresses);
  for (const address of addresses) next.delete(address);
  return next;
}
