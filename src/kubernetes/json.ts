// Looks into objects that may have any shape.
import { own } from '../model/util/dict.ts';
import { isJsonObject, type Json, type JsonObject } from '../model/util/json.ts';

export function at(json: Json | undefined, ...keys: string[]): Json | undefined {
  return keys.reduce((part, key) => (isJsonObject(part) ? own(part, key) : undefined), json);
}

/** The objects in the list at these keys. */
export function itemsAt(json: Json | undefined, ...keys: string[]): JsonObject[] {
  const list = at(json, ...keys);
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}

/** Empty unless there is an object at these keys. */
export function objectAt(json: Json | undefined, ...keys: string[]): JsonObject {
  const found = at(json, ...keys);
  return isJsonObject(found) ? found : {};
}

export function textAt(json: Json | undefined, ...keys: string[]): string | undefined {
  const found = at(json, ...keys);
  return typeof found === 'string' ? found : undefined;
}

export function without(object: JsonObject, ...keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
