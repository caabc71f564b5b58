// Keeps a test from changing or deleting an object that it did not make.
import { compareWithBaseline } from '../../decide/drift.ts';
import type { Reading } from '../../decide/facts.ts';
import { importCandidate } from '../../decide/import.ts';
import { isKnown } from '../../decide/inputs.ts';
import { withBaseline } from '../../decide/records.ts';
import type { Desired } from '../../model/desired.ts';
import { type Diagnostic, diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import type { Inputs, InstanceRecord } from '../../model/record.ts';
import { own } from '../../model/util/dict.ts';
import { newId, recordedCall } from '../execution/calls.ts';
import type { ScriptExecutor } from '../execution/executor.ts';
import { runRead } from '../execution/object-reader.ts';
import { changesImported, nameTaken, readFailsBeforeCreate } from './findings.ts';
import { identityOf, type TestNotes } from './notes.ts';

/** What a `read` script said, or how it failed. */
export type Answer = Reading | { readonly answer: 'failed'; readonly problem: Diagnostic };

/** What the steps still to come will ask of an instance, as far as that is known now. */
export type LaterInputs = (address: string) => Promise<readonly Desired[]>;

/** Signs that a script takes its outputs from variables or from standard input. */
const USES_OUTPUTS = /SHELLFORM_OUT_|\bstdin\b|\$\(cat\)|<&0|\$\(\s*jq(?: -\w+)* [^\s)]+\s*\)/i;

/** Undefined if the instance has no `read`. Throws what is no fault of the script, such as a missing secret. */
export async function ask(
  executor: ScriptExecutor,
  address: string,
  record: InstanceRecord,
  desired?: Desired,
): Promise<Answer | undefined> {
  const call = recordedCall('read', address, record, desired);
  try {
    return call && (await runRead(executor, call));
  } catch (error) {
    const [problem] = diagnosticsOf(error);
    if (problem?.job === undefined || problem.notStarted) throw error;
    return { answer: 'failed', problem };
  }
}

export function exists(answer: Answer | undefined): boolean {
  return answer?.answer === 'present' || answer?.answer === 'stale';
}

export class Protection {
  readonly #executor: ScriptExecutor;
  readonly #notes: TestNotes;
  readonly #laterInputs: LaterInputs;

  constructor(executor: ScriptExecutor, notes: TestNotes, laterInputs: LaterInputs) {
    this.#executor = executor;
    this.#notes = notes;
    this.#laterInputs = laterInputs;
  }

  /** Throws if the object exists. True if it is certain that whatever has its name afterwards is the test's. */
  async beforeCreate(desired: Desired): Promise<boolean> {
    const { address } = desired;
    const notes = this.#notes;
    const identity = identityOf(address, desired);
    if (notes.leftBehind.has(identity)) return true;
    const found = await this.#lookFor(desired);
    if (exists(found)) throw new UserError(nameTaken(address, 'create'));
    const usesOutputs =
      needsOutputs(desired) || (found?.answer === 'failed' && notes.missedOutputs.has(found.problem.job));
    if (usesOutputs)
      notes.skip(address, 'read uses an output of create, so the test cannot be sure that the name was free');
    else if (found?.answer === 'failed') throw new UserError(readFailsBeforeCreate(address, found.problem));
    const isFree = found?.answer === 'gone' && !usesOutputs;
    if (!isFree && notes.importedAt.has(address)) throw new UserError(changesImported(address));
    if (found?.answer !== 'gone') return false;
    notes.names.set(identity, 'free');
    await this.#lookAhead(address);
    return isFree;
  }

  /** Throws if the new inputs name another object that exists. `before` is what `read` says with the old ones. */
  async beforeUpdate(desired: Desired, record: InstanceRecord, before: Answer | undefined): Promise<void> {
    const { address } = desired;
    const identity = identityOf(address, desired);
    const known = this.#notes.names.get(identity);
    if (known === 'taken') throw new UserError(nameTaken(address, 'update'));
    if (known || !before || identity === identityOf(address, record) || needsOutputs(desired)) return;
    // These inputs were not known before the create. All that is left is to look for signs of another object.
    const found = await this.#lookFor(desired, record);
    if (found?.answer === 'gone') return;
    if (exists(found) && changesName(desired, record)) throw new UserError(nameTaken(address, 'update'));
    if (found?.answer === 'present' && before.answer === 'present') {
      const drift = compareWithBaseline(withBaseline(record, before.result), found.result, desired.ignoreChanges);
      if (drift) throw new UserError(nameTaken(address, 'update'));
    }
    const reason =
      'its new inputs were known only after its create, so the test could not check that they name the same object';
    this.#notes.skip(address, reason);
  }

  /**
   * Once the object exists, `read` cannot tell it from another that a later step's inputs name.
   * Until then, whatever it finds with those inputs is someone else's.
   */
  async #lookAhead(address: string): Promise<void> {
    const { names } = this.#notes;
    for (const later of await this.#laterInputs(address)) {
      if (!isKnown(later) || names.has(identityOf(address, later))) continue;
      // A later step may be meant to fail, as for a secret that is missing.
      const found = await this.#lookFor(later).catch((error: unknown) => void diagnosticsOf(error));
      if (found && found.answer !== 'failed') names.set(identityOf(address, later), exists(found) ? 'taken' : 'free');
    }
  }

  #lookFor(desired: Desired, record?: InstanceRecord): Promise<Answer | undefined> {
    // A read that cannot work yet would fail each retry too.
    const once = needsOutputs(desired) ? { ...desired, settings: { ...desired.settings, retry: undefined } } : desired;
    const candidate = importCandidate(record?.id ?? newId(), once);
    return ask(this.#executor, desired.address, { ...candidate, outputs: record?.outputs ?? candidate.outputs }, once);
  }
}

/** A `delete` needs nothing but the object's name and place, so a variable that it uses is a part of those. */
function changesName({ inputs, scripts }: Desired, record: InstanceRecord): boolean {
  const [before = {}, after = {}] = [record.inputs.environment, (inputs as Inputs).environment];
  return (scripts.delete?.match(/\w+/g) ?? []).some((word) => own(before, word) !== own(after, word));
}

function needsOutputs({ scripts }: Desired): boolean {
  return USES_OUTPUTS.test(scripts.read ?? '');
}
