import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, resolve } from 'node:path';
import { UserError } from '../model/diagnostic.ts';
import type { State, StateEdit } from '../model/record.ts';
import { type Dict, mapDict } from '../model/util/dict.ts';
import { stringifyJson } from '../model/util/json.ts';
import { shellQuote } from '../model/util/text.ts';
import { type Key, sealBytes } from './format/encryption.ts';
import { encodeSnapshot } from './format/snapshot.ts';
import type { StateLocation } from './location.ts';

export interface UnsavedWork {
  /** Why the state could not be written. */
  readonly failure: string;
  readonly state: State;
  readonly edits: readonly StateEdit[];
  readonly key: Key | undefined;
}

const HIDDEN = '(sensitive)';

/** Saves what the store did not take, and gives the error that tells the user how to put it there. */
export function rescue(work: UnsavedWork, location: StateLocation, preferredFolder: string): UserError {
  const { failure, state, edits, key } = work;
  const content = sealBytes(encodeSnapshot(state), key, 'state');
  const name = `${basename(location.path ?? 'shellform.state.json')}.rescue-${randomBytes(4).toString('hex')}`;
  const path = [preferredFolder, tmpdir()]
    .map((folder) => resolve(folder, name))
    .find((each) => trySave(each, content));
  const advice = (file: string): string => {
    const password = location.secrets.length > 0 ? ', with the password in PGPASSWORD' : '';
    const command = `shellform state push ${shellQuote(file)} --state ${shellQuote(location.path ?? location.display)}`;
    return `Once the state can be written again, and before any other run, store it${password}: ${command}`;
  };
  if (path !== undefined) return unwritable(`${failure} All that this run did is saved in ${path}.`, advice(path));

  const message = `${failure} Nor could a copy be saved in ${preferredFolder} or ${tmpdir()}.`;
  if (key) {
    const hint = `Save that text in a file. ${advice('FILE')}`;
    return unwritable(`${message} This is the whole state, encrypted:\n${content}`, hint);
  }
  const latest = new Map(edits.map((edit) => [subjectOf(edit), edit]));
  const lines = [...latest.values()].map((edit) => stringifyJson(withoutSensitive(edit)));
  return unwritable(
    `${message} These changes are not on record:\n${lines.join('\n')}`,
    'Keep this text. Make those changes to what `shellform state pull` prints, and `shellform state push` it.',
  );
}

function unwritable(message: string, hint: string): UserError {
  return new UserError({ code: 'state_unwritable', message, hint });
}

/** A later edit with the same subject replaces an earlier one. */
function subjectOf(edit: StateEdit): string {
  if ('put' in edit) return edit.put;
  if ('header' in edit) return '(header)';
  return 'remove' in edit ? edit.remove : '(outputs)';
}

/** Masking the finished message would miss a value that JSON has escaped. */
function withoutSensitive(edit: StateEdit): unknown {
  if ('remove' in edit || 'header' in edit) return edit;
  if ('outputs' in edit) return { outputs: mapDict(edit.outputs, (each) => (each.sensitive ? HIDDEN : each)) };
  const { record } = edit;
  const { sensitive = [] } = record.settings;
  const marked = [
    ...(record.sensitive_paths ?? []),
    ...(sensitive === true ? [] : sensitive.map((key) => `outputs.${key}`)),
  ];
  const hide = (values: object, kind: string): Dict<unknown> =>
    mapDict({ ...values }, (value, name) => (marked.includes(`${kind}.${name}`) ? HIDDEN : value));
  const secretResult = sensitive === true || marked.some((path) => path === 'text' || path.startsWith('outputs.'));
  const shown = {
    ...record,
    inputs: mapDict({ ...record.inputs }, hide),
    settings: hide(record.settings, 'settings'),
    outputs: sensitive === true ? {} : hide(record.outputs, 'outputs'),
    text: secretResult ? HIDDEN : record.text,
    baseline: undefined,
    sensitive_paths: sensitive === true ? undefined : record.sensitive_paths,
  };
  return { put: edit.put, record: shown };
}

function trySave(path: string, content: Buffer): boolean {
  try {
    writeFileSync(path, content, { flag: 'wx', mode: 0o600, flush: true });
    return true;
  } catch {
    try {
      rmSync(path, { force: true });
    } catch {
      // The folder is out of reach, so there is no part of a file in it either.
    }
    return false;
  }
}
