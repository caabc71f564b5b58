// One line for each write: `CHECKSUM SERIAL EDITS`. The edits are JSON, encrypted if the snapshot is.
import { createHash } from 'node:crypto';
import type { Dict } from '../model/dict.ts';
import { parseJson, stringifyJson } from '../model/json.ts';
import type { InstanceRecord, RecordedOutput, State, StateEdit, StateHeader } from '../model/record.ts';
import { either, fields, listOf, satisfying, text } from '../model/shape.ts';
import { decrypt, encrypt, type Key } from './encryption.ts';
import { DamagedError } from './errors.ts';
import { isResourceAddress, outputsShape, recordShape } from './record-shape.ts';
import { headerShape } from './snapshot.ts';

export interface MutableState extends State {
  header?: StateHeader;
  lineage?: string;
  serial: number;
  resources: Map<string, InstanceRecord>;
  outputs: Dict<RecordedOutput>;
}

export interface Entry {
  readonly serial: number;
  readonly edits: readonly StateEdit[];
}

const address = satisfying('an address', (value) => typeof value === 'string' && isResourceAddress(value));
const EDITS = listOf(
  either(
    fields({ put: address, record: recordShape }),
    fields({ remove: text }),
    fields({ outputs: outputsShape }),
    fields({ header: headerShape }),
  ),
);

export function mutableCopy({ header, lineage, serial, resources, outputs }: State): MutableState {
  return { header, lineage, serial, resources: new Map(resources), outputs };
}

export function applyEdits(state: MutableState, edits: readonly StateEdit[]): void {
  for (const edit of edits) {
    if ('put' in edit) state.resources.set(edit.put, edit.record);
    else if ('remove' in edit) state.resources.delete(edit.remove);
    else if ('header' in edit) state.header = edit.header;
    else state.outputs = edit.outputs;
  }
}

export function encodeEntry({ serial, edits }: Entry, lineage: string | undefined, key: Key | undefined): string {
  const position = positionOf(lineage, serial);
  const json = stringifyJson(edits);
  const payload = key ? encrypt(json, key, position) : json;
  return `${checksum(position, payload)} ${serial} ${payload}\n`;
}

/** The state after the journal's entries. Those that the snapshot already holds are passed over. */
export function replay(snapshot: State, journal: string, key: Key | undefined, name: string): State {
  const state = mutableCopy(snapshot);
  for (const [index, line] of finishedLines(journal).entries()) {
    const entry = decodeEntry(line, state.lineage, key);
    if (!entry) throw new DamagedError(name, `line ${index + 1} was altered, or belongs to another state`);
    if (entry.serial <= snapshot.serial) continue;
    if (entry.serial !== state.serial + 1) {
      throw new DamagedError(name, `line ${index + 1} has serial ${entry.serial} where ${state.serial + 1} is due`);
    }
    applyEdits(state, entry.edits);
    state.serial = entry.serial;
  }
  return state;
}

/** A crash leaves the last line without its end, and a power cut may leave zeros in it. Nothing relied on it. */
function finishedLines(journal: string): string[] {
  const lines = journal.split('\n');
  const unfinished = lines.pop();
  if (unfinished === '' && lines.at(-1)?.includes('\0')) lines.pop();
  return lines;
}

function decodeEntry(line: string, lineage: string | undefined, key: Key | undefined): Entry | undefined {
  const [, sum, digits, payload = ''] = /^(\w+) (\d+) (.*)$/s.exec(line) ?? [];
  const serial = Number(digits);
  const position = positionOf(lineage, serial);
  if (sum !== checksum(position, payload)) return undefined;
  try {
    const edits: unknown = parseJson((key ? decrypt(payload, key, position) : payload) ?? '');
    return EDITS(edits) ? undefined : { serial, edits: edits as StateEdit[] };
  } catch {
    return undefined;
  }
}

function positionOf(lineage: string | undefined, serial: number): string {
  return `journal ${lineage} ${serial}`;
}

function checksum(position: string, payload: string): string {
  return createHash('sha256').update(`${position} ${payload}`).digest('hex').slice(0, 16);
}
