import { setTimeout as sleep } from 'node:timers/promises';
import { awaitsVerification, judgeExit } from '../../decide/conclude.ts';
import { compareWithBaseline, type Drift } from '../../decide/drift.ts';
import type { Links, Reading } from '../../decide/facts.ts';
import { keepIgnored } from '../../decide/inputs.ts';
import { updaterOf } from '../../decide/scripts.ts';
import type { Desired } from '../../model/desired.ts';
import { diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { sameJson } from '../../model/util/json.ts';
import { Operations } from '../apply/operations.ts';
import type { RecordStore } from '../apply/record-store.ts';
import { recordedCall } from '../execution/calls.ts';
import type { Attempt, ScriptExecutor } from '../execution/executor.ts';
import { type Slot, Stopped } from '../execution/limiter.ts';
import * as found from './findings.ts';
import { identityOf, type TestNotes } from './notes.ts';
import { ask, exists, type LaterInputs, Protection } from './protection.ts';

/** Long enough for a clock that counts seconds to move, so that a `read` that reports the time is caught. */
export const CLOCK_TICK_MS = 1050;

export interface Checking {
  readonly notes: TestNotes;
  readonly laterInputs: LaterInputs;
  /** Deletes go by the records alone. After a failure, the spec's settings may not be those that made the objects. */
  readonly byRecord: boolean;
}

/**
 * The changes of an apply, each with the checks of `shellform test` around it. They are made here, inside the
 * change, because only then does all that the instance depends on exist, and nothing that depends on it.
 */
export class CheckedOperations extends Operations {
  readonly #executor: ScriptExecutor;
  readonly #store: RecordStore;
  readonly #notes: TestNotes;
  readonly #protection: Protection;
  readonly #byRecord: boolean;

  constructor({ notes, laterInputs, byRecord }: Checking, ...parts: ConstructorParameters<typeof Operations>) {
    super(...parts);
    [this.#executor, , this.#store] = parts;
    this.#notes = notes;
    this.#protection = new Protection(this.#executor, notes, laterInputs);
    this.#byRecord = byRecord;
  }

  override async adopt(desired: Desired, links: Links, reading: Reading | undefined): Promise<InstanceRecord> {
    const record = await super.adopt(desired, links, reading);
    this.#notes.imported.add(record.id);
    this.#notes.importedAt.add(desired.address);
    this.#notes.skip(desired.address, 'it was imported, so the test ran none of its scripts but read');
    return record;
  }

  override async create(desired: Desired, links: Links, slot: Slot, earlier?: InstanceRecord): Promise<void> {
    const { address } = desired;
    const notes = this.#notes;
    // The delete of this replacement may have left its object.
    if (notes.failures.length > 0) throw new Stopped();
    const resumesOurs = earlier?.status === 'tainted' && !notes.doubtful.has(earlier.id);
    const isOurs = resumesOurs || (await this.#protection.beforeCreate(desired));
    this.#noteUnchecked(desired);
    try {
      await super.create(desired, links, slot, earlier);
    } finally {
      const record = this.#store.get(address);
      if (record && !isOurs && !isProvenOurs(record)) notes.doubtful.add(record.id);
      else if (record) notes.doubtful.delete(record.id);
      if (record && !record.scripts.delete) notes.leftBehind.add(identityOf(address, record));
    }
    if (!desired.settings.idempotent || !desired.scripts.create || notes.repeated.create.has(address)) return;
    notes.repeated.create.add(address);
    await this.#createAgain(desired, links, slot);
  }

  override async update(
    desired: Desired,
    links: Links,
    slot: Slot,
    record: InstanceRecord,
    renews?: boolean,
  ): Promise<void> {
    const { address } = desired;
    const notes = this.#notes;
    if (notes.imported.has(record.id)) throw new UserError(found.changesImported(address));
    const before = await ask(this.#executor, address, record);
    await this.#protection.beforeUpdate(keepIgnored(desired, record), record, before);
    // A read with no result may go by when the object was written, which Kubernetes gives in whole seconds.
    if (before?.answer === 'present' && !before.result) await sleep(CLOCK_TICK_MS);
    await super.update(desired, links, slot, record, renews);
    const updated = this.#store.get(address);
    if (updated && !updated.scripts.delete) notes.leftBehind.add(identityOf(address, updated));
    if (!updated?.baseline || before?.answer !== 'present' || desired.always) return;
    if (compareWithBaseline(updated, before.result)) return;
    // A read may compare the object with its inputs instead of reporting it. With the old inputs it then says stale
    // or gone, or lists what differs.
    const withOldInputs = await ask(this.#executor, address, record);
    if (withOldInputs?.answer !== 'present' || compareWithBaseline(updated, withOldInputs.result)) return;
    notes.warnings.push(found.updateUnseen(address, updaterOf(desired) ?? 'create'));
  }

  override async delete(address: string, inSpec: Desired | undefined, slot: Slot): Promise<void> {
    const notes = this.#notes;
    const record = this.#store.get(address);
    const desired = this.#byRecord ? undefined : inSpec;
    if (!record?.scripts.delete || !(await this.#mayDelete(address, record, desired))) {
      return this.#store.put(address, undefined);
    }
    try {
      await super.delete(address, desired, slot);
    } catch (error) {
      const now = this.#store.get(address);
      const answer = error instanceof Stopped ? undefined : await ask(this.#executor, address, record, desired);
      // A create that failed half way may have left nothing to delete.
      if (mayOnlySeemGone(record) && answer?.answer === 'gone') return this.#store.put(address, undefined);
      if (!now || !awaitsVerification(now) || answer?.answer !== 'failed') throw error;
      throw new UserError(found.readFailsAfterDelete(address, answer.problem));
    }
    const answer = await ask(this.#executor, address, record, desired);
    if (exists(answer)) notes.failures.push(found.stillThere(address));
    else if (answer?.answer === 'failed') notes.failures.push(found.readFailsAfterDelete(address, answer.problem));
    if (exists(answer)) return;
    await this.#deleteDouble(address, record, desired);
    if (this.#byRecord || notes.repeated.delete.has(address)) return;
    notes.repeated.delete.add(address);
    const again = await this.#runDelete(address, record, desired);
    if (again?.failure) notes.warnings.push(found.secondDeleteFails(address, again.failure, again.number));
  }

  /** As the next apply would, had this one died just before it recorded the success. */
  async #createAgain(desired: Desired, links: Links, slot: Slot): Promise<void> {
    const { address } = desired;
    const first = this.#store.get(address);
    if (!first) return;
    try {
      await super.create(desired, links, slot, { ...first, status: 'tainted' });
    } catch (error) {
      const problems = diagnosticsOf(error);
      throw problems[0] ? new UserError(found.secondCreateFails(address, problems[0])) : error;
    } finally {
      const outputs = this.#store.get(address)?.outputs;
      if (!sameJson(outputs, first.outputs)) this.#notes.firstOutputs.set(first.id, first.outputs);
    }
    const second = this.#store.get(address);
    const drift = second?.baseline && driftBetween(first, second.baseline, desired);
    if (!drift) return;
    await sleep(CLOCK_TICK_MS);
    const third = await ask(this.#executor, address, second, desired);
    const unstable = third?.answer === 'present' && compareWithBaseline(second, third.result, desired.ignoreChanges);
    throw new UserError(unstable ? found.unstableRead(address, unstable) : found.secondCreateDrifts(address, drift));
  }

  /** False if the record is to be forgotten: the object is gone, or may not be the test's. */
  async #mayDelete(address: string, record: InstanceRecord, desired: Desired | undefined): Promise<boolean> {
    const { imported, doubtful, warnings } = this.#notes;
    if (imported.has(record.id)) return false;
    const answer = await ask(this.#executor, address, record, desired);
    if (doubtful.has(record.id)) {
      const why = "its create failed, and nothing shows that an object by its name would be the test's";
      if (answer?.answer !== 'gone') warnings.push(found.notDeleted(address, why));
      return false;
    }
    if (answer?.answer !== 'gone' || mayOnlySeemGone(record)) return true;
    // A read that has never found the object may not have seen someone else's either.
    if (record.status === 'ready' && !record.baseline)
      warnings.push(found.notDeleted(address, 'read does not find it'));
    return false;
  }

  /** If a second create gave other outputs, the first ones may name an object that no record holds. */
  async #deleteDouble(address: string, record: InstanceRecord, desired: Desired | undefined): Promise<void> {
    const outputs = this.#notes.firstOutputs.get(record.id);
    const first = outputs && { ...record, outputs };
    if (!first || !exists(await ask(this.#executor, address, first, desired))) return;
    const removal = await this.#runDelete(address, first, desired);
    if (!this.#byRecord) this.#notes.failures.push(found.doubled(address));
    if (!removal?.failure) return;
    const message = `The delete script of ${address} ${removal.failure} for the object of its first create.`;
    this.#notes.warnings.push({ address, message, hint: 'Remove that one by hand.', job: removal.number });
  }

  /** Runs `delete` for an object that is not on record. */
  async #runDelete(address: string, record: InstanceRecord, desired?: Desired): Promise<Attempt | undefined> {
    const call = recordedCall('delete', address, record, desired);
    return call && this.#executor.query(call, (code) => judgeExit('delete', code, undefined));
  }

  #noteUnchecked({ address, scripts }: Desired): void {
    if (!scripts.read && (scripts.create ?? scripts.delete)) {
      this.#notes.skip(
        address,
        'it has no read, so the test could not check that the name was free, look for drift, or see it go',
      );
    }
    if (!scripts.delete && scripts.create)
      this.#notes.skip(address, 'it has no delete, so whatever its create made stays');
  }
}

function driftBetween(
  first: InstanceRecord,
  seen: NonNullable<InstanceRecord['baseline']>,
  desired: Desired,
): Drift | undefined {
  if (desired.ignoreChanges.includes('outputs')) return undefined;
  return compareWithBaseline(first, { ...seen, marks: [] }, desired.ignoreChanges);
}

/** An idempotent create that fails is tainted even if it wrote nothing, which is no proof that it made anything. */
function isProvenOurs({ status, text }: InstanceRecord): boolean {
  return status !== 'failed' && (status !== 'tainted' || text !== '');
}

/** The `read` of an object that is half made, or never got ready, may not find it. */
function mayOnlySeemGone({ status }: InstanceRecord): boolean {
  return status === 'tainted' || status === 'waiting';
}
