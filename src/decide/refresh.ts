// What `shellform refresh` accepts into a record.

import type { Desired } from '../model/desired.ts';
import type { InstanceRecord } from '../model/record.ts';
import { sameJson } from '../model/util/json.ts';
import { compareWithBaseline, describeDrift } from './drift.ts';
import type { Reading } from './facts.ts';
import { keepIgnored, sameInputNames } from './inputs.ts';
import { withBaseline, withScriptsOf } from './records.ts';
import { awaitsChoice, isSameRead, pick, recipeFor } from './scripts.ts';

/** Not if the names of the inputs changed too: the new scripts would get inputs that they were not written for. */
export function acceptEditedCreate(record: InstanceRecord, desired: Desired | undefined): InstanceRecord {
  if (!desired || !awaitsChoice(desired, record)) return record;
  if (!sameInputNames(keepIgnored(desired, record).inputs, record.inputs)) return record;
  const next = withScriptsOf(desired, record);
  return isSameRead(next, record) ? next : { ...next, baseline: undefined };
}

/** `next` is absent if the instance leaves the record. `finding` tells the user what happened. */
export function acceptReading(
  record: InstanceRecord,
  desired: Desired | undefined,
  reading: Reading | undefined,
): { next?: InstanceRecord; finding?: string } {
  if (!reading) return { next: record };
  if (reading.answer === 'gone') return { finding: 'read says it is gone, so it is no longer on record' };
  if (reading.answer === 'stale') {
    return { next: record, finding: 'read says it is stale, which only an apply can mend' };
  }
  const recipe = recipeFor(record, desired);
  // Recording edited helpers here would swallow the update that they call for, so their read gives no baseline yet.
  if (!sameJson(recipe.settings.helpers, record.settings.helpers)) return { next: record };
  const drift = isSameRead(recipe, record) ? compareWithBaseline(record, reading.result) : undefined;
  // A baseline can be compared only with the read that gave it, so that read is recorded too.
  const next = {
    ...withBaseline(record, reading.result),
    scripts: { ...record.scripts, read: recipe.scripts.read },
    settings: { ...record.settings, ...pick(recipe.settings, ['capture', 'sensitive']) },
  };
  return { next, finding: drift && `accepted that ${describeDrift(drift, recipe.settings.sensitive === true)}` };
}
