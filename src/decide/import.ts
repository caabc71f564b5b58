// The record of an object that is imported rather than created.
import type { Desired } from '../model/desired.ts';
import type { InstanceRecord } from '../model/record.ts';
import { UNKNOWN } from '../model/value.ts';
import { renewed } from './expiry.ts';
import type { Links, Reading } from './facts.ts';
import { newRecord, withBaseline, withResult } from './records.ts';

/** The record with which `read` looks for the object: the spec's inputs, and the outputs given under `import`. */
export function importCandidate(
  id: string,
  desired: Desired,
  links: Links = { dependencies: [], revisions: {} },
): InstanceRecord {
  return { ...newRecord(id, desired, links), outputs: desired.import === UNKNOWN ? {} : (desired.import ?? {}) };
}

/** With `update_after_import` the record itself says that an update is due, so that no crash can skip it. */
export function asImported(record: InstanceRecord, desired: Desired, now: number): InstanceRecord {
  const imported = renewed(record, now);
  if (!desired.updateAfterImport) return imported;
  return { ...imported, status: 'updating', cause: 'it was imported, and has update_after_import' };
}

/** Adds what `read` found. A stale object's result is no baseline, since that object is about to change. */
export function withFound(candidate: InstanceRecord, found: Reading | undefined): InstanceRecord {
  if (!found || found.answer === 'gone') return candidate;
  return found.answer === 'present' ? withBaseline(candidate, found.result) : withResult(candidate, found.result);
}
