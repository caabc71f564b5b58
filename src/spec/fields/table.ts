// Every field of a resource, a data source, a module call or `defaults`. The JSON schema, the parser,
// the merging of `defaults`, the type of a record's settings and their check all come from this table.

import type { GoneOn, InputKind, ScriptName, Settings } from '../../model/record.ts';
import type { Dict } from '../../model/util/dict.ts';
import type { JsonObject } from '../../model/util/json.ts';
import { keysWhere } from '../../model/util/maps.ts';
import { dictOf, either, listOf, number, oneOf, text } from '../../model/util/shape.ts';
import { holdsUnknown, isList, isMap, toJson, UNKNOWN, type Unknown } from '../../model/value.ts';
import { pathFrom } from '../paths.ts';
import { ASSETS } from './assets.ts';
import { CONNECTION } from './connection.ts';
import { type FieldValue, readGiven } from './field-value.ts';
import { HELPERS } from './helpers.ts';
import { hashWatched, readTriggers } from './inputs.ts';
import {
  BLOCKS,
  BLOCKS_AND_DEFAULTS,
  type EvaluatedField,
  type Field,
  RESOURCES,
  type ReadContext,
  type SettingField,
  type ValuesOf,
} from './kinds.ts';
import { SHELLFORM, TERRAFORM } from './other-outputs.ts';
import {
  ADDRESSES,
  ASSERTIONS,
  BOOLEAN,
  choice,
  computed,
  OPTIONAL_TEXT,
  oneOrMore,
  SCRIPT,
  TEXT,
  VALUES,
  WHOLE_NUMBER,
} from './schema-parts.ts';
import { readSecret, SECRET, storedSecret } from './secrets.ts';
import { EXPIRES_AFTER, RETRY, TIMEOUT } from './timing.ts';

const SCRIPT_FIELD = { kind: 'script', in: RESOURCES, schema: SCRIPT } as const;
const REPEATABLE = { kind: 'structure', in: ['resource', 'data', 'module'] } as const;
const TRIGGERS = { kind: 'input', in: RESOURCES, schema: {}, read: readTriggers } as const;
const TRIGGERED_BY = {
  kind: 'structure',
  in: RESOURCES,
  schema: oneOrMore({ ...TEXT, title: 'the name of a resource, or module.name' }),
} as const;
const VARIABLES = {
  kind: 'input',
  schema: VALUES,
  namesVariables: true,
  read: (_: FieldValue, { variables }: ReadContext) => variables,
} as const;

/** A setting that is `true` or absent. */
const FLAG = {
  kind: 'setting',
  in: RESOURCES,
  schema: BOOLEAN,
  knownWhenPlanning: true,
  read: (value: FieldValue) => value.boolean() || undefined,
  stored: oneOf(true),
} as const;

/** An option that is true or false. */
const SWITCH = {
  kind: 'option',
  in: RESOURCES,
  schema: BOOLEAN,
  knownWhenPlanning: true,
  read: (value: FieldValue) => value.boolean(),
  default: false,
} as const;

/** An option that is a list of words. */
const WORDS = { kind: 'option', in: RESOURCES, knownWhenPlanning: true, default: [] } as const;

