import { keysOfBoth } from '../../model/util/dict.ts';
import { isJsonObject, type Json, type JsonObject, sameJson, stringifyJson } from '../../model/util/json.ts';
import { at, objectAt, textAt, without } from '../json.ts';
import { counterpartOf } from './ignored.ts';

export interface FieldDifference {
  /** Such as `spec.template.spec.containers[web].image`. */
  readonly path: string;
  readonly wanted: Json | undefined;
  readonly found: Json | undefined;
}

/**
 * Compares a live object with what an apply would make of it. With `isWhole` false, `wanted` is only the manifest,
 * so whatever it does not set is no difference.
 */
export function differences(wanted: JsonObject, found: JsonObject, isWhole: boolean): FieldDifference[] {
  const compare = (path: string, left: Json | undefined, right: Json | undefined): FieldDifference[] => {
    if (!isWhole && (left ?? null) === null) return [];
    if (isJsonObject(left ?? {}) && isJsonObject(right ?? {})) {
      const keys = keysOfBoth(objectAt(left), objectAt(right));
      return keys.flatMap((key) => compare(path ? `${path}.${key}` : key, at(left, key), at(right, key)));
    }
    if (Array.isArray(left) && Array.isArray(right) && left.every(isJsonObject)) {
      const paired = left.flatMap((item, index) =>
        compare(`${path}[${textAt(item, 'name') ?? index}]`, item, counterpartOf(item, index, right)),
      );
      // What remains is an item too many, or another order.
      if (paired.length > 0 || !isWhole) return paired;
    }
    const isSame = sameJson(left, right ?? (isWhole || !Array.isArray(left) ? right : []));
    return isSame ? [] : [{ path, wanted: left, found: right }];
  };
  return compare('', comparable(wanted), comparable(found));
}

function comparable(object: JsonObject): JsonObject {
  const metadata = without(objectAt(object, 'metadata'), 'managedFields', 'resourceVersion', 'generation');
  return { ...without(object, 'status', 'apiVersion'), metadata };
}

/** The result of a `read` that found drift. It gives values only where `mayShow` allows. */
export function describeDrift(all: readonly FieldDifference[], mayShow: (path: string) => boolean): JsonObject {
  if (all.length === 0) return {};
  const shown = all.filter(({ path }) => mayShow(path));
  const side = (name: 'wanted' | 'found'): string =>
    shown.map((each) => `${each.path}: ${show(each[name])}`).join('\n');
  const fields = all.map(({ path }) => path).join(' ');
  return shown.length === 0 ? { fields } : { fields, wanted: side('wanted'), found: side('found') };
}

function show(value: Json | undefined): string {
  if (value === undefined) return '(not set)';
  return typeof value === 'string' && /^\S+( \S+)*$/.test(value) ? value : stringifyJson(value);
}
