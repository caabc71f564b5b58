import { compareText } from './util/dict.ts';
import { type Json, stringifyJson } from './util/json.ts';

/** Stands, at any depth, for a value that waits on a pending change. Never stored. */
export const UNKNOWN: unique symbol = Symbol('unknown');
export type Unknown = typeof UNKNOWN;

/** Marks a value, and everything inside it, as not to be shown. Build one with `sensitive`. */
export class Sensitive {
  readonly value: PlainValue;

  constructor(value: PlainValue) {
    this.value = value;
  }
}

/** What an expression gives. Whole numbers are bigints; other numbers are doubles. */
export type Value = PlainValue | Sensitive;
export type PlainValue = null | boolean | bigint | number | string | ValueList | ValueMap | Unknown;
export type ValueList = readonly Value[];
export type ValueMap = ReadonlyMap<string, Value>;

export function isList(value: Value | undefined): value is ValueList {
  return Array.isArray(value);
}

export function isMap(value: Value | undefined): value is ValueMap {
  return value instanceof Map;
}

export function sensitive(value: Value): Sensitive {
  return value instanceof Sensitive ? value : new Sensitive(value);
}

export function sensitiveIf(condition: boolean, value: Value): Value {
  return condition ? sensitive(value) : value;
}

/** A name that has no value yet is unknown. Null is a value. */
export function valueOrUnknown(values: ValueMap, name: string): Value {
  const value = values.get(name);
  return value === undefined ? UNKNOWN : value;
}

/** Takes off the outermost mark only. */
export function unwrap(value: Value): PlainValue {
  return value instanceof Sensitive ? value.value : value;
}

function holds(value: Value, test: (part: Value) => boolean): boolean {
  if (test(value)) return true;
  if (value instanceof Sensitive) return holds(value.value, test);
  if (!isList(value) && !isMap(value)) return false;
  for (const part of value.values()) if (holds(part, test)) return true;
  return false;
}

export function holdsUnknown(value: Value): boolean {
  return holds(value, (part) => part === UNKNOWN);
}

export function holdsSensitive(value: Value): boolean {
  return holds(value, (part) => part instanceof Sensitive);
}

/** The text of every known scalar under a sensitive mark. */
export function sensitiveTexts(value: Value, marked = false): string[] {
  if (!marked && !holdsSensitive(value)) return [];
  if (value instanceof Sensitive) return sensitiveTexts(value.value, true);
  if (isList(value) || isMap(value)) {
    return [...value.values()].flatMap((part) => sensitiveTexts(part, marked));
  }
  return marked && value !== null && value !== UNKNOWN ? [String(value)] : [];
}

/** Keys come out sorted, as they do from the state, so a value does not change by being stored. */
export function fromJson(json: Json): Value {
  if (typeof json === 'number') return Number.isSafeInteger(json) ? BigInt(json) : json;
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return json.map(fromJson);
  return sortedMap(Object.entries(json).map(([key, item]) => [key, fromJson(item)]));
}

/** Drops sensitive marks. The value must hold no unknown. */
export function toJson(marked: Value): Json {
  const value = unwrap(marked);
  if (value === UNKNOWN) throw new TypeError('An unknown value has no JSON form');
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (isList(value)) return value.map(toJson);
  if (isMap(value)) return Object.fromEntries([...value].map(([key, item]) => [key, toJson(item)]));
  return value;
}

/** Text as it is, and anything else as compact JSON: the form in which scripts get values. */
export function jsonToText(json: Json): string {
  return typeof json === 'string' ? json : stringifyJson(json);
}

/** Drops sensitive marks. The value must hold no unknown. */
export function toText(value: Value): string {
  return jsonToText(toJson(value));
}

/** For messages: "a list", "text". Never the value itself, which may be sensitive. */
export function describeType(marked: Value): string {
  const value = unwrap(marked);
  if (value === null) return 'null';
  if (value === UNKNOWN) return 'a value known after apply';
  if (isList(value)) return 'a list';
  if (isMap(value)) return 'a map';
  if (typeof value === 'string') return 'text';
  return typeof value === 'boolean' ? 'a boolean' : 'a number';
}

export type MapEntry = readonly [string, Value];

/** Sorting is stable, so of two entries with one key the later wins in a Map. */
export function sortedEntries(entries: Iterable<MapEntry>): MapEntry[] {
  return [...entries].sort((left, right) => compareText(left[0], right[0]));
}

export function sortedMap(entries: Iterable<MapEntry>): ValueMap {
  return new Map(sortedEntries(entries));
}
