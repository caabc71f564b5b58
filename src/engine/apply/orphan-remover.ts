import type { Blocker } from '../../decide/graph/blockers.ts';
import { movedToMissingKey } from '../../decide/guards/refusals.ts';
import { type Diagnostic, diagnosticsOf } from '../../model/diagnostic.ts';
import { keysWhere } from '../../model/util/maps.ts';
import type { Planned } from '../plan/planned.ts';
import { planRemovals, type RemovalContext } from '../plan/removals.ts';
import { CHANGES_AT_ONCE, mapConcurrently } from '../walk/concurrently.ts';
import { LevelIndex } from '../walk/levels.ts';
import type { Keys } from '../walk/visitor.ts';
import type { Admissions } from './admissions.ts';
import type { DeleteScheduler, PendingDelete } from './delete-scheduler.ts';
import type { Progress } from './progress.ts';
import type { RecordedDependencies } from './recorded-dependencies.ts';

interface RemoverParts {
  readonly admissions: Admissions;
  readonly deletes: DeleteScheduler;
  readonly dependencies: RecordedDependencies;
  readonly progress: Progress;
  /** For the orphans of deferred blocks, which the plan could not know. */
  readonly planning: RemovalContext;
}

/** Deletes or forgets the instances that the spec no longer has: first, as deferred blocks are expanded, or last. */
export class OrphanRemover {
  /** Failed instances that stay on record. */
  readonly unresolved: Diagnostic[];
  readonly #planned: Planned;
  readonly #parts: RemoverParts;
  readonly #undecided: LevelIndex;
  readonly #last: PendingDelete[] = [];

  constructor(planned: Planned, parts: RemoverParts) {
    this.#planned = planned;
    this.#parts = parts;
    this.#undecided = new LevelIndex(planned.plan.deferred.flatMap(({ recorded }) => recorded));
    this.unresolved = [...planned.plan.unresolved];
  }

  /** Removes all of these but the `delete_last` ones. If one stays, gives the reason why nothing may be created. */
  async removeFirst(removals: Planned['removals'], replaced: readonly string[] = []): Promise<Blocker | undefined> {
    const { deletes, dependencies, progress } = this.#parts;
    const forgotten = new Set(keysWhere(removals, ({ action }) => action === 'forget'));
    await dependencies.bridge(new Set([...removals.keys(), ...replaced]), forgotten);
    for (const address of forgotten) progress.finish(address, 'forget');

    const all = [...removals].flatMap(([address, { action, desired, last }]) =>
      action === 'delete' ? { address, action, desired, last } : [],
    );
    for (const pending of all) {
      deletes.add(pending);
      if (pending.last) this.#last.push(pending);
    }
    const refusals = all.flatMap((pending) => deletes.refusals(pending));
    const addresses = all.map(({ address }) => address);
    if (refusals.length > 0) return this.#giveUp(addresses, refusals);

    const first = all.filter(({ last }) => !last);
    const blockers = await this.#deleteAll(first);
    const remaining = first.find((_, index) => blockers[index]);
    return remaining && { kind: 'delete-awaited', address: remaining.address };
  }

  /** A deferred block or module call has turned out to have these keys. Its other instances are orphans. */
  async removeOutside(address: string, keys: Keys): Promise<Blocker | undefined> {
    const { admissions, dependencies, progress, planning } = this.#parts;
    const orphans = this.#undecided.outside(address, keys);
    if (orphans.length === 0) return undefined;
    dependencies.addOrphans(orphans);
    const misplaced = orphans.flatMap((orphan) => {
      const origin = this.#planned.records.get(orphan)?.moved_from;
      return origin !== undefined && keys.size > 0 ? movedToMissingKey(origin, orphan, orphan) : [];
    });
    if (misplaced.length > 0) return this.#giveUp(orphans, misplaced);
    const { removals, errors, unresolved } = await planRemovals(planning, orphans);
    this.unresolved.push(...unresolved);
    if (errors.length > 0 || progress.stop.aborted) return this.#giveUp(orphans, errors);
    const refusals = admissions.admit(Array.from(removals, ([orphan, { action }]) => ({ address: orphan, action })));
    if (refusals.length > 0) return this.#giveUp(orphans, refusals);
    return this.removeFirst(removals).catch((error: unknown) => this.#giveUp(orphans, diagnosticsOf(error)));
  }

  async removeLast(): Promise<void> {
    const { progress } = this.#parts;
    const { plan, options, removals } = this.#planned;
    // A partial run keeps what may still serve the rest. The plan has seen to that, except for deferred blocks.
    const isPartial = options.targets.length + plan.skipped.length > 0;
    const isHeld = isPartial && this.#last.some(({ address }) => !removals.has(address));
    if (progress.isClean && !isHeld) await this.#deleteAll(this.#last);
    for (const { address } of this.#last) progress.skip(address, { kind: 'deleted-last', address });
  }

  /** The limit cannot deadlock, because a delete starts those that it waits for. */
  #deleteAll(all: readonly PendingDelete[]): Promise<(Blocker | undefined)[]> {
    return mapConcurrently(all, CHANGES_AT_ONCE, (pending) => this.#parts.deletes.delete(pending));
  }

  #giveUp(orphans: readonly string[], problems: readonly Diagnostic[]): Blocker {
    const { deletes, progress } = this.#parts;
    for (const problem of problems) progress.fail(problem.address ?? orphans[0] ?? '', [problem]);
    const blocker: Blocker = { kind: 'delete-refused', address: problems[0]?.address ?? orphans[0] };
    for (const address of orphans) {
      deletes.cancel(address);
      progress.skip(address, blocker);
    }
    return blocker;
  }
}
