import type { PlannedOutput } from '../../model/plan.ts';
import type { RecordedOutput } from '../../model/record.ts';
import { type Dict, keysOfBoth, mapDict, own } from '../../model/util/dict.ts';
import { sameJson } from '../../model/util/json.ts';
import { mapValues } from '../../model/util/maps.ts';
import {
  holdsSensitive,
  holdsUnknown,
  sensitiveIf,
  sortedMap,
  toJson,
  type Value,
  type ValueMap,
} from '../../model/value.ts';
import type { WalkedOutputs } from '../walk/traversal.ts';
import { outputValue } from '../walk/values.ts';

type Recorded = Dict<RecordedOutput>;

/** The outputs to store. One that cannot be known stays as it is on record. */
export function outputsToRecord(values: ValueMap, recorded: Recorded): Recorded {
  const outputs = mapValues(values, (value, name) => (holdsUnknown(value) ? own(recorded, name) : toRecorded(value)));
  return Object.fromEntries([...outputs].filter((entry): entry is [string, RecordedOutput] => entry[1] !== undefined));
}

export function planOutputs({ values, blocked }: WalkedOutputs, recorded: Recorded): PlannedOutput[] {
  return keysOfBoth(Object.fromEntries(values), recorded).flatMap((name): PlannedOutput[] => {
    const stored = own(recorded, name);
    const value = values.get(name);
    const before = stored && outputValue(stored);
    if (value === undefined) return [{ name, before, changed: true }];
    if (!holdsUnknown(value)) {
      const next = toRecorded(value);
      const hide = (side: Value): Value => sensitiveIf(next.sensitive === true, side);
      const changed = !sameJson(stored, next);
      return [{ name, before: before === undefined ? before : hide(before), after: hide(value), changed }];
    }
    if (!blocked.has(name)) return [{ name, before, after: value, changed: true }];
    return stored ? [{ name, before, after: before, changed: false }] : [];
  });
}

export function recordedOutputs(recorded: Recorded): ValueMap {
  return sortedMap(Object.entries(mapDict(recorded, outputValue)));
}

export function toRecorded(value: Value): RecordedOutput {
  return { value: toJson(value), sensitive: holdsSensitive(value) || undefined };
}
