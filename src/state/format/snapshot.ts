import { constants } from 'node:buffer';
import { GUARDED_ACTIONS } from '../../model/guard.ts';
import type { InstanceRecord, State } from '../../model/record.ts';
import { compareText, type Dict, mapDict } from '../../model/util/dict.ts';
import { isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from '../../model/util/json.ts';
import { count, dictOf, fields, listOf, oneOf, optional, text } from '../../model/util/shape.ts';
import { DamagedError, NewerFormatError } from '../errors.ts';
import { isResourceAddress, outputsShape, recordShape } from '../record-shape.ts';
import { BrokenReference, Packer, Unpacker } from './shared-values.ts';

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
  moved_to: optional(text),
  guard: optional(fields({ max_deletes: optional(count), allow: optional(listOf(oneOf(...GUARDED_ACTIONS))) })),
});

interface Snapshot extends Omit<State, 'resources'> {
  readonly format_version: number;
  readonly resources: Dict<InstanceRecord>;
}

const SNAPSHOT = fields({
  format_version: oneOf(1, FORMAT_VERSION),
  header: optional(headerShape),
  lineage: optional(text),
  serial: count,
  resources: dictOf(recordShape),
  outputs: outputsShape,
});

// A state may not fit in a string, so its two large sections are written one entry at a time, and a large state is
// read that way too. JSON has no line breaks inside its strings, so these marks are found only in the layout.
const SECTIONS = ['resources', 'shared'] as const;
type Section = (typeof SECTIONS)[number];
const startOf = (section: Section): string => `\n  "${section}": {`;
const SECTION_END = '\n  }';
const ENTRY_END = '\n    }';
const LARGE_BYTES = 2 ** 26;

/** The text of a snapshot, in pieces. Without a packer each record is whole, as `state pull` prints it. */
export function* snapshotPieces(
  { header, lineage, serial, resources, outputs }: State,
  packer?: Packer,
): Generator<string> {
  const outline: Snapshot = { format_version: FORMAT_VERSION, header, lineage, serial, resources: {}, outputs };
  const [before = '', after = ''] = stringifyJson(outline, 2).split(`${startOf('resources')}}`);
  yield before;
  const records = [...resources].sort(([left], [right]) => compareText(left, right));
  yield* sectionPieces('resources', packer ? records.map(([address, each]) => [address, packer.pack(each)]) : records);
  const shared = packer?.takeFresh().sort(([left], [right]) => compareText(left, right)) ?? [];
  yield after.slice(0, -'\n}'.length);
  if (shared.length > 0) {
    yield ',';
    yield* sectionPieces('shared', shared);
  }
  yield '\n}\n';
}

function* sectionPieces(section: Section, entries: readonly (readonly [string, object])[]): Generator<string> {
  yield startOf(section);
  for (const [index, [key, entry]] of entries.entries()) {
    const alone = stringifyJson({ [section]: { [key]: entry } }, 2);
    yield `${index > 0 ? ',' : ''}${alone.slice(`{${startOf(section)}`.length, -`${SECTION_END}\n}`.length)}`;
  }
  yield entries.length > 0 ? SECTION_END : '}';
}

export function encodeSnapshot(state: State): Buffer {
  return Buffer.concat(Array.from(snapshotPieces(state, new Packer()), (piece) => Buffer.from(piece)));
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
  const whole = withWholeRecords(json, name);
  const flaw = SNAPSHOT(whole);
  if (flaw) throw new DamagedError(name, flaw.startsWith('.') ? flaw.slice(1) : `it${flaw}`);
  const { format_version: format, header, lineage, serial, resources, outputs } = whole as Snapshot;
  const stray = Object.keys(resources).find((address) => !isResourceAddress(address));
  if (stray !== undefined) throw new DamagedError(name, `${JSON.stringify(stray)} is not the address of a resource`);
  return { state: { header, lineage, serial, resources: new Map(Object.entries(resources)), outputs }, format };
}

function withWholeRecords(json: Json, name: string): unknown {
  if (!isJsonObject(json) || !isJsonObject(json.resources)) return json;
  const unpacker = new Unpacker();
  for (const entry of Object.entries(isJsonObject(json.shared) ? json.shared : {})) unpacker.add(...entry);
  const resources = mapDict(json.resources, (stored, address) => {
    try {
      return unpacker.unpack(stored);
    } catch (error) {
      if (!(error instanceof BrokenReference)) throw error;
      throw new DamagedError(name, `resources.${address}.shared refers to something that is not under "shared"`);
    }
  });
  return { ...json, resources };
}

/** Undefined unless the snapshot is valid JSON in the layout that shellform writes. */
export function parseByRecord(content: Buffer): Json | undefined {
  const sections: [Section, Json][] = [];
  let outline = '';
  let position = 0;
  try {
    for (const section of SECTIONS) {
      const found = content.indexOf(`${startOf(section)}\n`, position);
      if (found < 0) continue;
      const first = found + startOf(section).length;
      outline += content.toString('utf8', position, first);
      position = content.indexOf(SECTION_END, first);
      const entries = position < 0 ? undefined : parseEntries(content.subarray(first, position));
      if (!entries) return undefined;
      sections.push([section, entries]);
    }
    return {
      ...(parseJson(outline + content.toString('utf8', position)) as JsonObject),
      ...Object.fromEntries(sections),
    };
  } catch {
    return undefined;
  }
}

function parseEntries(section: Buffer): JsonObject | undefined {
  const entries: [string, Json][] = [];
  for (let start = 0; start < section.length; ) {
    const end = section.indexOf(ENTRY_END, start) + ENTRY_END.length;
    if (end < start + ENTRY_END.length) return undefined;
    if (end < section.length && section.toString('utf8', end, end + 1) !== ',') return undefined;
    entries.push(...Object.entries(parseJson(`{${section.toString('utf8', start, end)}}`) as JsonObject));
    start = end + 1;
  }
  return Object.fromEntries(entries);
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
