import {
  afterDelete,
  awaitsVerification,
  conclude,
  type Intent,
  intendCreate,
  intendDelete,
  intendUpdate,
  judgeExit,
  showsOwnership,
} from '../../decide/conclude.ts';
import { renewed } from '../../decide/expiry.ts';
import type { Links, Reading } from '../../decide/facts.ts';
import { asImported, importCandidate, withFound } from '../../decide/import.ts';
import { keepIgnored } from '../../decide/inputs.ts';
import { asChanged, asReady, newRecord, restate, withBaseline, withSpec } from '../../decide/records.ts';
import { recipeFor } from '../../decide/scripts.ts';
import type { Desired } from '../../model/desired.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { InstanceRecord, Running } from '../../model/record.ts';
import { shellQuote } from '../../model/util/text.ts';
import { newId, recordedCall, recordedWaysOut, specCall } from '../execution/calls.ts';
import { type Attempt, type Prepared, type ScriptExecutor, scriptError } from '../execution/executor.ts';
import { type Slot, Stopped } from '../execution/limiter.ts';
import { runRead } from '../execution/object-reader.ts';
import type { Poller } from '../execution/poller.ts';
import { goneCheck, readyCheck } from './checks.ts';
import type { RecordStore } from './record-store.ts';

const RESULT_KEPT = 'The result is kept, and the next run on this machine reads it again.';

/** Changes one object and its record together. The caller holds a slot. A failure throws a UserError. */
export class Operations {
  readonly #executor: ScriptExecutor;
  readonly #poller: Poller;
  readonly #store: RecordStore;

  constructor(executor: ScriptExecutor, poller: Poller, store: RecordStore) {
    this.#poller = poller;
    this.#executor = executor;
    this.#store = store;
  }

