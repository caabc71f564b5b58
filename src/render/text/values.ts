import { isJsonObject, type Json } from '../../model/util/json.ts';
import { linesOf } from '../../model/util/text.ts';
import { MASK } from '../../redaction/registry.ts';
import { UNKNOWN_TEXT } from '../../redaction/values.ts';
import { oneLine, printable } from '../printable.ts';

/** A masked value on one line. Text is quoted, so that `"1"` and `1` differ. */
export function inline(json: Json): string {
  if (json === MASK || json === UNKNOWN_TEXT) return json;
  if (typeof json === 'string') return printable(JSON.stringify(json));
  if (Array.isArray(json)) return `[${json.map(inline).join(', ')}]`;
  if (!isJsonObject(json)) return String(json);
  const members = Object.entries(json).map(([key, item]) => `${keyText(key)}: ${inline(item)}`);
  return `{${members.join(', ')}}`;
}

export function keyText(key: string): string {
  return /^[\w./-]+$/.test(key) ? key : inline(key);
}

/** A masked value in the manner of YAML. */
export function outline(json: Json): string[] {
  if (isMultiline(json)) return linesOf(json).map(oneLine);
  if (!isNested(json)) return [scalar(json)];
  if (Array.isArray(json)) {
    return json.flatMap((item: Json) =>
      isMultiline(item) ? member('-', item) : outline(item).map((line, index) => (index === 0 ? '- ' : '  ') + line),
    );
  }
  return Object.entries(json).flatMap(([key, item]) => member(`${keyText(key)}:`, item));
}

function member(label: string, item: Json): string[] {
  if (!isMultiline(item) && !isNested(item)) return [`${label} ${scalar(item)}`];
  return [isMultiline(item) ? `${label} |` : label, ...outline(item).map((line) => line && `  ${line}`)];
}

function scalar(json: Json): string {
  const readsAsText =
    typeof json === 'string' && /^[\p{L}/_]/u.test(json) && !/^(?:true|false|null)$|: | #|[\s:]$|\t/.test(json);
  return readsAsText && oneLine(json) === json ? json : inline(json);
}

function isNested(json: Json): json is Extract<Json, object> {
  return typeof json === 'object' && json !== null && Object.keys(json).length > 0;
}

function isMultiline(value: unknown): value is string {
  return typeof value === 'string' && value.includes('\n');
}
