// The JSON schema of a spec file: its top-level keys, around the fields of the table.
import type { Dict } from '../../model/util/dict.ts';
import { GUARD } from './guard.ts';
import type { Place } from './kinds.ts';
import {
  ADDRESSES,
  ASSERTIONS,
  described,
  LITERAL_BOOLEAN,
  named,
  oneOrMore,
  SCRIPT,
  type Schema,
  TEXT,
  withKeys,
} from './schema-parts.ts';
import { ALL_FIELDS } from './table.ts';

// One object for each field, wherever it stands, so that the compiled validator holds it once.
const FIELD_SCHEMAS = Array.from(ALL_FIELDS, ([name, field]) => ({
  name,
  places: field.in,
  schema: described(field.description, field.schema),
}));

function fieldsIn(place: Place): Dict<Schema> {
  return Object.fromEntries(
    FIELD_SCHEMAS.filter(({ places }) => places.includes(place)).map(({ name, schema }) => [name, schema]),
  );
}

export const VAR_TYPES = ['string', 'number', 'boolean', 'list', 'map', 'path'] as const;

const VAR = withKeys({
  default: { description: 'Its value when none is given. Without one the var is required; null makes it optional.' },
  type: {
    description: 'The type that a given value is converted to.',
    title: `one of ${VAR_TYPES.join(', ')}`,
    enum: VAR_TYPES,
  },
  enum: { description: 'The only values allowed.', title: 'a list of one value or more', type: 'array', minItems: 1 },
  description: described('What it is for.', TEXT),
  sensitive: described('Masks it, and whatever is derived from it.', LITERAL_BOOLEAN),
});

const OUTPUT: Schema = {
  ...withKeys({
    value: { description: 'Its value. A map goes here, not directly under the name.' },
    sensitive: described('Masks it unless it is asked for by name.', LITERAL_BOOLEAN),
    description: described('What it is for.', TEXT),
  }),
  required: ['value'],
};

export const DEFAULTS: Schema = {
  title: 'a map of fields',
  type: ['object', 'null'],
  ...withKeys(fieldsIn('defaults')),
};

const MODULE: Schema = {
  title: 'a map with a "source"',
  type: 'object',
  ...withKeys({
    source: described(
      'A folder or file that holds a spec, npm:PACKAGE/FOLDER, or a built-in such as shellform:file.',
      TEXT,
    ),
    vars: described("Values for the module's vars.", named({})),
    defaults: described('Fields for every resource and data source in the module, however deep.', DEFAULTS),
    ...fieldsIn('module'),
  }),
  required: ['source'],
};

const RESOURCE: Schema = { title: 'a map of scripts and fields', type: 'object', ...withKeys(fieldsIn('resource')) };
const DATA_READ = described(
  'The script that looks, and changes nothing. It writes its result to descriptor 3.',
  SCRIPT,
);
const DATA: Schema = { ...RESOURCE, ...withKeys({ ...fieldsIn('data'), read: DATA_READ }) };

const STAGE: Schema = {
  title: 'a map such as {vars: {replicas: 1}}',
  type: ['object', 'null'],
  ...withKeys({
    state: described('Where its state is kept. Default: the top-level state, else NAME.STAGE.state.json.', TEXT),
    vars: described(
      'Values for vars. They beat the defaults and var_files, and lose to every other source.',
      named({}),
    ),
    var_files: described('Var files, relative to this spec.', oneOrMore({ ...TEXT, title: 'a path' })),
    guard: GUARD,
  }),
};

const STAGES: Schema = {
  description: 'Each binds a state to its vars. A run names one with --stage or SHELLFORM_STAGE.',
  ...named(STAGE),
};

/** Drives validation, and gives editors completion. Rules that span fields are checked in code. */
export const SPEC_SCHEMA: Schema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'a map with keys such as "resources"',
  description: 'A shellform spec: shell scripts with a plan, apply and destroy life cycle.',
  type: 'object',
  ...withKeys({
    version: { description: 'The version of the spec format.', title: '1', enum: [1, '1'] },
    state: described(
      'Where the state is kept: a path, postgres://… or s3://bucket/key. May use vars, env and stage.',
      TEXT,
    ),
    stages: STAGES,
    vars: described('Values given from outside. "name: value" is short for a default.', named(VAR)),
    locals: described('Named expressions, used as locals.name.', named({})),
    defaults: described('Fields for every resource and data source in this file. Maps merge.', DEFAULTS),
    data: described('Scripts that only look something up, used as data.name.', named(DATA)),
    resources: {
      ...described('The objects to manage, used as resources.name.', named(RESOURCE)),
      // A bare "resources:" may be a cut-off file, and must not delete everything.
      title: 'a map of resources ({} for none)',
      type: 'object',
    },
    modules: described('Other specs to include, used as modules.name.outputs.', named(MODULE)),
    outputs: described('Values to show after an apply, or to give to the caller of this module.', named(OUTPUT)),
    assert: described('Conditions that every plan checks: a list of {that, message}.', ASSERTIONS),
    guard: GUARD,
    forget: described('Addresses to drop from the state without running delete.', ADDRESSES),
  }),
};
