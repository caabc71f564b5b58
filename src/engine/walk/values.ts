// What expressions see of an instance, and which texts of a record must be masked.

import type { MarkedResult } from '../../decide/facts.ts';
import type { Desired } from '../../model/desired.ts';
import {
  INPUT_KINDS,
  type InstanceRecord,
  type RecordedOutput,
  type Result,
  type Settings,
} from '../../model/record.ts';
import { own } from '../../model/util/dict.ts';
import {
  fromJson,
  holdsUnknown,
  isMap,
  type MapEntry,
  sensitiveIf,
  sensitiveTexts,
  sortedMap,
  toText,
  UNKNOWN,
  unwrap,
  type Value,
} from '../../model/value.ts';

/** Which parts of a result are sensitive. */
export interface Secrecy {
  readonly sensitive: Settings['sensitive'];
  readonly paths: readonly string[];
}

export function secrecyOf(record: InstanceRecord): Secrecy {
  return { sensitive: record.settings.sensitive, paths: record.sensitive_paths ?? [] };
}

export function outputsValue({ outputs }: Result, { sensitive, paths }: Secrecy): Value {
  const [named, marked] = [new Set(sensitive === true ? [] : sensitive), new Set(paths)];
  const isHidden = (key: string): boolean => named.has(key) || marked.has(`outputs.${key}`);
  const entries = Object.entries(outputs).map(
    ([key, json]): MapEntry => [key, sensitiveIf(isHidden(key), fromJson(json))],
  );
  return sensitiveIf(sensitive === true, sortedMap(entries));
}

/** The text holds every output, so it is as sensitive as the most sensitive of them. */
export function textValue({ text }: Result, { sensitive, paths }: Secrecy): Value {
  const isHidden = sensitive === true || (sensitive?.length ?? 0) > 0 || paths.includes('text');
  return sensitiveIf(isHidden && text !== '', text);
}

export function resultValue(result: Result, secrecy: Secrecy, id: Value, environment: Value): Value {
  return instanceValue(id, outputsValue(result, secrecy), textValue(result, secrecy), environment);
}

export function dataValue(result: MarkedResult, desired: Desired): Value {
  return resultValue(result, { sensitive: desired.settings.sensitive, paths: result.marks }, '', desired.environment);
}

export function recordedValue(record: InstanceRecord, desired: Desired): Value {
  return resultValue(record, secrecyOf(record), record.id, environmentInEffect(desired, record));
}

/** An instance whose scripts have yet to run. */
export function pendingValue(id: Value, environment: Value): Value {
  return instanceValue(id, UNKNOWN, UNKNOWN, environment);
}

function instanceValue(id: Value, outputs: Value, text: Value, environment: Value): Value {
  return new Map([
    ['environment', environment],
    ['id', id],
    ['outputs', outputs],
    ['text', text],
  ]);
}

/** An ignored input keeps its recorded value, unless the instance may be made anew from the spec's. */
export function environmentInEffect(desired: Desired, record: InstanceRecord, mayBeRemade = false): Value {
  const ignored = desired.ignoreChanges.filter((path) => path.startsWith('environment.'));
  const wanted = unwrap(desired.environment);
  if (ignored.length === 0 || !isMap(wanted)) return desired.environment;
  const environment = new Map(wanted);
  for (const path of ignored) {
    const name = path.slice('environment.'.length);
    const value = wanted.get(name) ?? null;
    const recorded = own(record.inputs.environment ?? {}, name) ?? null;
    if (!holdsUnknown(value) && (unwrap(value) === null ? null : toText(value)) === recorded) continue;
    const isSensitive = record.sensitive_paths?.includes(path) ?? false;
    environment.set(name, mayBeRemade ? UNKNOWN : sensitiveIf(isSensitive, recorded));
  }
  return sensitiveIf(wanted !== desired.environment, environment);
}

/** The texts to mask for a result that its `sensitive` field covers. */
export function hiddenInResult(result: Result, sensitive: Settings['sensitive']): string[] {
  if (!sensitive) return [];
  if (Object.keys(result.outputs).length === 0) return [result.text];
  return sensitiveTexts(outputsValue(result, { sensitive, paths: [] }));
}

/** The texts to mask for a record. */
export function hiddenInRecord(record: InstanceRecord, sensitive = record.settings.sensitive): string[] {
  const texts = [record, record.baseline].flatMap((result) => (result ? hiddenInResult(result, sensitive) : []));
  const paths = record.sensitive_paths;
  if (!paths) return texts;
  const marked = new Set(paths);
  const inputs = INPUT_KINDS.filter((kind) => paths.some((path) => path.startsWith(`${kind}.`))).flatMap((kind) =>
    Object.entries(record.inputs[kind] ?? {}).flatMap(([name, text]) =>
      text && marked.has(`${kind}.${name}`) ? [text] : [],
    ),
  );
  return [...texts, ...inputs, ...sensitiveTexts(outputsValue(record, { sensitive: undefined, paths }))];
}

export function outputValue({ value, sensitive }: RecordedOutput): Value {
  return sensitiveIf(sensitive === true, fromJson(value));
}
