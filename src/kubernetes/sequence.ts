import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Blocker } from '../decide/graph/blockers.ts';
import { append } from '../model/util/maps.ts';
import { type Orderable, turnsOf } from './order.ts';

/** Undefined if all went well. */
type Outcome = Promise<Blocker | undefined>;

export interface Entry extends Orderable {
  /** Settles once the server has the object, or it has turned out to need no change. */
  readonly sent: Outcome;
  readonly finished: Outcome;
}

/** Starts the instances of one module call step by step. It orders those that have arrived in the same turn. */
export class Sequence {
  #arrived: Entry[] = [];
  #starts: Promise<Map<Entry, Outcome>> | undefined;

  /** Settles when the entry may start, or gives what stands in its way. */
  async turn(entry: Entry): Outcome {
    this.#arrived.push(entry);
    this.#starts ??= nextTurn().then(() => this.#schedule());
    return (await this.#starts).get(entry);
  }

  #schedule(): Map<Entry, Outcome> {
    const turns = [...turnsOf(this.#arrived)];
    [this.#arrived, this.#starts] = [[], undefined];
    const byStep = new Map<number, Entry[]>();
    for (const [entry, { step }] of turns.sort((left, right) => left[1].step - right[1].step)) {
      append(byStep, step, entry);
    }
    const awaited = turns.filter(([, { readyBy }]) => Number.isFinite(readyBy));
    awaited.sort((left, right) => right[1].readyBy - left[1].readyBy);
    const starts = new Map<Entry, Outcome>();
    let before: Outcome[] = [];
    for (const [step, entries] of byStep) {
      for (let last = awaited.at(-1); last && last[1].readyBy <= step; last = awaited.at(-1)) {
        before.push(last[0].finished);
        awaited.pop();
      }
      const start = Promise.all(before).then((blockers) => blockers.find(Boolean));
      for (const entry of entries) starts.set(entry, start);
      before = entries.map(({ sent }) => sent);
    }
    return starts;
  }
}
