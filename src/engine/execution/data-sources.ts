import type { MarkedResult } from '../../decide/facts.ts';
import { isKnown } from '../../decide/inputs.ts';
import type { Records } from '../../decide/record-graph.ts';
import { parseAddress } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { UserError } from '../../model/diagnostic.ts';
import { remember } from '../../model/maps.ts';
import type { InstanceRecord, Result } from '../../model/record.ts';
import type { Run } from '../run.ts';
import { RecordedView } from '../walk/recorded-view.ts';
import { locate } from '../walk/traversal.ts';
import { hiddenInRecord, hiddenInResult } from '../walk/values.ts';
import { readData } from './calls.ts';
import { Scripts } from './executor.ts';
import { Gate } from './limiter.ts';
import { secretsInEnvironment } from './secrets.ts';

/** What every phase of a run needs in order to run scripts against one set of records. */
export class Tools {
  readonly run: Run;
  readonly gate: Gate;
  readonly scripts: Scripts;
  /** The data sources read so far. */
  readonly data: Map<string, MarkedResult>;
  readonly #records: Records;
  #view: RecordedView | undefined;
  readonly #forSecrets = new Map<string, Promise<MarkedResult>>();

  /** `records` may be live. `stop` closes the gate, and may do so before the run's own signal. */
  constructor(run: Run, records: Records, data = new Map<string, MarkedResult>(), stop = run.signal) {
    this.run = run;
    this.gate = new Gate(run.parallelism, stop);
    this.scripts = new Scripts(run, (address) => this.#resultOf(address));
    this.data = data;
    this.#records = records;
  }

  /** Reads a data source unless it has been read. */
  readonly readData = async (desired: Desired): Promise<MarkedResult> => {
    this.conceal(desired);
    const known = this.data.get(desired.address);
    const result = known ?? (await this.gate.pass(desired.settings.mutex, () => readData(this.scripts, desired)));
    this.data.set(desired.address, result);
    this.#concealAll(hiddenInResult(result, desired.settings.sensitive));
    return result;
  };

  /** Has all that is sensitive about an instance masked, before anything of it is run or shown. */
  conceal(desired: Desired | undefined, record?: InstanceRecord): void {
    if (desired) this.#concealAll([...desired.sensitiveTexts, ...secretsInEnvironment(this.run, desired.settings)]);
    if (!record) return;
    this.#concealAll(secretsInEnvironment(this.run, record.settings));
    this.#concealAll(hiddenInRecord(record, desired?.settings.sensitive ?? record.settings.sensitive));
  }

  concealRecords(): void {
    for (const record of this.#records.values()) this.conceal(undefined, record);
  }

  #concealAll(texts: readonly string[]): void {
    for (const text of texts) this.run.observer.conceal(text);
  }

  async #resultOf(address: string): Promise<Result | undefined> {
    const parsed = parseAddress(address);
    if (parsed.block?.kind !== 'data') return this.#records.get(address);
    if (this.data.has(address)) return this.data.get(address);
    // A delete needs its secret before the walk gets there, perhaps from a module instance that is gone.
    this.#view ??= new RecordedView(this.run.configuration, this.#records, (desired) => this.#readForSecret(desired));
    const found = await locate(this.#view.walk, parsed);
    if (found?.step.upstream.blocked) throw new UserError(this.#view.problems);
    const desired = found?.step.desire();
    return desired && isKnown(desired) ? this.#readForSecret(desired) : undefined;
  }

  /** Not through the gate: the script that waits for the secret has the slot already. */
  #readForSecret(desired: Desired): Promise<MarkedResult> {
    this.conceal(desired);
    return remember(this.#forSecrets, desired.address, () => readData(this.scripts, desired));
  }
}
