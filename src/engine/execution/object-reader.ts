import { statusOf } from '../../decide/decide.ts';
import type { Observation, Reading } from '../../decide/facts.ts';
import { isKnown } from '../../decide/inputs.ts';
import { newRecord } from '../../decide/records.ts';
import type { Desired } from '../../model/desired.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { UNKNOWN } from '../../model/value.ts';
import type { Upstream } from '../walk/upstream.ts';
import { read, recordedCall } from './calls.ts';
import type { Tools } from './data-sources.ts';
import type { Call } from './job.ts';
import { Stopped } from './limiter.ts';

export interface ReadPolicy {
  readonly refresh: boolean;
  readonly deleteFailed: boolean;
}

/** Each answer by address, with `import ` in front for an import's. Null stands for an error that was put off. */
export type Readings = Map<string, Reading | null>;

type Pending = Pick<Upstream, 'pending' | 'remade'>;
const AFTER_REMAKE = 'it is read again after what it depends on is made anew';
const SETTLED: Pending = { pending: false, remade: false };

/** Asks `read` whatever the decision table needs to know. */
export class Reader {
  readonly #tools: Tools;
  readonly #policy: ReadPolicy;
  readonly #readings: Readings;

  constructor(tools: Tools, policy: ReadPolicy, readings: Readings = new Map()) {
    this.#tools = tools;
    this.#policy = policy;
    this.#readings = readings;
  }

  /** During an apply nothing upstream is pending any more, so nothing is put off. */
  async observe(desired: Desired, record: InstanceRecord | undefined, upstream = SETTLED): Promise<Observation> {
    const status = record && statusOf(record, this.#policy.deleteFailed);
    if (status === 'tainted' || (status === 'updating' && !upstream.remade)) return {};
    const imports = desired.import !== undefined;
    if (!record || (imports && status === 'failed')) return imports ? this.#search(desired, upstream) : {};
    const call = this.#policy.refresh ? recordedCall('read', desired.address, record, desired) : undefined;
    if (!call) return {};
    if (status === 'updating') return { readLater: AFTER_REMAKE };
    const reading = await this.#ask(desired.address, call, upstream.pending);
    if (!reading) return { readLater: 'its read failed, and runs again after what it depends on has changed' };
    if (upstream.remade) return { reading, readLater: AFTER_REMAKE };
    return reading.answer === 'gone' && imports ? { reading, ...(await this.#search(desired, upstream)) } : { reading };
  }

  /** The read that the plan put off. Of a half-updated object it asks only whether it is still there. */
  async observeAgain(desired: Desired, record: InstanceRecord | undefined): Promise<Observation> {
    if (record?.status !== 'updating') return this.observe(desired, record);
    const call = recordedCall('read', desired.address, record, desired);
    const reading = call && (await this.#ask(desired.address, call, true));
    return reading?.answer === 'gone' ? { reading } : {};
  }

  /** For an instance that is to go. Undefined if it is not asked, or if `tolerant` and it fails. */
  async readRemoved(call: Call | undefined, tolerant: boolean): Promise<Reading | undefined> {
    return call && this.#policy.refresh ? this.#ask(call.address, call, tolerant) : undefined;
  }

  async #search(desired: Desired, upstream: Pending): Promise<Observation> {
    const later = { readLater: 'it is imported instead if read finds it during the apply' };
    if (upstream.remade || desired.import === UNKNOWN || !isKnown(desired)) return later;
    const call = recordedCall('read', desired.address, importCandidate('', desired), desired);
    const found = call && (await this.#ask(`import ${desired.address}`, call, upstream.pending));
    return upstream.pending && (!found || found.answer === 'gone') ? later : { found };
  }

  async #ask(key: string, call: Call, tolerant: boolean): Promise<Reading | undefined> {
    if (!this.#readings.has(key)) {
      const { gate, scripts } = this.#tools;
      const reading = await gate
        .pass(call.settings.mutex, () => read(scripts, call))
        .catch((error: unknown) => {
          if (tolerant && error instanceof UserError && !(error instanceof Stopped)) return null;
          throw error;
        });
      this.#readings.set(key, reading);
    }
    return this.#readings.get(key) ?? undefined;
  }
}

/** The record that an object would have if it were imported, before `read` adds to it. */
export function importCandidate(id: string, desired: Desired): InstanceRecord {
  const outputs = desired.import === UNKNOWN ? {} : (desired.import ?? {});
  return { ...newRecord(id, desired, { dependencies: [], revisions: {} }), outputs };
}
