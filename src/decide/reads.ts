// When an instance's `read` runs, and what its exit code means.
import type { Desired } from '../model/desired.ts';
import type { GoneOn, InstanceRecord } from '../model/record.ts';
import { UNKNOWN } from '../model/value.ts';
import { statusOf } from './decide.ts';
import type { Observation, Reading } from './facts.ts';
import { isKnown } from './inputs.ts';
import { hasScript } from './scripts.ts';

export const READ_EXIT_CODES = { present: 0, gone: 44, stale: 45 } as const;
export const DEFAULT_GONE_ON: GoneOn = [READ_EXIT_CODES.gone];

export interface ReadPolicy {
  /** False with `--no-refresh`. */
  readonly refresh: boolean;
  readonly deleteFailed: boolean;
}

export interface ReadConditions extends ReadPolicy {
  /** In a plan: a dependency has yet to change. */
  readonly pending?: boolean;
  /** In a plan: a dependency is to be made anew, which may take this object with it. */
  readonly remade?: boolean;
  /** In an apply: the plan put this read off. */
  readonly postponed?: boolean;
}

/** A `read` to run: with the recorded inputs, or with the spec's to look for an object to import. */
export interface ReadRequest {
  readonly inputs: 'recorded' | 'spec';
  /** Its failure is no error. */
  readonly mayFail: boolean;
}

/** The answers so far. Null stands for a read that failed, and was allowed to. */
export type ReadAnswers = { [inputs in ReadRequest['inputs']]?: Reading | null };

const AFTER_REMAKE = 'it is read again after what it depends on is made anew';
const AFTER_CHANGE = 'its read failed, and runs again after what it depends on has changed';
const IMPORT_LATER = 'it is imported instead if read finds it during the apply';

/** Gives the next `read` to run, or the observation once `answers` holds all that `decide` needs. */
export function nextRead(
  desired: Desired,
  record: InstanceRecord | undefined,
  conditions: ReadConditions,
  answers: ReadAnswers,
): ReadRequest | Observation {
  const { refresh, deleteFailed, pending = false, remade, postponed } = conditions;
  const imports = desired.import !== undefined;
  const status = record && statusOf(record, deleteFailed);
  if (!record || (imports && status === 'failed')) return imports ? lookForImport(desired, conditions, answers) : {};
  if (status === 'tainted' || !refresh || !hasScript('read', record, desired)) return {};

  const reading = answers.recorded;
  // A half-updated object is updated again whatever it looks like, so all that matters is whether it is gone.
  // The same holds for one that is not ready, whose read may well fail.
  if (status === 'updating' || status === 'waiting') {
    if (!postponed) return remade ? { readLater: AFTER_REMAKE } : {};
    if (reading === undefined) return { inputs: 'recorded', mayFail: true };
    return reading?.answer === 'gone' ? { reading } : {};
  }
  if (reading === undefined) return { inputs: 'recorded', mayFail: pending };
  if (reading === null) return { readLater: AFTER_CHANGE };
  if (remade) return { reading, readLater: AFTER_REMAKE };
  if (reading.answer !== 'gone' || !imports) return { reading };
  const search = lookForImport(desired, conditions, answers);
  return 'inputs' in search ? search : { reading, ...search };
}

function lookForImport(
  desired: Desired,
  { pending = false, remade }: ReadConditions,
  { spec: found }: ReadAnswers,
): ReadRequest | Observation {
  if (remade || desired.import === UNKNOWN || !isKnown(desired)) return { readLater: IMPORT_LATER };
  if (found === undefined) return { inputs: 'spec', mayFail: pending };
  return pending && (!found || found.answer === 'gone') ? { readLater: IMPORT_LATER } : { found: found ?? undefined };
}

/** What a `read` that exited by itself has said. Undefined if the code is none of its answers. */
export function answerOf(code: number, isEmpty: boolean, goneOn = DEFAULT_GONE_ON): Reading['answer'] | undefined {
  if (code === 0) return isEmpty && goneOn.includes('empty') ? 'gone' : 'present';
  if (goneOn.includes(code)) return 'gone';
  return code === READ_EXIT_CODES.stale ? 'stale' : undefined;
}
