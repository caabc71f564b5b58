import type { Blocker } from '../../decide/graph/blockers.ts';
import { dependencyNames } from '../../decide/graph/dependencies.ts';
import { RecordGraph } from '../../decide/graph/record-graph.ts';
import type { RolloutPlan } from '../../decide/graph/rollout.ts';
import { protectionErrors } from '../../decide/guards/refusals.ts';
import { recipeFor } from '../../decide/scripts.ts';
import type { Desired } from '../../model/desired.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { remember } from '../../model/util/maps.ts';
import type { Slot } from '../execution/limiter.ts';
import type { Planned } from '../plan/planned.ts';
import type { Operations } from './operations.ts';
import type { TurnParts } from './turns.ts';

/** An instance whose `delete` is to run, for a removal or a replacement. */
export interface PendingDelete {
  readonly address: string;
  readonly action: 'delete' | 'replace';
  readonly desired: Desired | undefined;
  /** It waits until everything else has succeeded, so it takes nothing along. */
  readonly last?: boolean;
}

type SchedulerParts = TurnParts & { readonly operations: Operations };

/** Undefined once the instance is gone. Otherwise what to tell the instances that it depends on. */
type DeleteResult = Promise<Blocker | undefined>;

/** Runs every delete of an apply, once, and after the pending deletes of the instances that depend on it. */
export class DeleteScheduler {
  readonly #parts: SchedulerParts;
  readonly #graph: RecordGraph;
  readonly #rolloutPlan: RolloutPlan;
  readonly #ranks: ReadonlyMap<string, number>;
  readonly #pending = new Map<string, PendingDelete>();
  /** Why each of these pending deletes must not run. */
  readonly #vetoes = new Map<string, readonly Diagnostic[]>();
  readonly #started = new Map<string, DeleteResult>();
  /** By block: the deletes of its dependents. */
  readonly #dependentsDeleted = new Map<string, DeleteResult>();

  /** It goes by the plan's records, because the order must hold even as deletes take dependencies out of the state. */
  constructor({ records, rollouts }: Planned, parts: SchedulerParts) {
    this.#rolloutPlan = rollouts;
    this.#parts = parts;
    this.#graph = new RecordGraph(records);
    this.#ranks = this.#graph.deleteRanks();
  }

  /** From now on it is deleted ahead of anything that it depends on. */
  add(pending: PendingDelete): void {
    this.#pending.set(pending.address, pending);
    this.veto(pending.address, this.#protection(pending));
    this.#dependentsDeleted.clear();
  }

  cancel(address: string): void {
    this.#pending.delete(address);
    this.#vetoes.delete(address);
  }

  /** Refuses every delete that would have to take this pending one along. */
  veto(address: string, reasons: readonly Diagnostic[]): void {
    if (this.#pending.has(address) && reasons.length > 0) this.#vetoes.set(address, reasons);
  }

  /** Why this delete, or one that must come before it, may not run. Ask before `delete`, so that none of them starts. */
  refusals(pending: PendingDelete): Diagnostic[] {
    const { address } = pending;
    const forbidden = pending.last ? undefined : this.#rolloutPlan.forbidden.get(address);
    const own = forbidden ? [forbidden] : this.#protection(pending);
    if (own.length > 0 || this.#vetoes.size === 0) return own;
    const dependents = this.#graph.allDependents([address]);
    return [...this.#vetoes].flatMap(([dependent, reasons]) =>
      dependents.has(dependent) ? reasons.map((reason) => ({ ...reason, address })) : [],
    );
  }

  /** The other pending deletes that must come before these. */
  takenAlong(addresses: readonly string[]): PendingDelete[] {
    const dependents = this.#graph.allDependents(addresses);
    for (const address of addresses) dependents.delete(address);
    return [...dependents.keys()].flatMap((address) => this.#pending.get(address) ?? []);
  }

  /** Undefined unless its delete has begun, or is waiting for its dependents or a slot. */
  started(address: string): DeleteResult | undefined {
    return this.#started.get(address);
  }

  /** Reports its own failure. A replacement passes its slot and keeps it, so that its create follows at once. */
  delete(pending: PendingDelete, slot?: Slot): DeleteResult {
    this.#vetoes.delete(pending.address);
    return remember(this.#started, pending.address, () => this.#run(pending, slot));
  }

  async #run({ address, action, desired }: PendingDelete, callersSlot: Slot | undefined): DeleteResult {
    const { limiter, store, operations, progress, rollouts } = this.#parts;
    const blocker = await this.#deleteDependents(address);
    if (blocker) {
      progress.skip(address, blocker);
      return blocker;
    }
    const record = store.get(address);
    const slot = callersSlot ?? limiter.slot((record ? recipeFor(record, desired) : desired)?.settings.mutex);
    try {
      await slot.take();
      progress.start(address, action);
      const isRolling = action === 'replace' && (rollouts.covers(address) || this.#rolloutPlan.ahead.has(address));
      await operations.delete(address, desired, slot, isRolling);
      progress.deleted.add(address);
      if (action === 'delete') progress.finish(address, action);
      return undefined;
    } catch (error) {
      progress.failWith(address, error);
      return { kind: 'undeleted-dependent', address };
    } finally {
      if (!callersSlot) slot.release();
    }
  }

  #deleteDependents(address: string): DeleteResult {
    const [result, ...others] = dependencyNames(address).map((name) => this.#deleteDependentsOf(name));
    return result && others.length === 0 ? result : firstBlocker([result, ...others]);
  }

  /** A dependent that stays is passed over, but what depends on that one still goes first. */
  #deleteDependentsOf(block: string): DeleteResult {
    return remember(this.#dependentsDeleted, block, async () => {
      // On a fresh stack, so that a long chain of dependents cannot overflow it.
      await Promise.resolve();
      const rank = this.#ranks.get(block) ?? 0;
      const results = this.#graph.dependentsOf(block).map((address) => {
        if (dependencyNames(address).some((name) => (this.#ranks.get(name) ?? 0) >= rank)) return undefined;
        const pending = this.#pending.get(address);
        return pending ? this.delete(pending) : (this.started(address) ?? this.#deleteDependents(address));
      });
      return firstBlocker(results);
    });
  }

  #protection({ address, action, desired }: PendingDelete): Diagnostic[] {
    return protectionErrors(action, address, this.#parts.store.get(address), desired);
  }
}

async function firstBlocker(results: readonly (DeleteResult | undefined)[]): DeleteResult {
  return (await Promise.all(results)).find((blocker) => blocker !== undefined);
}
