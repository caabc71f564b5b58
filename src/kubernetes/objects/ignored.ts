// `ignore_fields`: an apply sends the value that the object has now. Leaving the field out would remove it
// whenever shellform is its only owner.
import { own } from '../../model/util/dict.ts';
import { isJsonObject, type Json, type JsonObject } from '../../model/util/json.ts';
import { at, objectAt, without } from '../json.ts';

export function keepIgnored(wanted: JsonObject, live: JsonObject, paths: readonly string[]): JsonObject {
  const asStored = (path: string): string => (wanted.kind === 'Secret' ? path.replace(/^stringData\b/, 'data') : path);
  return paths.reduce((object, path) => objectAt(keep(object, live, asStored(path))), wanted);
}

/** A path goes through every item of a list. A key may have dots of its own, as annotations do. */
function keep(wanted: Json | undefined, live: Json | undefined, path: string): Json | undefined {
  if (Array.isArray(wanted)) {
    return wanted.map((item, index) => {
      const counterpart = counterpartOf(item, index, live);
      // A new item gets the manifest's value, as a new object does.
      return counterpart === undefined ? item : (keep(item, counterpart, path) ?? item);
    });
  }
  if (!isJsonObject(wanted ?? {}) || Array.isArray(live)) return wanted;
  let result = objectAt(wanted);
  for (const key of new Set([...Object.keys(result), ...Object.keys(objectAt(live))])) {
    if (path !== key && !path.startsWith(`${key}.`)) continue;
    const value = path === key ? at(live, key) : keep(own(result, key), at(live, key), path.slice(key.length + 1));
    result = value === undefined ? without(result, key) : { ...result, [key]: value };
  }
  return Object.keys(result).length === 0 && !wanted ? wanted : result;
}

/** The item of the same name, or else at the same place. */
export function counterpartOf(item: Json, index: number, list: Json | undefined): Json | undefined {
  if (!Array.isArray(list)) return undefined;
  const name = at(item, 'name');
  return typeof name === 'string' ? list.find((other) => at(other, 'name') === name) : list[index];
}
