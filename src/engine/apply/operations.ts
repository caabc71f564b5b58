import {
  conclude,
  type Intent,
  intendCreate,
  intendDelete,
  intendUpdate,
  judgeChange,
  type ScriptEnd,
  showsOwnership,
} from '../../decide/conclude.ts';
import type { Links, Reading } from '../../decide/facts.ts';
import { keepIgnored } from '../../decide/inputs.ts';
import { asReady, newRecord, withBaseline, withResult, withSpec } from '../../decide/records.ts';
import { recipeFor } from '../../decide/scripts.ts';
import type { Desired } from '../../model/desired.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { Inputs, InstanceRecord, Running } from '../../model/record.ts';
import { shellQuote } from '../../model/text.ts';
import { read, recordedCall, recordedWaysOut } from '../execution/calls.ts';
import { type Scripts, scriptError } from '../execution/executor.ts';
import { newId } from '../execution/id.ts';
import type { Call } from '../execution/job.ts';
import { Stopped } from '../execution/limiter.ts';
import { importCandidate } from '../execution/object-reader.ts';
import { hiddenInRecord } from '../walk/values.ts';
import type { Ledger } from './record-store.ts';

const RESULT_KEPT = 'The result is kept, and the next run on this machine reads it again.';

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
    let isOurs = earlier?.status === 'tainted';
    const script = scripts.create;
    if (script === undefined) await this.#ledger.putChanged(address, asReady(record));
    else {
      await this.#change({
        call: () => ({ ...specCall('create', script, desired, record), outputs: isOurs ? record.outputs : undefined }),
        intent: (running) => intendCreate(record, isOurs, running),
        concluded: (next, end) => {
          record = next;
          isOurs ||= showsOwnership(end);
        },
        hint: () => hintForCreate(record, desired),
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
      settings: { ...before.settings, sensitive: recipeFor(before, desired).settings.sensitive },
      dependencies: [...new Set([...before.dependencies, ...links.dependencies])].sort(),
    };
    const updated = (): InstanceRecord => asReady({ ...withSpec(record, desired, links), baseline: undefined });
    const script = scripts.update ?? scripts.create;
    if (script === undefined) await this.#ledger.putChanged(address, updated());
    else {
      await this.#change({
        call: () => ({ ...specCall('update', script, desired, record), previous: before.inputs }),
        intent: (running) => intendUpdate(record, updated(), running),
        concluded: (next) => {
          record = next;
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
    await this.#change({
      call: () => call,
      intent: (running) => intendDelete(this.#ledger.get(address) ?? record, running),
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

  async #change({ call, intent, concluded, hint }: ChangeScript): Promise<void> {
    const { address, action, settings, desired } = call();
    const hasNewSensitive = action === 'update' && desired !== undefined && desired.sensitiveTexts.length > 0;
    const confidential = settings.secrets !== undefined || hasNewSensitive || undefined;
    let before: InstanceRecord | undefined;
    let intended: Intent;
    const attempt = await this.#scripts.run({
      call,
      judge: (code, outcome) => judgeChange(action, code, outcome.flaw),
      before: (token) => {
        before = this.#ledger.get(address);
        intended = intent({ script: action, token, confidential });
        return this.#ledger.put(address, intended);
      },
      after: async (ended) => {
        if (!ended) return this.#ledger.put(address, before);
        const { ending, answered, unreadable } = ended.outcome;
        // The intent stays on record, so the next run reads the result again.
        if (unreadable) return;
        const exitCode = ending.kind === 'exit' ? ending.code : undefined;
        const end = { exitCode, failure: ended.failure, result: ended.result, answered };
        const next = conclude(intended, end, () => this.#ledger.nextRevision(address));
        if (next) concluded?.(next, end);
        await this.#ledger.put(address, next);
      },
    });
    if (attempt.failure === undefined) return;
    throw scriptError(call(), attempt, attempt.outcome.unreadable ? RESULT_KEPT : hint());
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
  /** The record while the script runs. */
  intent(running: Running): Intent;
  /** Gets the record after each attempt, for the next one to start from. */
  concluded?(record: InstanceRecord, end: ScriptEnd): void;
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
