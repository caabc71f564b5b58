import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../../model/limits.ts';
import type { Capture } from '../../model/record.ts';
import { filterDict } from '../../model/util/dict.ts';
import { type Json, type JsonObject, stringifyJson, tryParseJson } from '../../model/util/json.ts';
import type { Ending, Written } from '../runner.ts';

/** What a script wrote to descriptor 3 and, if it was captured, to standard output. */
export interface RawResult {
  readonly descriptor: Buffer;
  readonly stdout: Buffer;
  /** Sent by another host, and only if the script ended by itself and its whole result arrived. */
  readonly ending?: Ending;
}

export const NOTHING_WRITTEN: Written = { result: undefined, answered: false, flaw: undefined };

const TOO_LARGE = `is larger than ${LIMITS.resultBytes / 1024 / 1024} MiB`;
const TOO_DEEP = `is nested more than ${LIMITS.nesting} levels deep`;
const STARTS_AS_JSON = /^\s*\{/;
const ASSIGNMENT = /^([A-Za-z_][\w.-]*)(=|<<)/;

/**
 * `failed` is true for a script that failed or was cut off. Whatever is complete in its result is
 * kept, as it is in a flawed result, because `delete` may need an id from there.
 */
export function parseResult(raw: RawResult, capture: Capture | undefined, failed = false): Written {
  if (Math.max(raw.descriptor.length, raw.stdout.length) > LIMITS.resultBytes) {
    const start = { descriptor: withinLimit(raw.descriptor), stdout: withinLimit(raw.stdout) };
    return flawed('', TOO_LARGE, parseResult(start, capture, true).result?.outputs);
  }
  const text = trimNewlines(raw.descriptor.toString());
  if (capture === 'stdout') return parseStdout(trimNewlines(raw.stdout.toString()), text, failed);
  if (text === '') return NOTHING_WRITTEN;
  if (isUtf8(raw.descriptor)) return parseText(text, capture, failed);
  // Decoding has put U+FFFD in place of each invalid byte.
  const outputs = parseText(text, capture, true).result?.outputs ?? {};
  const intact = filterDict(outputs, (value, key) => !stringifyJson([key, value]).includes('\uFFFD'));
  return flawed(text, 'is not UTF-8 text (pass binary data through base64)', intact);
}

export function trimNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n') end--;
  return text.slice(0, end);
}

/** Cuts at a line's end, so that `id=123` cannot become `id=12`. JSON that is cut short does not parse anyway. */
function withinLimit(bytes: Buffer): Buffer {
  if (bytes.length <= LIMITS.resultBytes) return bytes;
  const start = bytes.subarray(0, LIMITS.resultBytes);
  return STARTS_AS_JSON.test(start.toString('utf8', 0, 1024)) ? start : start.subarray(0, start.lastIndexOf('\n') + 1);
}

function answer(text: string, outputs: JsonObject): Written {
  return { result: { text, outputs }, answered: true, flaw: undefined };
}

export function flawed(text: string, flaw: string, outputs: JsonObject = {}): Written {
  return { ...answer(text, outputs), flaw };
}

function parseText(text: string, capture: Capture | undefined, failed: boolean): Written {
  if (capture === 'text') return answer(text, {});
  if (STARTS_AS_JSON.test(text)) return parseObjects(text);
  const { outputs, strayLine } = parseAssignments(text);
  if (strayLine === undefined || Object.keys(outputs).length === 0) return answer(text, outputs);
  return failed ? { ...answer(text, outputs), partial: true } : { ...answer(text, {}), strayLine };
}

/** Early versions of terraform-provider-shell took the object from descriptor 3, so that counts too. */
function parseStdout(text: string, descriptorText: string, failed: boolean): Written {
  for (const source of [descriptorText.trimEnd(), text.trimEnd()]) {
    const found = objectEndingAt(source, source.length - 1);
    if (found) return found.deepest > LIMITS.nesting ? flawed(text, TOO_DEEP) : answer(text, found.outputs);
  }
  // It does not count as an answer, because it may be a server's error about someone else's object.
  const outputs = failed ? (lastObject(descriptorText) ?? lastObject(text)) : undefined;
  if (outputs) return { ...answer(text, outputs), answered: false, partial: true };
  return text === '' ? NOTHING_WRITTEN : { ...answer(text, {}), answered: false };
}

