import { lastRevision, revisionsOf, triggerSourcesOf } from '../../decide/graph/record-graph.ts';
import type { InstanceRecord, StateWriter } from '../../model/record.ts';

/** The records during an apply, and the counter behind `*_triggered_by`. */
export class RecordStore {
  /** The highest revision in each block and module call. */
  readonly revisions: Map<string, number>;
  /** The clock behind `expires_after`. */
  readonly now: () => number;
  readonly #state: StateWriter;
  #lastRevision: number;

  constructor(state: StateWriter, now: () => number) {
    this.now = now;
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
    this.#lastRevision++;
    for (const source of triggerSourcesOf(address)) this.revisions.set(source, this.#lastRevision);
    return this.#lastRevision;
  }
}
