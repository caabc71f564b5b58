// A plan as a saved plan keeps it for `show`. It is masked before it is stored, since `show` knows no secrets.
import type { Diagnostic } from '../model/diagnostic.ts';
import type { Difference, Plan } from '../model/plan.ts';
import { mapDict } from '../model/util/dict.ts';
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '../model/util/json.ts';
import { remember } from '../model/util/maps.ts';
import { isList, isMap, Sensitive, UNKNOWN, unwrap, type Value, type ValueMap } from '../model/value.ts';
import type { ValueMasker } from './values.ts';

export function storePlan(plan: Plan, masker: ValueMasker): Json {
  const numbers = new Map<string, bigint>();
  /** Equal values get equal numbers, so that the plan can still say which of them change. */
  const numberOf = (value: Value): bigint =>
    remember(numbers, stringifyJson(encode(value)), () => BigInt(numbers.size));
  const mask = (value: Value, shown: Json): Value => {
    if (unwrap(value) === UNKNOWN) return value;
    if (value instanceof Sensitive) return new Sensitive(numberOf(value.value));
    if (isList(value)) return value.map((item, index) => mask(item, (shown as Json[])[index] ?? null));
    if (!isMap(value)) return shown as Value;
    // A key that holds a secret is not among those shown, and its entry is hidden whole.
    const entries = shown as JsonObject;
    return new Map(
      Array.from(value, ([key, item]): [string, Value] =>
        Object.hasOwn(entries, key)
          ? [key, mask(item, entries[key] ?? null)]
          : [`${masker.text(key)} ${numberOf(key)}`, new Sensitive(numberOf(item))],
      ),
    );
  };
  const value = (each: Value): Value => mask(each, masker.value(each));
  const optional = (each: Value | undefined): Value | undefined => (each === undefined ? each : value(each));
  const view = (each: ValueMap | null): Value => mask(each, masker.view(each));
  const pair = (each: Difference | undefined): Difference | undefined =>
    each && { before: value(each.before), after: value(each.after) };
  // A location would bring its whole file along.
  const problem = ({ code, message, hint, address }: Diagnostic): Diagnostic => ({
    code,
    address,
    message: masker.text(message),
    hint: hint && masker.text(hint),
  });
  return encode({
    ...plan,
    state: plan.state && masker.text(plan.state),
    changes: plan.changes.map((each) => ({
      ...each,
      before: view(each.before),
      after: view(each.after),
      drift: pair(each.drift),
    })),
    notices: plan.notices.map((each) => ({
      ...each,
      message: masker.text(each.message),
      difference: pair(each.difference),
    })),
    outputs: plan.outputs.map((each) => ({ ...each, before: optional(each.before), after: optional(each.after) })),
    warnings: plan.warnings.map(problem),
    errors: plan.errors.map(problem),
    unresolved: plan.unresolved.map(problem),
  });
}

export function restorePlan(stored: Json): Plan {
  return decode(stored) as Plan;
}

/** What JSON lacks is written as `{"$": kind, "of": …}`. A user's keys are only ever in a map, so none is taken for that. */
function encode(data: unknown): Json {
  if (data === UNKNOWN) return { $: 'unknown' };
  if (typeof data === 'bigint') return { $: 'integer', of: String(data) };
  if (data instanceof Sensitive) return { $: 'sensitive', of: encode(data.value) };
  if (data instanceof Map) return { $: 'map', of: encode([...data]) };
  if (Array.isArray(data)) return data.map(encode);
  return isJsonObject(data) ? mapDict(data, encode) : (data as Json);
}

function decode(json: Json | undefined): unknown {
  if (Array.isArray(json)) return json.map(decode);
  if (!isJsonObject(json)) return json;
  if (json.$ === 'unknown') return UNKNOWN;
  if (json.$ === 'integer') return BigInt(String(json.of));
  if (json.$ === 'sensitive') return new Sensitive(decode(json.of) as bigint);
  return json.$ === 'map' ? new Map(decode(json.of) as [string, Value][]) : mapDict(json, decode);
}
