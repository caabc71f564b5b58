import { constants } from 'node:buffer';
import type { Dict } from '../../model/dict.ts';
import { isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from '../../model/json.ts';
import type { InstanceRecord, RecordedOutput, State, StateHeader } from '../../model/record.ts';
import { count, dictOf, fields, oneOf, optional, text } from '../../model/shape.ts';
import { DamagedError, NewerFormatError } from '../errors.ts';
import { isResourceAddress, outputsShape, recordShape } from '../record-shape.ts';

export const FORMAT_VERSION = 2;

export const headerShape = fields({
  project: optional(
    fields({
      spec: text,
      holds: optional(text),
      folder: optional(text),
      git: optional(fields({ path: text, repository: optional(text) })),
    }),
  ),
  stage: optional(text),
});

interface Snapshot {
  readonly format_version: number;
  readonly header?: StateHeader;
  readonly lineage?: string;
  readonly serial: number;
  readonly resources: Dict<InstanceRecord>;
  readonly outputs: Dict<RecordedOutput>;
}

const SNAPSHOT = fields({
  format_version: oneOf(1, FORMAT_VERSION),
  header: optional(headerShape),
  lineage: optional(text),
  serial: count,
  resources: dictOf(recordShape),
  outputs: outputsShape,
});

// A state may not fit in a string, so it is written one record at a time, and a large one is read that way too.
// JSON has no line breaks inside its strings, so these marks are found only in the layout.
const RESOURCES_START = '\n  "resources": {';
const RESOURCES_END = '\n  }';
const RECORD_END = '\n    }';
const LARGE_BYTES = 2 ** 26;

/** The text of a snapshot, in pieces. */
export function* snapshotPieces({ header, lineage, serial, resources, outputs }: State): Generator<string> {
  const outline: Snapshot = { format_version: FORMAT_VERSION, header, lineage, serial, resources: {}, outputs };
  const [before, after] = stringifyJson(outline, 2).split(`${RESOURCES_START}}`);
  yield `${before}${RESOURCES_START}`;
  for (const [index, address] of [...resources.keys()].sort().entries()) {
    const alone = stringifyJson({ resources: { [address]: resources.get(address) } }, 2);
    yield `${index > 0 ? ',' : ''}${alone.slice(`{${RESOURCES_START}`.length, -`${RESOURCES_END}\n}`.length)}`;
  }
  yield `${resources.size > 0 ? RESOURCES_END : '}'}${after}\n`;
}

export function encodeSnapshot(state: State): Buffer {
  return Buffer.concat(Array.from(snapshotPieces(state), (piece) => Buffer.from(piece)));
}

/** `content` is UTF-8, and `name` is what errors call it. They quote none of its values. */
export function decodeSnapshot(content: Buffer, name: string): { state: State; format: number } {
  const json = (content.length > LARGE_BYTES && parseByRecord(content)) || parseDocument(content, name);
  if (isJsonObject(json)) {
    if (typeof json.format_version === 'number' && json.format_version > FORMAT_VERSION) {
      throw new NewerFormatError(name);
    }
    if ('terraform_version' in json) throw new DamagedError(name, "it is Terraform's, and needs `shellform convert`");
  }
  const flaw = SNAPSHOT(json);
  if (flaw) throw new DamagedError(name, flaw.startsWith('.') ? flaw.slice(1) : `it${flaw}`);
  const { format_version: format, header, lineage, serial, resources, outputs } = json as unknown as Snapshot;
  const stray = Object.keys(resources).find((address) => !isResourceAddress(address));
  if (stray !== undefined) throw new DamagedError(name, `${JSON.stringify(stray)} is not the address of a resource`);
  return { state: { header, lineage, serial, resources: new Map(Object.entries(resources)), outputs }, format };
}

/** Undefined unless the snapshot is valid JSON in the layout that shellform writes. */
export function parseByRecord(content: Buffer): Json | undefined {
  const first = content.indexOf(RESOURCES_START) + RESOURCES_START.length;
  const last = content.indexOf(RESOURCES_END, first);
  if (first < RESOURCES_START.length || last < 0) return undefined;
  try {
    const outline = parseJson(content.toString('utf8', 0, first) + content.toString('utf8', last)) as JsonObject;
    const records: [string, Json][] = [];
    for (let start = first; start < last; ) {
      const end = content.indexOf(RECORD_END, start) + RECORD_END.length;
      if (end < start || end > last || (end < last && content.toString('utf8', end, end + 1) !== ',')) return undefined;
      records.push(...Object.entries(parseJson(`{${content.toString('utf8', start, end)}}`) as JsonObject));
      start = end + 1;
    }
    return { ...outline, resources: Object.fromEntries(records) };
  } catch {
    return undefined;
  }
}

function parseDocument(bytes: Buffer, name: string): Json {
  if (bytes.length > constants.MAX_STRING_LENGTH) {
    throw new DamagedError(name, 'it is not valid JSON with an indent of two spaces, as a state of its size must be');
  }
  const content = bytes.toString();
  if (content.trim() === '') throw new DamagedError(name, 'it is empty');
  try {
    return parseJson(content.replace(/^\uFEFF/, ''));
  } catch (error) {
    const position = /at position (\d+)/.exec(String(error))?.[1];
    const where = position ? ` (line ${content.slice(0, Number(position)).split('\n').length})` : '';
    throw new DamagedError(name, `it is not valid JSON${where}`);
  }
}
