import { randomUUID } from 'node:crypto';
import { type Dict, own } from './dict.ts';

/** JSON in which an integer too long for a double is a bigint. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;
export interface JsonObject extends Dict<Json> {}

export function isJsonObject(json: unknown): json is JsonObject {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}

const MAY_HOLD_LONG_INTEGER = /(?:^|[\s:,[-])\d{16}/;

/** `JSON.parse` that keeps every digit of long integers. Throws a SyntaxError that may quote the text. */
export function parseJson(text: string): Json {
  const parsed: Json = JSON.parse(text);
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return parsed;
  // Node 20 gives a reviver no source text, so long integers travel as marked strings.
  const mark = randomUUID();
  return JSON.parse(markLongIntegers(text, mark), (_key, value: unknown) =>
    typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** Undefined if the text is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function markLongIntegers(validJson: string, mark: string): string {
  let inString = false;
  return validJson.replace(/\\["\\]|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    const isLong = !inString && /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token));
    return isLong ? `"${mark}${token}"` : token;
  });
}

/** JSON with sorted keys and exact bigints, so equal data gives equal text. Skips undefined properties. */
export function stringifyJson(data: unknown, indent = 0): string {
  return write(data, ' '.repeat(indent), indent > 0 ? '\n' : '');
}

function write(data: unknown, step: string, margin: string): string {
  if (typeof data === 'bigint') return data.toString();
  if (typeof data !== 'object' || data === null) return JSON.stringify(data) ?? 'null';
  const inner = margin + step;
  if (Array.isArray(data)) {
    if (data.length === 0) return '[]';
    return `[${inner}${data.map((item) => write(item, step, inner)).join(`,${inner}`)}${margin}]`;
  }
  const object = data as Dict<unknown>;
  const colon = step ? ': ' : ':';
  let members = '';
  for (const key of Object.keys(object).sort()) {
    const value = object[key];
    if (value !== undefined)
      members += `${members && ','}${inner}${JSON.stringify(key)}${colon}${write(value, step, inner)}`;
  }
  return members === '' ? '{}' : `{${members}${margin}}`;
}

const MANY_MEMBERS = 32;
/** Many instances compare the same two large maps, such as their watched files. Such maps are never changed. */
const foundSame = new WeakMap<object, object>();

/** Whether two values would be stored as the same JSON. */
export function sameJson(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (typeof left === 'string' && typeof right === 'string') return false;
  if (!isJsonObject(left) || !isJsonObject(right)) return stringifyJson(left) === stringifyJson(right);
  if (foundSame.get(left) === right) return true;
  const [keys = [], others = []] = [left, right].map((map) => Object.keys(map).filter((key) => map[key] !== undefined));
  const isInBoth = (key: string): boolean => own(right, key) !== undefined && sameJson(left[key], right[key]);
  const isSame = keys.length === others.length && keys.every(isInBoth);
  if (isSame && keys.length >= MANY_MEMBERS) foundSame.set(left, right);
  return isSame;
}
