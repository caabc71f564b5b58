import type { Desired } from '../model/desired.ts';
import type { InstanceRecord, Result } from '../model/record.ts';
import { keysOfBoth } from '../model/util/dict.ts';
import { type Json, sameJson, tryParseJson } from '../model/util/json.ts';
import { listSome } from '../model/util/text.ts';
import type { MarkedResult, Reading } from './facts.ts';
import { isSameRead, recipeFor } from './scripts.ts';

export interface Drift {
  readonly baseline: Result;
  readonly seen: MarkedResult;
  /** The outputs that differ. Empty when neither result has any, and their texts differ. */
  readonly keys: readonly string[];
}

const NO_RESULT: MarkedResult = { text: '', outputs: {}, marks: [] };

export function driftOf(record: InstanceRecord, desired: Desired, reading: Reading | undefined): Drift | undefined {
  if (!reading || reading.answer === 'gone' || desired.ignoreChanges.includes('outputs')) return undefined;
  // A `read` often exits as stale before it has written anything. That empty result is no drift.
  if (reading.answer === 'stale' && !reading.result) return undefined;
  if (!isSameRead(recipeFor(record, desired), record)) return undefined;
  return compareWithBaseline(record, reading.result, desired.ignoreChanges);
}

export function compareWithBaseline(
  { baseline, settings }: InstanceRecord,
  seen: MarkedResult = NO_RESULT,
  ignoreChanges: readonly string[] = [],
): Drift | undefined {
  if (!baseline) return undefined;
  const allKeys = keysOfBoth(baseline.outputs, seen.outputs);
  if (allKeys.length === 0) return baseline.text === seen.text ? undefined : { baseline, seen, keys: [] };
  const isSame = settings.capture === 'stdout' ? sameAsProvider : sameJson;
  const differs = (key: string): boolean =>
    Object.hasOwn(baseline.outputs, key) !== Object.hasOwn(seen.outputs, key) ||
    !isSame(baseline.outputs[key], seen.outputs[key]);
  const keys = allKeys.filter((key) => differs(key) && !ignoreChanges.includes(`outputs.${key}`));
  return keys.length > 0 ? { baseline, seen, keys } : undefined;
}

/** terraform-provider-shell kept each output as text: 2 as "2", and null as "". Early versions kept all but text as "". */
function sameAsProvider(recorded: Json | undefined, seen: Json | undefined): boolean {
  if (typeof recorded !== 'string' || typeof seen === 'string') return sameJson(recorded, seen);
  if (recorded === '') return true;
  if (typeof seen === 'number') return Number(recorded) === seen;
  const parsed = tryParseJson(recorded);
  return parsed !== undefined && sameJson(parsed, seen);
}

export function describeDrift({ keys }: Drift, hidesKeys: boolean): string {
  if (keys.length === 0 || hidesKeys) return 'it drifted: read gives another result';
  return `it drifted: ${listSome(keys.map((key) => `outputs.${key}`))}`;
}

/** Whether the next result of `read` is taken as it is, since there is nothing to compare it with. */
export function lacksBaseline(record: InstanceRecord, desired: Desired): boolean {
  return record.status === 'ready' && !record.baseline && isSameRead(recipeFor(record, desired), record);
}
