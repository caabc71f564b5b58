import type { Records } from '../../decide/graph/record-graph.ts';
import { isKnown } from '../../decide/inputs.ts';
import { parseAddress } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { UNKNOWN, type Value } from '../../model/value.ts';
import type { Run } from '../run.ts';
import { resourceConcealer } from './conceal.ts';
import { isDeclared } from './lookup.ts';
import { locate } from './traversal.ts';
import { pendingValue, recordedValue } from './values.ts';
import type { InstanceNode, InstanceVisitor, Visited } from './visitor.ts';
import { Walk } from './walk.ts';

type DataReader = (desired: Desired) => Promise<Value>;

/**
 * The spec evaluated against what is on record, changing nothing. What is not on record is unknown,
 * and so are data sources unless there is a reader for them.
 */
export class RecordedView implements InstanceVisitor {
  readonly walk: Walk;
  /** What went wrong in the nodes visited so far. */
  readonly problems: Diagnostic[] = [];
  readonly #records: Records;
  readonly #readData: DataReader | undefined;

  constructor(run: Run, records: Records, readData?: DataReader) {
    this.#records = records;
    this.#readData = readData;
    this.walk = new Walk(run.configuration, this, { conceal: resourceConcealer(run, records) });
  }

  visit(node: InstanceNode): Promise<Visited> | Visited {
    return node.block.kind === 'data' ? this.#data(node) : this.#resource(node);
  }

  failed(_address: string, diagnostics: readonly Diagnostic[]): void {
    this.problems.push(...diagnostics);
  }

  /** What the spec can still tell about an instance, even one that it no longer has. */
  async desiredFor(address: string): Promise<Desired | undefined> {
    const parsed = parseAddress(address);
    if (!isDeclared(this.walk.root.module, parsed)) return undefined;
    return (await locate(this.walk, parsed))?.node.evaluate('lenient');
  }

  #resource(node: InstanceNode): Visited {
    const desired = node.evaluate('lenient');
    const record = this.#records.get(node.address);
    if (!record) return { value: pendingValue(UNKNOWN, desired.environment), pending: true };
    const sensitive = record.settings.sensitive ?? desired.settings.sensitive;
    return { value: recordedValue({ ...record, settings: { ...record.settings, sensitive } }, desired) };
  }

  async #data(node: InstanceNode): Promise<Visited> {
    if (!this.#readData || node.upstream.pending) return { value: UNKNOWN };
    const desired = node.evaluate();
    return { value: isKnown(desired) ? await this.#readData(desired) : UNKNOWN };
  }
}
