import type { Blocker } from '../../decide/graph/blockers.ts';

/** An instance of a resource, or a whole module instance. */
export class Unit {
  /** How many pieces of work are under way in it. While there is one, it may yet ask for a turn. */
  work = 0;
  /** One of its changes has started, so it goes on even if the rollout stops. */
  hasBegun = false;
  turn: Promise<Blocker | undefined> | undefined;

  readonly address: string;
  readonly index: number;

  constructor(address: string, index: number) {
    this.address = address;
    this.index = index;
  }
}

/** Gives out the turns of one rollout, in order. A unit that needs no change takes none. */
export class TurnQueue {
  readonly units: readonly Unit[];
  /** Set once no further unit may start. */
  stopped: Blocker | undefined;
  readonly #limit: number;
  readonly #firstCount: number;
  readonly #unfinishedIn: (unit: string) => string | undefined;
  readonly #holders = new Set<Unit>();
  readonly #waiting = new Map<Unit, (blocker?: Blocker) => void>();
  /** Every unit before this one has its turn or needs none. */
  #next = 0;
  #isScheduled = false;

  /** All of `first` must be done before any of `rest` starts. `unfinishedIn` names what one of them has left undone. */
  constructor(
    limit: number,
    first: readonly string[],
    rest: readonly string[],
    unfinishedIn: (unit: string) => string | undefined,
  ) {
    this.units = [...first, ...rest].map((address, index) => new Unit(address, index));
    this.#limit = limit;
    this.#firstCount = first.length;
    this.#unfinishedIn = unfinishedIn;
  }

  /** Announces work in a unit, so that later units wait for it. Its turn ends with the last of its work. */
  enter(unit: Unit): () => void {
    unit.work++;
    this.#next = Math.min(this.#next, unit.index);
    return () => {
      if (--unit.work > 0) return;
      this.#holders.delete(unit);
      unit.turn = undefined;
      if (unit.index < this.#firstCount) this.#next = Math.min(this.#next, unit.index);
      this.#schedule();
    };
  }

  /** Resolves when the unit may change, or with the reason why it may not. */
  turn(unit: Unit): Promise<Blocker | undefined> {
    unit.turn ??= new Promise((resolve) => {
      this.#waiting.set(unit, resolve);
      this.#schedule();
    });
    return unit.turn;
  }

  stop(blocker: Blocker): void {
    this.stopped ??= blocker;
    this.#schedule();
  }

  /** Waits for a turn of the event loop, by which all the work that the walk has reached is announced. */
  #schedule(): void {
    if (this.#isScheduled || this.#waiting.size === 0) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      if (!this.stopped) this.#advance();
      if (this.stopped) for (const unit of this.#waiting.keys()) this.#answer(unit, this.stopped);
    });
  }

  #advance(): void {
    for (let unit = this.units[this.#next]; unit && this.#waiting.size > 0; unit = this.units[++this.#next]) {
      if (this.#holders.has(unit)) continue;
      if (unit.work === 0) {
        const unfinished = unit.index < this.#firstCount ? this.#unfinishedIn(unit.address) : undefined;
        if (unfinished === undefined) continue;
        this.stopped = { kind: 'holds-up-rollout', address: unfinished };
        return;
      }
      if (!this.#waiting.has(unit) || !this.#hasRoomFor(unit)) return;
      this.#holders.add(unit);
      this.#answer(unit);
    }
  }

  #hasRoomFor({ index }: Unit): boolean {
    if (this.#holders.size >= this.#limit) return false;
    // The first units and the rest never hold turns together, so one holder stands for all.
    const [holder] = this.#holders;
    return holder === undefined || index < this.#firstCount || holder.index >= this.#firstCount;
  }

  #answer(unit: Unit, blocker?: Blocker): void {
    this.#waiting.get(unit)?.(blocker);
    this.#waiting.delete(unit);
  }
}
