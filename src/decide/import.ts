// The record of an object that is imported rather than created.
import type { Desired } from '../model/desired.ts';
import type { InstanceRecord } from '../model/record.ts';
import { UNKNOWN } from '../model/value.ts';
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

/** Adds what `read` found. A stale object's result is no baseline, since that object is about to change. */
export function withFound(candidate: InstanceRecord, found: Reading | undefined): InstanceRecord {
  if (!found || found.answer === 'gone') return candidate;
  return found.answer === 'present' ? withBaseline(candidate, found.result) : withResult(candidate, found.result);
}
