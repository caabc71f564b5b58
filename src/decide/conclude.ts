// What a record says while a `create`, `update` or `delete` runs, and what it says afterwards.
// A live run and the recovery after a crash both go through `conclude`.
import type { InstanceRecord, Running, ScriptName, UpdateTarget } from '../model/record.ts';
import type { MarkedResult } from './facts.ts';
import { asChanged, asReady, isResultPath, sortedPaths, withResult } from './records.ts';

/** A record as it is stored just before a script starts. It stays that way if the run dies before the script ends. */
export type Intent = InstanceRecord & { readonly running: Running };

export interface ScriptEnd {
  /** Undefined unless the script exited by itself. */
  readonly exitCode: number | undefined;
  /** What went wrong, as in "exited with 1". Undefined if the script succeeded. */
  readonly failure: string | undefined;
  readonly result: MarkedResult | undefined;
  /** It wrote a result, which shows that it got as far as making an object. */
  readonly answered: boolean;
}

export const INTERRUPTED = 'was interrupted';
const DELETED = 'it was deleted to be replaced, and has not been made again';
/** Starts the cause of every delete that did not finish. Stored records, format 1 included, have no other sign of that. */
const ITS_DELETE = 'its delete';
const UNVERIFIED = `${ITS_DELETE} ran, but read has not said that it is gone`;

/** `isOurs` is true if an earlier attempt has shown that the object is this instance's own. */
export function intendCreate(record: InstanceRecord, isOurs: boolean, running: Running): Intent {
  const status = isOurs || record.settings.idempotent ? 'tainted' : 'failed';
  return { ...record, status, cause: `its create ${INTERRUPTED}`, running };
}

/** `updated` is the record as the spec now describes it. It takes effect only if the script succeeds. */
export function intendUpdate(record: InstanceRecord, updated: InstanceRecord, running: Running): Intent {
  const { text, outputs, baseline, ...target } = asReady(updated);
  return { ...record, status: 'updating', cause: `its last update ${INTERRUPTED}`, running: { ...running, target } };
}

export function intendDelete(record: InstanceRecord, running: Running): Intent {
  const earlier = record.running?.script === 'delete' ? undefined : record.running;
  const was = { status: record.status, cause: record.cause, running: earlier };
  return { ...record, status: 'tainted', cause: `${ITS_DELETE} ${INTERRUPTED}`, running: { ...running, was } };
}

/** What went wrong with a script that exited by itself, if anything. Nothing uses the result of a `delete`. */
export function judgeExit(script: ScriptName, code: number, flaw: string | undefined): string | undefined {
  if (code !== 0) return `exited with ${code}`;
  return flaw && script !== 'delete' ? `wrote a result that ${flaw}` : undefined;
}

/**
 * The record once its script has ended, or undefined if the object is deleted. `nextRevision` is
 * called for a create or update that succeeded: the new revision is what fires triggers.
 */
export function conclude(intent: Intent, end: ScriptEnd, nextRevision: () => number): InstanceRecord | undefined {
  const { script, target, was, verifies, keeps } = intent.running;
  const { exitCode, failure, result, answered } = end;
  const record = { ...intent, running: undefined };
  if (script === 'delete') {
    if (!failure) return verifies ? { ...record, cause: UNVERIFIED } : afterDelete(record, keeps);
    // A delete that exits by itself has refused, and has left the object as it was.
    if (exitCode !== undefined && was) return { ...record, status: was.status, cause: was.cause, running: was.running };
    return { ...record, cause: `${ITS_DELETE} ${failure}` };
  }
  if (!failure) {
    return { ...asChanged(withResult(target ? atTarget(record, target) : record, result)), revision: nextRevision() };
  }
  if (script === 'update') return { ...withResult(record, result), cause: `its last update ${failure}` };
  const status = showsOwnership({ exitCode, answered }) ? 'tainted' : record.status;
  return { ...withResult(record, result), status, cause: `its create ${failure}` };
}

/** What is left on record of an object that is gone. With `keeps`, a rollout can still see that it is down. */
export function afterDelete(record: InstanceRecord, keeps: boolean | undefined): InstanceRecord | undefined {
  return keeps ? { ...record, status: 'tainted', cause: DELETED, running: undefined } : undefined;
}

/** Whether this is the record that `afterDelete` keeps, which has no object. */
export function isDeleted({ cause }: InstanceRecord): boolean {
  return cause === DELETED;
}

/** Whether a delete has begun and not finished, so that part of the object may be gone. */
export function isHalfDeleted({ cause }: InstanceRecord): boolean {
  return cause?.startsWith(`${ITS_DELETE} `) ?? false;
}

/** Whether its delete has succeeded, so that it leaves the record as soon as `read` says that it is gone. */
export function awaitsVerification({ cause }: InstanceRecord): boolean {
  return cause === UNVERIFIED;
}

/** A create that wrote nothing and did not exit with 0 may have stumbled on someone else's object. */
export function showsOwnership({ exitCode, answered }: Pick<ScriptEnd, 'exitCode' | 'answered'>): boolean {
  return answered || exitCode === 0;
}

function atTarget(record: InstanceRecord, target: UpdateTarget): InstanceRecord {
  const paths = [...(target.sensitive_paths ?? []), ...(record.sensitive_paths ?? []).filter(isResultPath)];
  return { ...target, text: record.text, outputs: record.outputs, sensitive_paths: sortedPaths(paths) };
}
