import type { Blocker } from '../../decide/graph/blockers.ts';
import { byUnit, possibleUnits, type Rollout } from '../../model/rollout.ts';
import { TurnQueue, type Unit } from './queue.ts';

interface Place {
  readonly queue: TurnQueue;
  readonly unit: Unit;
}

/**
 * The rollouts of one run. An instance may lie in several, such as its own and its module call's.
 * Turns are taken from the outermost inwards, and before any slot or mutex, so that they cannot deadlock.
 */
export class Rollouts {
  readonly #places = new Map<string, Place>();
  readonly #first: ReadonlyMap<string, readonly string[]>;
  readonly #isUnfinished: (address: string) => boolean;

  /** The units of the instances in `first` go first. No other starts while one of those `isUnfinished`. */
  constructor(first: Iterable<string> = [], isUnfinished: (address: string) => boolean = () => false) {
    this.#first = byUnit(first);
    this.#isUnfinished = isUnfinished;
  }

  add({ limit = 1, units }: Rollout): void {
    const first = units.filter((unit) => this.#first.has(unit));
    const rest = units.filter((unit) => !this.#first.has(unit));
    const queue = new TurnQueue(limit, first, rest, (unit) => this.#first.get(unit)?.find(this.#isUnfinished));
    for (const unit of queue.units) this.#places.set(unit.address, { queue, unit });
  }

  covers(address: string): boolean {
    return this.#around(address).length > 0;
  }

  /** Announces work in a unit. Call the result when that work has ended. */
  enter(unit: string): (() => void) | undefined {
    const place = this.#places.get(unit);
    return place?.queue.enter(place.unit);
  }

  /** Resolves when this instance may change, or with the reason why it may not. */
  async turn(address: string): Promise<Blocker | undefined> {
    for (const { queue, unit } of this.#around(address)) {
      const blocker = await queue.turn(unit);
      if (blocker) return blocker;
    }
    return undefined;
  }

  /** Why an instance that has its turn may not start after all: another failed while it waited for a slot. */
  blockerOf(address: string): Blocker | undefined {
    return this.#around(address).find(({ queue, unit }) => queue.stopped && !unit.hasBegun)?.queue.stopped;
  }

  started(address: string): void {
    for (const { unit } of this.#around(address)) unit.hasBegun = true;
  }

  /** Its change failed or was skipped, so no further unit starts in the rollouts that it lies in. */
  stoppedAt(address: string): void {
    for (const { queue } of this.#around(address)) queue.stop({ kind: 'stopped-rollout', address });
  }

  #around(address: string): Place[] {
    return this.#places.size === 0 ? [] : possibleUnits(address).flatMap((unit) => this.#places.get(unit) ?? []);
  }
}
