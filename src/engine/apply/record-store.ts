import { lastRevision, revisionsOf } from '../../decide/record-graph.ts';
import { blockOf } from '../../model/address.ts';
import type { InstanceRecord, StateWriter } from '../../model/record.ts';

/** The records during an apply, and the counter behind `*_triggered_by`. */
export class RecordStore {
  /** The highest revision in each block. */
  readonly revisions: Map<string, number>;
  readonly #state: StateWriter;
  #lastRevision: number;

  constructor(state: StateWriter) {
    this.#state = state;
    this.revisions = revisionsOf(state.current.resources);
    this.#lastRevision = lastRevision(state.current.resources);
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
    return this.put(address, { ...record, revision: this.nextRevision(address) });
  }

  nextRevision(address: string): number {
    this.revisions.set(blockOf(address), ++this.#lastRevision);
    return this.#lastRevision;
  }
}