  /** `earlier` is the record of a create that did not succeed. This one keeps its id and outputs. */
  async create(asWritten: Desired, links: Links, slot: Slot, earlier?: InstanceRecord): Promise<void> {
    const desired = earlier?.status === 'tainted' ? keepIgnored(asWritten, earlier) : asWritten;
    const { address, scripts } = desired;
    let record = earlier
      ? { ...withSpec(earlier, desired, links), baseline: undefined }
      : newRecord(newId(), desired, links);
    record = renewed(record, this.#store.now());
    let isOurs = earlier?.status === 'tainted';
    if (scripts.create === undefined) {
      await this.#store.putChanged(address, asChanged(record));
    } else {
      for (let count = 1; ; count++) {
        const call = specCall('create', scripts.create, desired, record);
        const script = await this.#executor.prepare({ ...call, outputs: isOurs ? record.outputs : undefined });
        const attempt = await this.#attempt(script, intendCreate(record, isOurs, runningOf(script)));
        if (attempt.failure === undefined) break;
        record = this.#store.get(address) ?? record;
        isOurs ||= showsOwnership(attempt);
        await this.#retryOrThrow(attempt, count, hintForCreate(record, desired));
      }
    }
    await this.#untilReady(desired, slot);
    await this.#takeBaseline(desired, 'create');
  }

  /** If it `renews` an expired instance, its success restarts the clock. */
  async update(asWritten: Desired, links: Links, slot: Slot, before: InstanceRecord, renews = false): Promise<void> {
    const desired = keepIgnored(asWritten, before);
    const { address, scripts } = desired;
    // Until it succeeds the object may be as it was or as it will be, and so depend on either set.
    let record: InstanceRecord = {
      ...before,
      settings: { ...before.settings, sensitive: recipeFor(before, desired).settings.sensitive },
      dependencies: [...new Set([...before.dependencies, ...links.dependencies])].sort(),
    };
    const updated = (): InstanceRecord => {
      const next = asReady({ ...withSpec(record, desired, links), baseline: undefined });
      return renews ? renewed(next, this.#store.now()) : next;
    };
    const text = scripts.update ?? scripts.create;
    if (text === undefined) {
      await this.#store.putChanged(address, asChanged(updated()));
    } else {
      for (let count = 1; ; count++) {
        const call = specCall('update', text, desired, record);
        const script = await this.#executor.prepare({ ...call, previous: before.inputs });
        const attempt = await this.#attempt(script, intendUpdate(record, updated(), runningOf(script)));
        if (attempt.failure === undefined) break;
        record = this.#store.get(address) ?? record;
        const hint = `The next apply updates it again. If it cannot be updated, pass --replace ${shellQuote(address)}.`;
        await this.#retryOrThrow(attempt, count, hint);
      }
    }
    await this.#untilReady(desired, slot);
    await this.#takeBaseline(desired, 'update');
  }

  /** Takes up the wait for an instance that an earlier run changed. With `triesRead`, its edited `read` must then find it. */
  async wait(desired: Desired, links: Links, slot: Slot, record: InstanceRecord, triesRead = false): Promise<void> {
    const restated = restate(record, desired, links);
    if (!triesRead) await this.#store.put(desired.address, restated);
    await this.#untilReady(desired, slot);
    await (triesRead ? this.restateIfFound(desired, asReady(restated)) : this.#takeBaseline(desired, 'create'));
  }

  /** With `keeps`, the instance stays on record as deleted, so that a rollout still sees that it is down. */
  async delete(address: string, desired: Desired | undefined, slot: Slot, keeps = false): Promise<void> {
    const record = this.#store.get(address);
    const call = record && recordedCall('delete', address, record, desired);
    if (!record || !call) return this.#store.put(address, undefined);
    // A slow deletion may have finished since, and many a delete fails on an object that is gone.
    if (awaitsVerification(record) && (await this.#isGone(address, record, desired))) {
      return this.#store.put(address, afterDelete(record, keeps));
    }
    const check = call.settings.verify_delete && goneCheck(address, record, desired);
    for (let count = 1; ; count++) {
      const script = await this.#executor.prepare(call);
      const running: Running = { ...runningOf(script), verifies: check && true, keeps: keeps || undefined };
      const attempt = await this.#attempt(script, intendDelete(this.#store.get(address) ?? record, running));
      if (attempt.failure === undefined) break;
      const hint = call.isRecorded
        ? recordedWaysOut(address, 'delete', desired)
        : `It stays on record. Fix the script and run again, or give the object up with "shellform state rm ${shellQuote(address)}".`;
      await this.#retryOrThrow(attempt, count, hint);
    }
    if (!check) return;
    await this.#poller.poll(check, slot);
    await this.#store.put(address, afterDelete(record, keeps));
  }

  /** Records the object that `read` found for an import. It runs no script. */
  async adopt(desired: Desired, links: Links, found: Reading | undefined): Promise<InstanceRecord> {
    const record = asImported(withFound(importCandidate(newId(), desired, links), found), desired, this.#store.now());
    await this.#store.put(desired.address, record);
    return record;
  }

  /** Records edited scripts only if the edited `read` finds the object. Otherwise the edited `delete` would miss it too. */
  async restateIfFound(desired: Desired, restated: InstanceRecord): Promise<void> {
    const { address, location } = desired;
    const call = recordedCall('read', address, restated, desired);
    const reading = call && (await runRead(this.#executor, call));
    if (reading?.answer === 'gone') {
      throw new UserError({
        message: `The edited read script of ${address} says that it is gone, so its old scripts stay on record.`,
        hint: `If the scripts are now meant for another object, pass --replace ${shellQuote(address)}.`,
        location,
      });
    }
    await this.#store.put(address, reading?.answer === 'present' ? withBaseline(restated, reading.result) : restated);
  }

  /** Records the intent, runs the script, and concludes. The intent is what holds if the run dies in between. */
  async #attempt(script: Prepared, intent: Intent): Promise<Attempt> {
    const { address, action } = script.call;
    const before = this.#store.get(address);
    let attempt: Attempt;
    try {
      await this.#store.put(address, intent);
      attempt = await this.#executor.run(script, (code, { flaw }) => judgeExit(action, code, flaw));
    } catch (error) {
      // The script did not start.
      if (error instanceof UserError) await this.#store.put(address, before);
      throw error;
    }
    // If its result cannot be read now, the intent stays on record, and the next run concludes it.
    if (!attempt.outcome.unreadable) {
      const concluded = conclude(intent, attempt, () => this.#store.nextRevision(address));
      await this.#store.put(address, concluded);
    }
    attempt.outcome.release();
    return attempt;
  }

  async #retryOrThrow(attempt: Attempt, count: number, hint: string): Promise<void> {
    if (await this.#executor.waitToRetry(attempt, count)) return;
    throw scriptError(attempt, attempt.outcome.unreadable ? RESULT_KEPT : hint);
  }

  async #isGone(address: string, record: InstanceRecord, desired: Desired | undefined): Promise<boolean> {
    const check = goneCheck(address, record, desired);
    return check !== undefined && (await this.#poller.once(check));
  }

  async #untilReady(desired: Desired, slot: Slot): Promise<void> {
    const record = this.#store.get(desired.address);
    if (record?.status !== 'waiting') return;
    const check = readyCheck(desired, record);
    if (check) await this.#poller.poll(check, slot);
    await this.#store.put(desired.address, asReady(record));
  }

  async #takeBaseline(desired: Desired, after: 'create' | 'update'): Promise<void> {
    const record = this.#store.get(desired.address);
    const call = record && recordedCall('read', desired.address, record, desired);
    if (!call) return;
    try {
      const reading = await runRead(this.#executor, call, after);
      if (reading.answer === 'present') await this.#store.put(desired.address, withBaseline(record, reading.result));
    } catch (error) {
      // The change itself is done. The next plan's read becomes the baseline.
      if (!(error instanceof Stopped)) throw error;
    }
  }
}

function runningOf({ call: { action, settings, desired }, job }: Prepared): Running {
  const hasNewSensitive = action === 'update' && desired !== undefined && desired.sensitiveTexts.length > 0;
  return {
    script: action,
    token: job.token,
    confidential: settings.secrets !== undefined || hasNewSensitive || undefined,
  };
}

function hintForCreate({ status }: InstanceRecord, { settings }: Desired): string {
  if (status === 'failed') {
    return 'It is on record as failed, and the next apply runs create again. If what it left is in the way, pass --delete-failed.';
  }
  return `It is on record as tainted, and the next apply ${settings.idempotent ? 'runs create again' : 'replaces it'}.`;
}
