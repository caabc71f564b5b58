import { SCRIPT_NAMES } from '../../model/record.ts';
import {
  BOOLEAN,
  choice,
  computed,
  DURATION,
  described,
  OPTIONAL_TEXT,
  oneOrMore,
  type Schema,
  TEXT,
  WHOLE_NUMBER,
  withKeys,
} from './schema-parts.ts';

const SCRIPT: Schema = {
  title: 'script text, or {file: path}',
  type: [...TEXT.type, 'object'],
  ...withKeys({ file: described('A script file, relative to this spec. Its content is recorded.', TEXT) }),
  required: ['file'],
};

const INPUTS = computed('a map of names to values', ['object']);
const RESOURCE_NAMES = oneOrMore({ ...TEXT, title: 'the name of a resource' });
export const ADDRESSES = oneOrMore({ ...TEXT, title: 'an address' });

const SECRET: Schema = {
  title: 'one of {env: NAME}, {file: path}, {command: script} or {from: address, key: output}',
  type: ['object', 'null'],
  ...withKeys({
    env: described("The variable of shellform's own environment that holds it.", TEXT),
    file: described('The file that holds it, relative to this spec.', TEXT),
    command: described('A script that prints it. It runs on this machine.', TEXT),
    from: described('The address of the resource that has it as an output.', TEXT),
    key: described('With "from": the key of that output.', TEXT),
  }),
};

/** The fields that `defaults` may hold. */
export const DEFAULT_FIELDS = {
  environment: described(
    'Inputs, as environment variables. Lists and maps arrive as JSON; null leaves the name unset.',
    INPUTS,
  ),
  secrets: {
    description: 'Credentials, as environment variables. Only the reference is recorded, and it is never compared.',
    title: 'a map of names to references, written out',
    type: ['object', 'null'],
    additionalProperties: SECRET,
  },
  interpreter: described(
    'The program that runs the scripts, and its arguments. Default: the #! line, else [bash, -euo, pipefail].',
    { title: 'a program, or a list of a program and its arguments', type: ['string', 'array', 'null'], items: TEXT },
  ),
  working_directory: described("Where the scripts run. Default: this spec's folder.", OPTIONAL_TEXT),
  timeout: described('How long a script may run: one duration, or a map by action. Default: no limit.', {
    ...DURATION,
    title: `${DURATION.title}, or a map of them by action`,
    type: ['string', 'number', 'object', 'null'],
    ...withKeys(Object.fromEntries(SCRIPT_NAMES.map((name) => [name, described(`The limit for ${name}.`, DURATION)]))),
  }),
  retry: described('Runs a failed script again, with backoff. Default: one attempt.', {
    ...computed('a map such as {attempts: 3, delay: 2s}', ['object']),
    ...withKeys({
      attempts: described('How many times a script may run in all.', WHOLE_NUMBER),
      delay: described('The wait before the second attempt. Default: 1s.', DURATION),
      on_exit: described(
        'Retry only these exit codes. Default: any failure.',
        oneOrMore({ ...WHOLE_NUMBER, title: 'an exit code' }),
      ),
    }),
  }),
  connection: described('Runs the scripts on another host, over SSH. null runs them here.', {
    ...computed('a map such as {host: example.com, user: deploy}', ['object']),
    ...withKeys({
      host: described('A host name, an address or an alias from ~/.ssh/config. A change replaces.', TEXT),
      user: described('The user to log in as.', OPTIONAL_TEXT),
      port: described('The SSH port.', WHOLE_NUMBER),
      identity_file: described('A private key file, relative to this spec.', OPTIONAL_TEXT),
      jump: described('Jump hosts, as for ssh -J.', OPTIONAL_TEXT),
      options: described('OpenSSH options by name, as for ssh -o.', { ...INPUTS, additionalProperties: OPTIONAL_TEXT }),
    }),
  }),
};

export const REPEAT_FIELDS = {
  for_each: described(
    'One instance per entry of a map, a list of scalars, or a list of maps. Gives each.key and each.value.',
    { ...computed('a map or a list', []), type: ['string', 'object', 'array'] },
  ),
  key_by: described('For a list of maps in for_each: the field that names each one. Default: key.', TEXT),
  enabled: described('False means no instance; one on record is deleted. With for_each it may use each.', {
    ...BOOLEAN,
    type: ['string', 'boolean'],
  }),
  depends_on: described(
    'What must be done first, where no reference says so: name, data.name or module.name.',
    ADDRESSES,
  ),
};

export const MOVED_FROM = described('Its earlier address or addresses. The record moves and nothing runs.', ADDRESSES);

export const DATA_FIELDS = {
  read: described('The script that looks, and changes nothing. It writes its result to descriptor 3.', SCRIPT),
  ...DEFAULT_FIELDS,
  ...REPEAT_FIELDS,
  files: described('Inputs, as private files: NAME: content gives the script a path in $NAME.', INPUTS),
  sensitive: described('Hides the result: true for all of it, or a list of output keys.', {
    ...BOOLEAN,
    title: 'true, false or a list of output keys',
    type: ['string', 'boolean', 'array', 'null'],
    items: TEXT,
  }),
  capture: described(
    '"text" parses nothing; "stdout" takes the result from standard output.',
    choice('text', 'stdout'),
  ),
  mutex: described('A name. Scripts that share one never overlap.', OPTIONAL_TEXT),
};

export const RESOURCE_FIELDS = {
  create: described('The script that makes the object. It writes its result to descriptor 3.', SCRIPT),
  update: described('The script that changes the object in place.', SCRIPT),
  delete: described('The script that removes the object.', SCRIPT),
  ...DATA_FIELDS,
  read: described('The script that checks the object. Exit 0: present; 44: gone; 45: stale.', SCRIPT),
  idempotent: described('create is safe to repeat, and serves as update.', BOOLEAN),
  always: described('Runs on every apply: update if there is one, else create again.', BOOLEAN),
  watch: described(
    'Globs whose paths and contents count as an input. "!" excludes.',
    oneOrMore({ ...OPTIONAL_TEXT, title: 'a glob' }),
  ),
  triggers: { description: 'A map, or one value. A change replaces.' },
  update_triggers: { description: 'A map, or one value. A change updates. Needs update or idempotent.' },
  replace_triggered_by: described('Replaces this when one of these is created, updated or replaced.', RESOURCE_NAMES),
  update_triggered_by: described('Updates this when one of these is created, updated or replaced.', RESOURCE_NAMES),
  replace_on: described('Makes edited scripts, or drift, replace.', oneOrMore(choice('scripts', 'drift'))),
  ignore_changes: described(
    'Changes to overlook: scripts, environment.NAME, files.NAME, triggers.NAME, outputs or outputs.KEY.',
    oneOrMore(TEXT),
  ),
  generates: described(
    'Files or folders that it writes. They are unknown to its dependents while it has a pending change.',
    oneOrMore({ ...TEXT, title: 'a path' }),
  ),
  prevent_destroy: described('Refuses a delete or replace, even once removed from the spec. false lifts it.', BOOLEAN),
  delete_last: described('Once removed, it is deleted after everything else has succeeded.', BOOLEAN),
  moved_from: MOVED_FROM,
  import: described('If not on record, adopts the existing object through read: true, or its known outputs.', {
    ...BOOLEAN,
    title: 'true, false or a map of known outputs',
    type: ['string', 'boolean', 'object', 'null'],
  }),
  gone_on: described(
    'How read says "gone": exit codes, and "empty" for no result. Default: [44].',
    oneOrMore({ ...computed('', ['integer'], String.raw`\d+|empty`), title: 'an exit code or "empty"' }),
  ),
};
