import type { Links, Reading } from '../../decide/facts.ts';
import { keepIgnored } from '../../decide/inputs.ts';
import { asReady, newRecord, withBaseline, withResult, withSpec } from '../../decide/records.ts';
import { recipeFor } from '../../decide/scripts.ts';
import type { Desired } from '../../model/desired.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { Inputs, InstanceRecord } from '../../model/record.ts';
import { shellQuote } from '../../model/text.ts';
import { read, recordedCall, recordedWaysOut } from '../execution/calls.ts';
import { type Attempt, judgeExit, type Scripts, scriptError } from '../execution/executor.ts';
import { newId } from '../execution/id.ts';
import type { Call } from '../execution/job.ts';
import { Stopped } from '../execution/limiter.ts';
import { importCandidate } from '../execution/object-reader.ts';
import { hiddenInRecord } from '../walk/values.ts';
import type { Ledger } from './record-store.ts';

/**
 * Changes one object and its record together. Before a script starts, the record is made to say what
 * would be true if the run died during it, so a crash needs no repair. A failure throws a UserError.
 */
export class Operations {
  readonly #scripts: Scripts;
  readonly #ledger: Ledger;

  constructor(scripts: Scripts, ledger: Ledger) {
    this.#scripts = scripts;
    this.#ledger = ledger;
  }

