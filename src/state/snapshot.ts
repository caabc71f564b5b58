import type { Dict } from '../model/dict.ts';
import { isJsonObject, type Json, parseJson, stringifyJson } from '../model/json.ts';
import type { InstanceRecord, RecordedOutput, State, StateHeader } from '../model/record.ts';
import { count, dictOf, fields, oneOf, optional, text } from '../model/shape.ts';
import { DamagedError, NewerFormatError } from './errors.ts';
import { isResourceAddress, outputsShape, recordShape } from './record-shape.ts';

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

export function serializeState({ header, lineage, serial, resources, outputs }: State): string {
  const snapshot: Snapshot = {
    format_version: FORMAT_VERSION,
    header,
    lineage,
    serial,
    resources: Object.fromEntries(resources),
    outputs,
  };
  return `${stringifyJson(snapshot, 2)}\n`;
}

/** `name` is what errors call it. They quote none of its values. */
export function parseState(content: string, name: string): State {
  return parseSnapshot(content, name).state;
}

/** Also gives the format that it was stored in. */
export function parseSnapshot(content: string, name: string): { state: State; format: number } {
  const json = parseDocument(content, name);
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

function parseDocument(content: string, name: string): Json {
  if (content.trim() === '') throw new DamagedError(name, 'it is empty');
  try {
    return parseJson(content.replace(/^\uFEFF/, ''));
  } catch (error) {
    const position = /at position (\d+)/.exec(String(error))?.[1];
    const where = position ? ` (line ${content.slice(0, Number(position)).split('\n').length})` : '';
    throw new DamagedError(name, `it is not valid JSON${where}`);
  }
}