function objectEndingAt(text: string, end: number): { outputs: JsonObject; deepest: number } | undefined {
  const span = text[end] === '}' ? matchBracket(text, end, -1) : undefined;
  const outputs = span && tryParse(text.slice(span.index, end + 1));
  return outputs && { outputs, deepest: span.deepest };
}

/** The last whole object that starts a line. */
function lastObject(text: string): JsonObject | undefined {
  const starts = Array.from(text.matchAll(/^\{/gm), ({ index }) => index);
  for (let end = text.length, start = starts.pop(); start !== undefined; end = start, start = starts.pop()) {
    const part = text.slice(start, end);
    const span = matchBracket(part, 0, 1);
    const object = span && span.deepest <= LIMITS.nesting ? tryParse(part.slice(0, span.index + 1)) : undefined;
    if (object) return object;
  }
  return undefined;
}

function parseObjects(text: string): Written {
  const merged = new Map<string, Json>();
  const flawedBy = (flaw: string): Written => flawed(text, flaw, Object.fromEntries(merged));
  const visible = /\S/g;
  for (let first = visible.exec(text); first; first = visible.exec(text)) {
    const span = first[0] === '{' ? matchBracket(text, first.index, 1) : undefined;
    if (span && span.deepest > LIMITS.nesting) return flawedBy(TOO_DEEP);
    const object = span && tryParse(text.slice(first.index, span.index + 1));
    if (!object) return flawedBy(`is not valid JSON (line ${text.slice(0, first.index).split('\n').length})`);
    for (const [key, value] of Object.entries(object)) merged.set(key, value);
    visible.lastIndex = span.index + 1;
  }
  return answer(text, Object.fromEntries(merged));
}

/** The text starts or ends with a brace, so if it is JSON at all it is an object. */
function tryParse(text: string): JsonObject | undefined {
  return tryParseJson(text) as JsonObject | undefined;
}

/** Finds the bracket that matches the one at `from`, forwards or backwards. Exact for valid JSON. */
function matchBracket(text: string, from: number, step: 1 | -1): { index: number; deepest: number } | undefined {
  let depth = 0;
  let deepest = 0;
  let inString = false;
  for (let index = from; index >= 0 && index < text.length; index += step) {
    const character = text[index];
    if (character === '"' && !isEscaped(text, index)) inString = !inString;
    if (inString) continue;
    if (character === '{' || character === '[') depth += step;
    if (character === '}' || character === ']') depth -= step;
    if (depth === 0) return { index, deepest };
    deepest = Math.max(deepest, depth);
  }
  return undefined;
}

function isEscaped(text: string, index: number): boolean {
  let backslashes = 0;
  while (text[index - backslashes - 1] === '\\') backslashes++;
  return backslashes % 2 === 1;
}

/** `strayLine` is the number of the first line that is not blank, `KEY=value` or part of a closed `KEY<<END` block. */
function parseAssignments(text: string): { outputs: JsonObject; strayLine: number | undefined } {
  const outputs = new Map<string, string>();
  const lines = text.split('\n');
  let strayLine: number | undefined;
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (line === '') continue;
    const [head = '', key = '', operator] = ASSIGNMENT.exec(line) ?? [];
    const rest = line.slice(head.length);
    if (operator === '=') {
      // The last line of a PEM file ends in `=` or `==`, and is no assignment.
      if (strayLine === undefined || !/^=?$/.test(rest)) outputs.set(key, rest);
      continue;
    }
    const opensBlock = operator === '<<' && rest !== '';
    const end = opensBlock ? lines.indexOf(rest, index + 1) : -1;
    if (end >= 0) {
      outputs.set(key, lines.slice(index + 1, end).join('\n'));
      index = end;
      continue;
    }
    strayLine ??= index + 1;
    // All that follows is inside the open block.
    if (opensBlock) break;
  }
  return { outputs: Object.fromEntries(outputs), strayLine };
}