/** Messages list the fields in this order. */
const FIELDS = {
  create: { ...SCRIPT_FIELD, description: 'The script that makes the object. It writes its result to descriptor 3.' },
  update: { ...SCRIPT_FIELD, description: 'The script that changes the object in place.' },
  delete: { ...SCRIPT_FIELD, description: 'The script that removes the object.' },
  read: {
    ...SCRIPT_FIELD,
    in: BLOCKS,
    description: 'The script that checks the object. Exit 0: present; 44: gone; 45: stale.',
  },
  ready: {
    ...SCRIPT_FIELD,
    description: 'The script that is repeated after create and update until it exits with 0. Dependents wait for it.',
  },
  tasks: {
    kind: 'structure',
    in: RESOURCES,
    description: 'Scripts by name, for "shellform run". They are not recorded, and no plan runs them.',
    schema: { title: 'a map of names to scripts', type: ['object', 'null'], additionalProperties: SCRIPT },
  },
  shellform: SHELLFORM,
  terraform: TERRAFORM,
  environment: {
    ...VARIABLES,
    in: BLOCKS_AND_DEFAULTS,
    description: 'Inputs, as environment variables. Lists and maps arrive as JSON; null leaves the name unset.',
    merges: true,
  },
  secrets: {
    kind: 'setting',
    in: BLOCKS_AND_DEFAULTS,
    description: 'Credentials, as environment variables. Only the reference is recorded, and it is never compared.',
    schema: {
      title: 'a map of names to references, written out',
      type: ['object', 'null'],
      additionalProperties: SECRET,
    },
    merges: true,
    namesVariables: true,
    read: (_, { variables }) => readGiven(variables, readSecret),
    stored: dictOf(storedSecret),
    afterEdit: 'combined',
  },
  interpreter: {
    kind: 'setting',
    in: BLOCKS_AND_DEFAULTS,
    description:
      'The program that runs the scripts, and its arguments. Default: the #! line, else [bash, -euo, pipefail].',
    schema: {
      title: 'a program, or a list of a program and its arguments',
      type: ['string', 'array', 'null'],
      items: TEXT,
    },
    read: readInterpreter,
    stored: listOf(text),
    afterEdit: 'with-scripts',
  },
  helpers: HELPERS,
  working_directory: {
    kind: 'setting',
    in: BLOCKS_AND_DEFAULTS,
    description: "Where the scripts run. Default: this spec's folder.",
    schema: OPTIONAL_TEXT,
    read: readWorkingDirectory,
    stored: text,
    afterEdit: 'recorded',
  },
  timeout: TIMEOUT,
  retry: RETRY,
  connection: CONNECTION,
  for_each: {
    ...REPEATABLE,
    description:
      'One instance per entry of a map, a list of scalars, or a list of maps. Gives each.key and each.value.',
    schema: { ...computed('a map or a list', []), type: ['string', 'object', 'array'] },
  },
  key_by: {
    ...REPEATABLE,
    description: 'For a list of maps in for_each: the field that names each one. Default: key.',
    schema: TEXT,
  },
  enabled: {
    ...REPEATABLE,
    description: 'False means no instance; one on record is deleted. With for_each it may use each.',
    schema: { ...BOOLEAN, type: ['string', 'boolean'] },
  },
  rollout: {
    kind: 'structure',
    in: ['resource', 'module'],
    description: 'With for_each: changes at most this many instances at a time, in order, and stops at a failure.',
    schema: WHOLE_NUMBER,
  },
  depends_on: {
    ...REPEATABLE,
    description: 'What must be done first, where no reference says so: name, data.name or module.name.',
    schema: ADDRESSES,
  },
  files: {
    ...VARIABLES,
    in: BLOCKS,
    description: 'Inputs, as private files: NAME: content gives the script a path in $NAME.',
    mayHoldNul: true,
  },
  sensitive: {
    kind: 'setting',
    in: BLOCKS,
    description: 'Hides the result: true for all of it, or a list of output keys.',
    schema: {
      ...BOOLEAN,
      title: 'true, false or a list of output keys',
      type: ['string', 'boolean', 'array', 'null'],
      items: TEXT,
    },
    knownWhenPlanning: true,
    read: readSensitive,
    stored: either(listOf(text), oneOf(true)),
    afterEdit: 'combined',
  },
  capture: {
    kind: 'setting',
    in: BLOCKS,
    description: '"text" parses nothing; "stdout" takes the result from standard output.',
    schema: choice('text', 'stdout'),
    read: (value) => value.choice(['text', 'stdout']),
    stored: oneOf('text', 'stdout'),
    afterEdit: 'with-scripts',
  },
  mutex: {
    kind: 'setting',
    in: BLOCKS,
    description: 'A name. Scripts that share one never overlap.',
    schema: OPTIONAL_TEXT,
    read: (value) => value.filledText(),
    stored: text,
    afterEdit: 'edited',
  },
  idempotent: { ...FLAG, description: 'create is safe to repeat, and serves as update.', afterEdit: 'recorded' },
  always: { ...SWITCH, description: 'Runs on every apply: update if there is one, else create again.' },
  assets: ASSETS,
  expires_after: EXPIRES_AFTER,
  watch: {
    kind: 'input',
    in: RESOURCES,
    description: 'Globs whose paths and contents count as an input. "!" excludes.',
    schema: oneOrMore({ ...OPTIONAL_TEXT, title: 'a glob' }),
    read: (value, { block, files }) => files && hashWatched(value, block.generates, files),
  },
  triggers: { ...TRIGGERS, description: 'A map, or one value. A change replaces.' },
  update_triggers: { ...TRIGGERS, description: 'A map, or one value. A change updates. Needs update or idempotent.' },
  replace_triggered_by: {
    ...TRIGGERED_BY,
    description: 'Replaces this when one of these is created, updated or replaced.',
  },
  update_triggered_by: {
    ...TRIGGERED_BY,
    description: 'Updates this when one of these is created, updated or replaced.',
  },
  replace_on: {
    ...WORDS,
    key: 'replaceOn',
    description: 'Makes edited scripts, or drift, replace.',
    schema: oneOrMore(choice('scripts', 'drift')),
    read: (value) => value.items().map((item) => item.choice(['scripts', 'drift'])),
  },
  ignore_changes: {
    ...WORDS,
    key: 'ignoreChanges',
    description:
      'Changes to overlook: scripts, environment.NAME, files.NAME, assets.NAME, triggers.NAME, outputs or outputs.KEY.',
    schema: oneOrMore(TEXT),
    read: (value) => value.items().map(readIgnored),
  },
  generates: {
    kind: 'structure',
    in: RESOURCES,
    description: 'Files or folders that it writes. They are unknown to its dependents while it has a pending change.',
    schema: oneOrMore({ ...TEXT, title: 'a path' }),
  },
  assert: {
    kind: 'structure',
    in: RESOURCES,
    description: "Conditions that are checked before each instance's scripts run: a list of {that, message}.",
    schema: ASSERTIONS,
  },
  prevent_destroy: {
    ...FLAG,
    in: ['resource', 'module'],
    description: 'Refuses a delete or replace, even once removed from the spec. false lifts it.',
    afterEdit: 'combined',
  },
  delete_last: {
    ...FLAG,
    description: 'Once removed, it is deleted after everything else has succeeded.',
    afterEdit: 'combined',
  },
  verify_delete: {
    ...FLAG,
    in: ['resource', 'defaults'],
    description: 'After delete, read is repeated until it says gone. Otherwise the delete has failed.',
    read: readVerifyDelete,
    afterEdit: 'edited',
  },
  moved_from: {
    kind: 'structure',
    in: ['resource', 'module'],
    description: 'Its earlier addresses, or a map to them from new keys or names in the module. No script runs.',
    schema: {
      ...ADDRESSES,
      title: 'an address, a list of them, or a map from new names to old addresses',
      type: [ADDRESSES.type, 'object'].flat(),
      additionalProperties: { ...TEXT, title: 'an address' },
    },
  },
  import: {
    kind: 'option',
    in: RESOURCES,
    description: 'If not on record, adopts the existing object through read: true, or its known outputs.',
    schema: {
      ...BOOLEAN,
      title: 'true, false or a map of known outputs',
      type: ['string', 'boolean', 'object', 'null'],
    },
    read: readImport,
  },
  update_after_import: {
    ...SWITCH,
    key: 'updateAfterImport',
    description: 'An imported object is then updated, so that it matches the spec. Needs update or idempotent.',
  },
  gone_on: {
    kind: 'setting',
    in: RESOURCES,
    description: 'How read says "gone": exit codes, and "empty" for no result. Default: [44].',
    schema: oneOrMore({ ...computed('', ['integer'], String.raw`\d+|empty`), title: 'an exit code or "empty"' }),
    read: (value): GoneOn => value.items().map((item) => (item.plain === 'empty' ? 'empty' : item.integer(1, 255))),
    stored: listOf(either(number, oneOf('empty'))),
    afterEdit: 'with-scripts',
  },
} as const satisfies Dict<Field> & Record<ScriptName | InputKind, Field>;

