import { revisionsOf } from '../../decide/record-graph.ts';
import { blockOf } from '../../model/address.ts';
import type { InstanceRecord, StateWriter } from '../../model/record.ts';

/** The records during an apply, and the counter behind `*_triggered_by`. */
export class Ledger {
  /** The highest revision in each block. */
  readonly revisions: Map<string, number>;
  readonly #state: StateWriter;
  #lastRevision = 0;

  constructor(state: StateWriter) {
    this.#state = state;
    this.revisions = revisionsOf(state.current.resources);
    // A deleted instance may have had the highest, and a new one must still exceed what was seen of it.
    for (const { revision, seen_revisions: seen = {} } of state.current.resources.values()) {
      this.#lastRevision = Math.max(this.#lastRevision, revision, ...Object.values(seen));
    }
  }

  get(address: string): InstanceRecord | undefined {
    return this.#state.current.resources.get(address);
  }

  /** Undefined takes the instance off the record. */
  put(address: string, record: InstanceRecord | undefined): Promise<void> {
    return this.#state.commit([record ? { put: address, record } : { remove: address }]);
  }

  /** Stores a create or update that succeeded. Its new revision is what fires triggers, after a crash too. */
  putChanged(address: string, record: InstanceRecord): Promise<void> {
    const revision = ++this.#lastRevision;
    this.revisions.set(blockOf(address), revision);
    return this.put(address, { ...record, revision });
  }
}