  /** `earlier` is the record of an attempt that this one goes on from. */
  async create(asWritten: Desired, links: Links, earlier?: InstanceRecord): Promise<void> {
    const desired = earlier?.status === 'tainted' ? keepIgnored(asWritten, earlier) : asWritten;
    const { address, scripts } = desired;
    let record = earlier
      ? { ...withSpec(earlier, desired, links), baseline: undefined }
      : newRecord(newId(), desired, links);
    let hasWritten = earlier?.status === 'tainted';
    const unfinished = (cause: string): InstanceRecord => {
      const status = hasWritten || desired.settings.idempotent ? 'tainted' : 'failed';
      return { ...record, status, cause: `its create ${cause}`, running: undefined };
    };
    const script = scripts.create;
    if (script === undefined) await this.#ledger.putChanged(address, asReady(record));
    else {
      await this.#change({
        call: () => ({
          ...specCall('create', script, desired, record),
          outputs: hasWritten ? record.outputs : undefined,
        }),
        intent: () => unfinished('was interrupted'),
        conclude: ({ failure, result, outcome: { answered, ending } }) => {
          record = withResult(record, result);
          hasWritten ||= answered || (ending.kind === 'exit' && ending.code === 0);
          return failure
            ? this.#ledger.put(address, unfinished(failure))
            : this.#ledger.putChanged(address, asReady(record));
        },
        hint: () => hintForCreate(unfinished('failed'), desired),
      });
    }
    await this.#readBack(desired, 'create');
  }

  async update(asWritten: Desired, links: Links, before: InstanceRecord): Promise<void> {
    const desired = keepIgnored(asWritten, before);
    const { address, scripts } = desired;
    // Until it succeeds the object may be as it was or as it will be, and so depend on either set.
    let record: InstanceRecord = {
      ...before,
      status: 'updating',
      settings: { ...before.settings, sensitive: recipeFor(before, desired).settings.sensitive },
      dependencies: [...new Set([...before.dependencies, ...links.dependencies])].sort(),
      running: undefined,
    };
    const updated = (): InstanceRecord => asReady({ ...withSpec(record, desired, links), baseline: undefined });
    const script = scripts.update ?? scripts.create;
    if (script === undefined) await this.#ledger.putChanged(address, updated());
    else {
      await this.#change({
        call: () => ({ ...specCall('update', script, desired, record), previous: before.inputs }),
        intent: () => ({ ...record, cause: 'its last update was interrupted' }),
        conclude: ({ failure, result }) => {
          record = withResult(record, result);
          if (!failure) return this.#ledger.putChanged(address, updated());
          return this.#ledger.put(address, { ...record, cause: `its last update ${failure}` });
        },
        hint: () => `The next apply updates it again. If it cannot be updated, pass --replace ${shellQuote(address)}.`,
      });
    }
    await this.#readBack(desired, 'update');
  }

  async delete(address: string, desired: Desired | undefined): Promise<void> {
    const record = this.#ledger.get(address);
    const call = record && recordedCall('delete', address, record, desired);
    if (!record || !call) return this.#ledger.put(address, undefined);
    const tainted = (cause: string): InstanceRecord => ({
      ...record,
      status: 'tainted',
      cause: `its delete ${cause}`,
      running: undefined,
    });
    let left: InstanceRecord | undefined = record;
    await this.#change({
      call: () => call,
      judge: (code) => judgeExit(code, { flaw: undefined }),
      intent: () => tainted('was interrupted'),
      conclude: ({ failure, outcome }) => {
        // A delete that exits by itself has refused, and has left the object as it was.
        if (!failure) left = undefined;
        else if (outcome.ending.kind !== 'exit') left = tainted(failure);
        return this.#ledger.put(address, left);
      },
      hint: () =>
        call.isRecorded
          ? recordedWaysOut(address, 'delete', desired)
          : `It stays on record. Fix the script and run again, or give the object up with "shellform state rm ${shellQuote(address)}".`,
    });
  }

  async adopt(desired: Desired, links: Links, found: Reading | undefined): Promise<InstanceRecord> {
    const candidate = withSpec(importCandidate(newId(), desired), desired, links);
    const result = found?.answer === 'gone' ? undefined : found?.result;
    const record = found?.answer === 'present' ? withBaseline(candidate, result) : withResult(candidate, result);
    await this.#ledger.put(desired.address, record);
    return record;
  }

  /** If the edited `read` cannot find the object, the edited `delete` would miss it too. */
  async restateIfFound(desired: Desired, restated: InstanceRecord): Promise<void> {
    const { address, location } = desired;
    const call = recordedCall('read', address, restated, desired);
    const reading = call && (await read(this.#scripts, call));
    if (reading?.answer === 'gone') {
      throw new UserError({
        message: `The edited read script of ${address} says that it is gone, so its old scripts stay on record.`,
        hint: `If the scripts are now meant for another object, pass --replace ${shellQuote(address)}.`,
        location,
      });
    }
    await this.#ledger.put(address, reading?.answer === 'present' ? withBaseline(restated, reading.result) : restated);
  }

  async #change({ call, judge = judgeExit, intent, conclude, hint }: ChangeScript): Promise<void> {
    const { address, action, settings, desired } = call();
    const hasNewSensitive = action === 'update' && desired !== undefined && desired.sensitiveTexts.length > 0;
    const confidential = settings.secrets !== undefined || hasNewSensitive || undefined;
    let before: InstanceRecord | undefined;
    const attempt = await this.#scripts.run({
      call,
      judge,
      before: (token) => {
        before = this.#ledger.get(address);
        return this.#ledger.put(address, { ...intent(), running: { script: action, token, confidential } });
      },
      after: (ended) => (ended ? conclude(ended) : this.#ledger.put(address, before)),
    });
    if (attempt.failure !== undefined) throw scriptError(call(), attempt, hint());
  }

  async #readBack(desired: Desired, after: 'create' | 'update'): Promise<void> {
    const record = this.#ledger.get(desired.address);
    const call = record && recordedCall('read', desired.address, record, desired);
    if (!call) return;
    try {
      const reading = await read(this.#scripts, call, after);
      if (reading.answer === 'present') await this.#ledger.put(desired.address, withBaseline(record, reading.result));
    } catch (error) {
      // The change itself is done. The next plan's read becomes the baseline.
      if (!(error instanceof Stopped)) throw error;
    }
  }
}

interface ChangeScript {
  call(): Call;
  judge?: typeof judgeExit;
  /** The record while the script runs. */
  intent(): InstanceRecord;
  /** Stores how an attempt ended. */
  conclude(attempt: Attempt): Promise<void>;
  hint(): string;
}

function specCall(action: 'create' | 'update', script: string, desired: Desired, record: InstanceRecord): Call {
  const { address, settings, sensitiveTexts } = desired;
  const hidden = [...sensitiveTexts, ...hiddenInRecord(record)];
  return {
    address,
    action,
    script,
    id: record.id,
    inputs: desired.inputs as Inputs,
    settings,
    outputs: record.outputs,
    desired,
    hidden,
  };
}

function hintForCreate({ status }: InstanceRecord, { settings }: Desired): string {
  if (status === 'failed') {
    return 'It is on record as failed, and the next apply runs create again. If what it left is in the way, pass --delete-failed.';
  }
  return `It is on record as tainted, and the next apply ${settings.idempotent ? 'runs create again' : 'replaces it'}.`;
}