export type Options = ValuesOf<typeof FIELDS, 'option'>;
type SettingValues = ValuesOf<typeof FIELDS, 'setting'>;
type KnownSettings = { readonly [Key in keyof SettingValues]?: Exclude<SettingValues[Key], Unknown> };

// `model/` cannot import this table, so the table adds its fields to the model's types.
declare module '../../model/record.ts' {
  interface Settings extends KnownSettings {}
}
declare module '../../model/desired.ts' {
  interface Desired extends Options {}
}

export const ALL_FIELDS: ReadonlyMap<string, Field> = new Map(Object.entries(FIELDS));

/** The fields that are evaluated for each instance. */
export const EVALUATED_FIELDS: ReadonlyMap<string, EvaluatedField> = new Map(
  [...ALL_FIELDS].filter((entry): entry is [string, EvaluatedField] => 'read' in entry[1]),
);

/** The fields whose keys become environment variables. */
export const VARIABLE_FIELDS = keysWhere(ALL_FIELDS, (field) => 'namesVariables' in field).sort();

/** The settings, by their keys in a record. */
export const SETTING_FIELDS: ReadonlyMap<keyof Settings, SettingField> = new Map(
  [...ALL_FIELDS].flatMap(([name, field]) =>
    field.kind === 'setting' ? [[(field.key ?? name) as keyof Settings, field]] : [],
  ),
);

