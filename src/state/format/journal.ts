// One line for each write: `CHECKSUM SERIAL EDITS`. The edits are JSON, encrypted if the snapshot is.
import { createHash } from 'node:crypto';
import type { PastChange, PastRun, RunOrigin } from '../../model/history.ts';
import type { InstanceRecord, State, StateEdit } from '../../model/record.ts';
import { isJsonObject, parseJson, stringifyJson } from '../../model/util/json.ts';
import { either, fields, listOf, satisfying, text } from '../../model/util/shape.ts';
import { DamagedError } from '../errors.ts';
import { isResourceAddress, outputsShape, recordShape } from '../record-shape.ts';
import { decrypt, encrypt, type Key } from './encryption.ts';
import { changeShape, originShape } from './history-shapes.ts';
import { type Packer, Unpacker } from './shared-values.ts';
import { headerShape } from './snapshot.ts';

export type MutableState = { -readonly [Key in keyof State]: State[Key] } & { resources: Map<string, InstanceRecord> };

/** For the history: whose journal this is, or how far a change has come. It changes nothing in the state. */
export type Note = { readonly run: RunOrigin } | { readonly change: PastChange };

export interface Entry {
  readonly serial: number;
  readonly edits: readonly (StateEdit | Note)[];
}

export interface PackedEntry {
  readonly serial: number;
  readonly edits: readonly object[];
}

const address = satisfying('an address', (value) => typeof value === 'string' && isResourceAddress(value));
const EDITS = listOf(
  either(
    fields({ put: address, record: recordShape }),
    fields({ remove: text }),
    fields({ outputs: outputsShape }),
    fields({ header: headerShape }),
    fields({ change: changeShape }),
    fields({ run: originShape }),
  ),
);

export function mutableCopy({ header, lineage, serial, resources, outputs }: State): MutableState {
  return { header, lineage, serial, resources: new Map(resources), outputs };
}

export function applyEdits(state: MutableState, edits: Entry['edits']): void {
  for (const edit of edits) {
    if ('put' in edit) state.resources.set(edit.put, edit.record);
    else if ('remove' in edit) state.resources.delete(edit.remove);
    else if ('header' in edit) state.header = edit.header;
    else if ('outputs' in edit) state.outputs = edit.outputs;
  }
}

/** The edits as they are stored. A large value comes before the first record of the journal that holds it. */
export function packEdits(edits: readonly StateEdit[], packer: Packer): object[] {
  const packed = edits.map((edit) => ('put' in edit ? { put: edit.put, record: packer.pack(edit.record) } : edit));
  return [...packer.takeFresh().map(([share, entry]) => ({ share, ...entry })), ...packed];
}

function unpackEdits(stored: unknown, unpacker: Unpacker): unknown {
  if (!Array.isArray(stored)) return stored;
  return stored.flatMap((edit: unknown) => {
    if (!isJsonObject(edit)) return [edit];
    if (typeof edit.share !== 'string')
      return ['put' in edit ? { ...edit, record: unpacker.unpack(edit.record) } : edit];
    unpacker.add(edit.share, edit);
    return [];
  });
}

export function encodeEntry({ serial, edits }: PackedEntry, lineage: string | undefined, key: Key | undefined): string {
  const context = contextOf(lineage, serial);
  const json = stringifyJson(edits);
  const payload = key ? encrypt(Buffer.from(json), key, context).toString('base64') : json;
  return `${checksum(context, payload)} ${serial} ${payload}\n`;
}

/**
 * The state after the journal's entries. Those that the snapshot already holds are passed over. `onEntry` gets the rest.
 */
export function replay(
  snapshot: State,
  journal: Buffer | string,
  key: Key | undefined,
  name: string,
  onEntry?: (entry: Entry) => void,
): State {
  const state = mutableCopy(snapshot);
  const unpacker = new Unpacker();
  for (const [index, line] of finishedLines(Buffer.isBuffer(journal) ? journal : Buffer.from(journal)).entries()) {
    const entry = decodeEntry(line.toString(), state.lineage, key, unpacker);
    if (!entry) throw new DamagedError(name, `line ${index + 1} was altered, or belongs to another state`);
    if (entry.serial <= snapshot.serial) continue;
    if (entry.serial !== state.serial + 1) {
      throw new DamagedError(name, `line ${index + 1} has serial ${entry.serial} where ${state.serial + 1} is due`);
    }
    applyEdits(state, entry.edits);
    state.serial = entry.serial;
    onEntry?.(entry);
  }
  return state;
}

/** Gathers the notes of a journal into the entry of the run that wrote it. */
export class JournalRun {
  #origin: RunOrigin | undefined;
  readonly #changes = new Map<string, PastChange>();

  add({ edits }: Entry): void {
    for (const edit of edits) {
      if ('run' in edit) this.#origin = edit.run;
      else if ('change' in edit) this.#changes.set(edit.change.address, edit.change);
    }
  }

  /** Undefined if it had changed no record yet, or the journal is of format 1. */
  get entry(): PastRun | undefined {
    return this.#origin && { ...this.#origin, outcome: 'unfinished', changes: [...this.#changes.values()] };
  }
}

/**
 * A crash can cut the last line short, and a power cut can leave zeros in it. The run had not acted on that
 * line yet, so it is dropped. The lines stay bytes because a whole journal may not fit in a string.
 */
function finishedLines(journal: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  let start = 0;
  for (let end = journal.indexOf('\n'); end >= 0; end = journal.indexOf('\n', start)) {
    lines.push(journal.subarray(start, end));
    start = end + 1;
  }
  if (start === journal.length && lines.at(-1)?.includes(0)) lines.pop();
  return lines;
}

function decodeEntry(
  line: string,
  lineage: string | undefined,
  key: Key | undefined,
  unpacker: Unpacker,
): Entry | undefined {
  const [, sum, digits, payload = ''] = /^(\w+) (\d+) (.*)$/s.exec(line) ?? [];
  const serial = Number(digits);
  const context = contextOf(lineage, serial);
  if (sum !== checksum(context, payload)) return undefined;
  try {
    const json = key ? decrypt(Buffer.from(payload), key, context)?.toString() : payload;
    const edits = unpackEdits(parseJson(json ?? ''), unpacker);
    return EDITS(edits) ? undefined : { serial, edits: edits as Entry['edits'] };
  } catch {
    return undefined;
  }
}

/** Goes into a line's checksum and encryption, so that the line is valid only in its own place in its own state. */
function contextOf(lineage: string | undefined, serial: number): string {
  return `journal ${lineage} ${serial}`;
}

function checksum(context: string, payload: string): string {
  return createHash('sha256').update(`${context} ${payload}`).digest('hex').slice(0, 16);
}
