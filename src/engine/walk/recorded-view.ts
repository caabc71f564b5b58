import type { MarkedResult } from '../../decide/facts.ts';
import { isKnown } from '../../decide/inputs.ts';
import type { Records } from '../../decide/record-graph.ts';
import { parseAddress } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { UNKNOWN } from '../../model/value.ts';
import type { Configuration } from '../configuration/configuration.ts';
import { dataValue } from '../execution/calls.ts';
import { isDeclared } from '../walk/lookup.ts';
import { pendingValue, recordedValue } from '../walk/values.ts';
import { Walk } from '../walk/walk.ts';
import { locate } from './traversal.ts';
import type { Settled, Step } from './visitor.ts';

export type DataReader = (desired: Desired) => Promise<MarkedResult>;

/**
 * The spec evaluated against what is on record, changing nothing. What is not on record is unknown,
 * and so are data sources unless there is a reader for them.
 */
export class RecordedView {
  readonly walk: Walk;
  /** What went wrong in the nodes settled so far. */
  readonly problems: Diagnostic[] = [];
  readonly #records: Records;
  readonly #readData: DataReader | undefined;

  constructor(configuration: Configuration, records: Records, readData?: DataReader) {
    this.#records = records;
    this.#readData = readData;
    this.walk = new Walk(configuration, {
      settle: (step) => (step.block.kind === 'data' ? this.#data(step) : this.#resource(step)),
      failed: (_, diagnostics) => this.problems.push(...diagnostics),
    });
  }

  /** What the spec can still tell about an instance, even one that it no longer has. */
  async desiredFor(address: string): Promise<Desired | undefined> {
    const parsed = parseAddress(address);
    if (!isDeclared(this.walk.root.module, parsed)) return undefined;
    return (await locate(this.walk, parsed))?.step.desire('lenient');
  }

  #resource(step: Step): Settled {
    const desired = step.desire('lenient');
    const record = this.#records.get(step.address);
    if (!record) return { value: pendingValue(UNKNOWN, desired.environment), pending: true };
    const sensitive = record.settings.sensitive ?? desired.settings.sensitive;
    return { value: recordedValue({ ...record, settings: { ...record.settings, sensitive } }, desired) };
  }

  async #data(step: Step): Promise<Settled> {
    if (!this.#readData || step.upstream.pending) return { value: UNKNOWN };
    const desired = step.desire();
    return { value: isKnown(desired) ? dataValue(await this.#readData(desired), desired) : UNKNOWN };
  }
}
