import { type Diagnostic, UserError } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import { type Folders, matchPatterns } from '../../model/folders.ts';
import type { Dict } from '../../model/util/dict.ts';
import { remember } from '../../model/util/maps.ts';
import { holdsUnknown, isMap, toText, UNKNOWN, type Unknown } from '../../model/value.ts';
import { isWithin, pathFrom } from '../paths.ts';
import { type FieldValue, given, type Layers, mergeEntries } from './field-value.ts';

/** Inputs of one kind, by name. Unknown when even the names are. */
export type NamedFields = ReadonlyMap<string, FieldValue> | Unknown;

const VARIABLE_NAME = /^[A-Za-z_]\w*$/;
const RESERVED_NAME = /^SHELLFORM_(?:(?:ACTION|ADDRESS|ID|KEY|DIR|OUTPUT|GONE|STALE)$|OUT_|TRIGGER_|OLD_)/;
/** The shell that starts a script would refuse these, drop them, or obey them itself. */
const SHELL_NAME =
  /^(?:_|BASH(?:OPTS|PID|_ARG[CV]|_LINENO|_SOURCE|_VERSINFO)|OPTIND|PIPESTATUS|PPID|SHELLOPTS|shellform_(?:detach|option))$/;

export function variableNameProblem(field: string, name: string): Diagnostic | undefined {
  const subject = `${JSON.stringify(name)} in "${field}"`;
  if (RESERVED_NAME.test(name)) {
    return { message: `${subject} is a name that shellform sets.`, hint: 'Choose another.' };
  }
  if (SHELL_NAME.test(name)) {
    return { message: `"${field}.${name}" is a name that the shell keeps for itself.`, hint: 'Choose another.' };
  }
  if (VARIABLE_NAME.test(name)) return undefined;
  return {
    message: `${subject} is not a valid name for an environment variable.`,
    hint: `Use letters, digits and "_", as in ${name.replace(/\W/g, '_').replace(/^(?=\d|$)/, '_')}.`,
  };
}

/** `environment`, `files`, `assets` or `secrets`: each name becomes an environment variable. */
export function readVariables(kind: string, layers: Layers): NamedFields {
  if (layers.some((layer) => layer.plain === UNKNOWN)) return UNKNOWN;
  const entries = mergeEntries(layers);
  for (const [name, { location }] of entries) {
    const problem = variableNameProblem(kind, name);
    if (problem) throw new UserError({ ...problem, location });
  }
  return entries;
}

/** Refuses a variable name that two fields share, since a script would see only one of the values. */
export function checkDistinct(kinds: readonly NamedFields[]): void {
  const seen = new Map<string, FieldValue>();
  for (const fields of kinds) {
    if (fields === UNKNOWN) continue;
    for (const [name, field] of fields) {
      if (!given(field)) continue;
      const other = seen.get(name);
      if (other) field.fail(`has the same name as "${other.name}"`, 'Rename one of them, or set one to null.');
      seen.set(name, field);
    }
  }
}

export function readTriggers(field: FieldValue): NamedFields {
  if (field.plain === UNKNOWN) return UNKNOWN;
  return isMap(field.plain) ? field.entries() : new Map([['value', field]]);
}

export function inputText(field: FieldValue, isVariable: boolean): string | null | Unknown {
  if (field.plain === null) return null;
  if (holdsUnknown(field.plain)) return UNKNOWN;
  const text = toText(field.plain);
  if (isVariable && text.includes('\0')) {
    field.fail('holds a NUL character, which an environment variable cannot', 'Pass it under "files", or as base64.');
  }
  return text;
}

type Hashes = Dict<string | Unknown> | Unknown | undefined;
const hashed = new WeakMap<FileAccess, Map<string, Hashes>>();

/**
 * The hash of each watched file, by its path from the spec's folder. Instances that watch the same get the same
 * object, by which later steps know that it is the same.
 */
export function hashWatched(watch: FieldValue, generates: readonly string[], files: FileAccess): Hashes {
  if (holdsUnknown(watch.plain)) return UNKNOWN;
  const patterns = watch.items().flatMap((item) => given(item)?.filledText() ?? []);
  const key = JSON.stringify([watch.origin.dir, watch.origin.runDir, patterns, generates]);
  const lists = remember(hashed, files, () => new Map<string, Hashes>());
  return remember(lists, key, () => watch.locating(() => hashMatches(watch.origin, patterns, generates, files)));
}

function hashMatches(from: Folders, patterns: string[], generates: readonly string[], files: FileAccess): Hashes {
  const paths = matchPatterns(from, patterns, files);
  if (paths === UNKNOWN) return UNKNOWN;
  const hashes = paths.flatMap((path) => {
    const full = pathFrom(from, path);
    return generates.some((own) => isWithin(full, own)) ? [] : [[path, files.hash(full)] as const];
  });
  return hashes.length > 0 ? Object.fromEntries(hashes) : undefined;
}
