import { dependencyNames } from '../../decide/graph/dependencies.ts';
import { editsBetween } from '../../decide/graph/moves.ts';
import { bridged, RecordGraph, type Records, without, withoutCycles } from '../../decide/graph/record-graph.ts';
import type { StateWriter } from '../../model/record.ts';
import type { Planned } from '../plan/planned.ts';

/** Keeps the dependencies on record good for ordering deletes at every write, since the run may die at any. */
export class RecordedDependencies {
  readonly #state: StateWriter;
  readonly #planned: Records;
  readonly #orphans: Set<string>;
  /** The dependencies that `bridge` gave to instances that the apply has not reached yet. */
  readonly #bridges = new Map<string, readonly string[]>();
  /** The blocks that could close a cycle, and those of them that have been checked. */
  #suspects: Set<string> | undefined;
  readonly #checked = new Set<string>();

  constructor(state: StateWriter, { records, removed }: Planned) {
    this.#state = state;
    this.#planned = records;
    this.#orphans = new Set(removed);
  }

  isOrphan(address: string): boolean {
    return this.#orphans.has(address);
  }

  /** For those that come to light when a deferred block is expanded. */
  addOrphans(addresses: readonly string[]): void {
    for (const address of addresses) this.#orphans.add(address);
    this.#suspects = undefined;
    this.#checked.clear();
  }

  /** If c depends on b and b on a, and b is leaving the record, c now depends on a too. The same write drops `forgotten`. */
  async bridge(leaving: ReadonlySet<string>, forgotten: ReadonlySet<string>): Promise<void> {
    const { resources } = this.#state.current;
    const edits = editsBetween(resources, without(bridged(resources, leaving), forgotten));
    for (const edit of edits) if ('put' in edit) this.#bridges.set(edit.put, edit.record.dependencies);
    if (edits.length > 0) await this.#state.commit(edits);
  }

  /** Its dependencies on record are now the spec's, even if that took no write. */
  confirm(address: string): void {
    this.#bridges.delete(address);
  }

  /** An instance that this run left out gets its own dependencies back, if those are all on record again. */
  async dropBridges(): Promise<void> {
    const { resources } = this.#state.current;
    const blocks = new Set([...resources.keys()].flatMap(dependencyNames));
    const edits = [...this.#bridges].flatMap(([address, inherited]) => {
      const record = resources.get(address);
      const dependencies = this.#planned.get(address)?.dependencies ?? [];
      const isNeedless = record?.dependencies === inherited && dependencies.every((block) => blocks.has(block));
      return isNeedless ? { put: address, record: { ...record, dependencies } } : [];
    });
    if (edits.length > 0) await this.#state.commit(edits);
  }

  /** Call before a block is given these dependencies on record. An orphan may still depend the other way round. */
  async preventCycles(block: string, dependencies: ReadonlySet<string>): Promise<void> {
    if (this.#orphans.size === 0 || dependencies.size === 0) return;
    const { resources } = this.#state.current;
    this.#suspects ??= blocksReachedFrom(this.#orphans, resources);
    if (this.#checked.has(block) || !dependencyNames(block).some((name) => this.#suspects?.has(name))) return;
    this.#checked.add(block);
    const cut = withoutCycles(resources, block, [...dependencies], (address) => this.#orphans.has(address));
    if (cut.size > 0) await this.#state.commit(Array.from(cut, ([put, record]) => ({ put, record })));
  }
}

/** Only a block that an orphan depends on, however indirectly, can close a cycle. It may have no instance yet. */
function blocksReachedFrom(orphans: ReadonlySet<string>, records: Records): Set<string> {
  const onRecord = [...orphans].filter((address) => records.has(address));
  if (onRecord.length === 0) return new Set();
  const reached = [...onRecord, ...new RecordGraph(records).allDependencies(onRecord).keys()];
  return new Set(reached.flatMap((address) => records.get(address)?.dependencies ?? []));
}