function readInterpreter(field: FieldValue): readonly string[] {
  if (!isList(field.plain) && /\s/.test(field.text())) {
    field.fail('holds a space', 'Write a program and its arguments as a list, such as [/bin/sh, -c].');
  }
  const [program, ...rest] = field.items();
  if (!program) return field.fail('is empty', 'Name a program, such as [python3].');
  return [program.filledText(), ...rest.map((item) => item.text())];
}

/** On this machine it is relative to the root spec's folder, unless absolute. On a host it stays as typed. */
function readWorkingDirectory(value: FieldValue, { connection }: ReadContext): string | Unknown {
  if (!connection) return pathFrom(value.origin, value.filledText());
  // An unknown connection may turn out to be null.
  return connection.value.plain === UNKNOWN ? UNKNOWN : value.filledText();
}

/** The whole result, or these output keys. */
function readSensitive(value: FieldValue): true | readonly string[] | undefined {
  if (!isList(value.plain)) return value.boolean() || undefined;
  return value.plain.length > 0 ? [...new Set(value.items().map((item) => item.text()))].sort() : undefined;
}

/** From `defaults`, it passes over the resources that have no `read`. */
function readVerifyDelete(value: FieldValue, { block }: ReadContext): true | undefined {
  if (!value.boolean()) return undefined;
  if (block.scripts.read !== undefined) return true;
  if (!block.fields.has('verify_delete')) return undefined;
  return value.fail('needs a "read" script', 'Add one that runs exit "$SHELLFORM_GONE" once the object is gone.');
}

function readIgnored(item: FieldValue): string {
  const path = item.text();
  if (/^(?:scripts|outputs|(?:environment|files|assets|triggers|outputs)\..+)$/s.test(path)) return path;
  return item.expected('scripts, environment.NAME, files.NAME, assets.NAME, triggers.NAME, outputs or outputs.KEY');
}

/** The outputs that are known before the first `read`. `import: true` gives none. */
function readImport(value: FieldValue, { block }: ReadContext): JsonObject | Unknown | undefined {
  if (!isMap(value.plain) && value.plain !== UNKNOWN && !value.boolean()) return undefined;
  if (block.scripts.read === undefined) {
    value.fail('needs a "read" script', 'Add one: an existing object is adopted by reading it.');
  }
  if (holdsUnknown(value.plain)) return UNKNOWN;
  return isMap(value.plain) ? (toJson(value.plain) as JsonObject) : {};
}
