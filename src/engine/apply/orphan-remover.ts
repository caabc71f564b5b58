import { editsBetween } from '../../decide/moves.ts';
import { bridged, RecordGraph, type Records, without, withoutCycles } from '../../decide/record-graph.ts';
import { blockOf } from '../../model/address.ts';
import { type Diagnostic, diagnosticsOf } from '../../model/diagnostic.ts';
import { keysWhere } from '../../model/maps.ts';
import type { Tools } from '../execution/data-sources.ts';
import type { Reader } from '../execution/object-reader.ts';
import { WAITS_FOR_ALL } from '../plan/left-out.ts';
import type { Planned, Removal } from '../plan/planned.ts';
import { RemovalPlanner } from '../plan/removals.ts';
import { LevelIndex } from '../walk/levels.ts';
import type { Destroyer } from './delete-scheduler.ts';
import type { Report } from './progress.ts';

/** Takes away the instances that the spec no longer has: first, as deferred blocks expand, or last. */
export class Pruner {
  /** Failed instances that stay on record. */
  readonly unresolved: Diagnostic[];
  readonly #tools: Tools;
  readonly #planned: Planned;
  readonly #destroyer: Destroyer;
  readonly #report: Report;
  readonly #undecided: LevelIndex;
  readonly #removed: Set<string>;
  readonly #last = new Map<string, Removal>();
  /** The dependencies given to instances whose own are leaving the record. */
  readonly #bridges = new Map<string, readonly string[]>();
  /** The blocks still to check for a cycle. */
  #reached: Set<string> | undefined;

  constructor(tools: Tools, planned: Planned, destroyer: Destroyer, report: Report) {
    this.#tools = tools;
    this.#planned = planned;
    this.#destroyer = destroyer;
    this.#report = report;
    this.#undecided = new LevelIndex(planned.plan.deferred.flatMap(({ recorded }) => recorded));
    this.#removed = new Set(planned.removed);
    this.unresolved = [...planned.plan.unresolved];
  }

  /** Gives the reason that nothing may be created, if one of them still awaits its delete. */
  async removeFirst(
    removals: ReadonlyMap<string, Removal>,
    replaced: readonly string[] = [],
  ): Promise<string | undefined> {
    const { state } = this.#tools.run;
    const { resources } = state.current;
    const forgotten = new Set(keysWhere(removals, ({ action }) => action === 'forget'));
    const leaving = new Set([...removals.keys(), ...replaced]);
    const edits = editsBetween(resources, without(bridged(resources, leaving), forgotten));
    for (const edit of edits) if ('put' in edit) this.#bridges.set(edit.put, edit.record.dependencies);
    if (edits.length > 0) await state.commit(edits);
    for (const address of forgotten) this.#report.finish(address, 'forget');
    const deletes = [...removals].filter(([, { action }]) => action === 'delete');
    for (const [address, removal] of deletes) {
      this.#destroyer.doom(address, { action: 'delete', desired: removal.desired });
      if (removal.last) this.#last.set(address, removal);
    }
    const refusals = deletes.flatMap(([address, { desired }]) =>
      this.#destroyer.refusals(address, { action: 'delete', desired }),
    );
    if (refusals.length > 0) {
      const addresses = deletes.map(([address]) => address);
      return this.#abandon(addresses, refusals);
    }
    const left = await this.#deleteAll(deletes.filter(([, { last }]) => !last));
    return left && `${left} is removed and still awaits its delete`;
  }

  /** A deferred block or module call has turned out to have these keys. */
  async removeOutside(
    address: string,
    keys: ReadonlyMap<string | undefined, unknown>,
    reader: Reader,
  ): Promise<string | undefined> {
    const addresses = this.#undecided.outside(address, keys);
    if (addresses.length === 0) return undefined;
    for (const each of addresses) this.#removed.add(each);
    this.#reached = undefined;
    const { run } = this.#tools;
    const planner = new RemovalPlanner(this.#tools, reader, this.#planned.options, run.state.current.resources);
    const { removals, errors, unresolved } = await planner.plan(addresses);
    this.unresolved.push(...unresolved);
    if (errors.length > 0 || this.#report.stop.aborted) return this.#abandon(addresses, errors);
    return this.removeFirst(removals).catch((error: unknown) => this.#abandon(addresses, diagnosticsOf(error)));
  }

  async removeLast(): Promise<void> {
    const { failures, skipped } = this.#report;
    const { plan, options, removals } = this.#planned;
    // The plan has held back those that it knew of; a deferred block's come to light only now.
    const isPartial = options.targets.length + plan.skipped.length > 0;
    const isHeld = isPartial && [...this.#last.keys()].some((address) => !removals.has(address));
    if (failures.length + skipped.length === 0 && !isHeld) await this.#deleteAll([...this.#last]);
    for (const address of this.#last.keys()) this.#report.skip(address, WAITS_FOR_ALL);
  }

  /** Its dependencies on record are now the spec's, even if that took no write. */
  settled(address: string): void {
    this.#bridges.delete(address);
  }

  /** An instance that this run left out gets its own dependencies back, if those are all on record again. */
  async dropBridges(): Promise<void> {
    const { state } = this.#tools.run;
    const { resources } = state.current;
    const blocks = new Set(Array.from(resources.keys(), blockOf));
    const edits = [...this.#bridges].flatMap(([address, inherited]) => {
      const record = resources.get(address);
      const dependencies = this.#planned.records.get(address)?.dependencies ?? [];
      const isNeedless = record?.dependencies === inherited && dependencies.every((block) => blocks.has(block));
      return isNeedless ? { put: address, record: { ...record, dependencies } } : [];
    });
    if (edits.length > 0) await state.commit(edits);
  }

  /** Call before a block is given these dependencies on record. */
  async preventCycles(block: string, dependencies: readonly string[]): Promise<void> {
    if (this.#removed.size === 0 || dependencies.length === 0) return;
    const { state } = this.#tools.run;
    const { resources } = state.current;
    this.#reached ??= blocksReachedFrom(this.#removed, resources);
    if (!this.#reached.delete(block)) return;
    const cut = withoutCycles(resources, block, dependencies, (address) => this.#removed.has(address));
    if (cut.size > 0) await state.commit(Array.from(cut, ([put, record]) => ({ put, record })));
  }

  /** Gives one that is still there. */
  async #deleteAll(removals: readonly (readonly [string, Removal])[]): Promise<string | undefined> {
    const obstacles = await Promise.all(
      removals.map(([address, { desired }]) => this.#destroyer.delete(address, { action: 'delete', desired })),
    );
    return removals[obstacles.findIndex((obstacle) => obstacle !== undefined)]?.[0];
  }

  #abandon(addresses: readonly string[], problems: readonly Diagnostic[]): string {
    for (const problem of problems) this.#report.fail(problem.address ?? addresses[0] ?? '', [problem]);
    const reason = `${problems[0]?.address ?? addresses[0]} is removed and cannot be deleted`;
    for (const address of addresses) {
      this.#destroyer.spare(address);
      this.#report.skip(address, reason);
    }
    return reason;
  }
}

/** Only a block that a removed instance still leads to can close a cycle. It may have no instance yet. */
function blocksReachedFrom(removed: ReadonlySet<string>, records: Records): Set<string> {
  const lingering = [...removed].filter((address) => records.has(address));
  if (lingering.length === 0) return new Set();
  const reached = [...lingering, ...new RecordGraph(records).allDependencies(lingering).keys()];
  return new Set(reached.flatMap((address) => records.get(address)?.dependencies ?? []));
}
