// A secret reference, such as `{env: NAME}`: as it is written, read and stored.

import { formatAddress, tryParseAddress } from '../../model/address.ts';
import { runDirOf } from '../../model/folders.ts';
import type { SecretReference } from '../../model/record.ts';
import { either, fields, optional, text } from '../../model/util/shape.ts';
import type { Term } from '../declarations.ts';
import { fromRootOrHome } from '../paths.ts';
import { type FieldValue, withoutUndefined } from './field-value.ts';
import { described, type Schema, TEXT, withKeys } from './schema-parts.ts';

const FORMS = '{env: NAME}, {file: path}, {command: script} or {from: address, key: output}';

const KEYS = {
  env: described("The variable of shellform's own environment that holds it.", TEXT),
  file: described('The file that holds it, relative to this spec.', TEXT),
  command: described('A script that prints it. It runs on this machine.', TEXT),
  from: described('The address of the resource that has it as an output.', TEXT),
  key: described('With "from": the key of that output.', TEXT),
};

export const SECRET: Schema = { title: `one of ${FORMS}`, type: ['object', 'null'], ...withKeys(KEYS) };

export const storedSecret = either(
  fields({ env: text }),
  fields({ file: text }),
  fields({ command: text, dir: optional(text) }),
  fields({ from: text, key: text }),
);

/** The secret references that are written out in one field of a block. */
export function secretTermsIn([field, term]: readonly [string, Term]): Term[] {
  if (term.kind !== 'map') return [];
  if (field === 'secrets') return [...term.entries.values()];
  const key = field === 'connection' ? term.entries.get('private_key') : undefined;
  return key ? [key] : [];
}

export function readSecret(secret: FieldValue): SecretReference {
  const entries = secret.entries(Object.keys(KEYS));
  const { env, file, command, from, key } = Object.fromEntries(entries);
  if (entries.size === 1 && env) return { env: env.filledText() };
  if (entries.size === 1 && file) return { file: fromRootOrHome(file.origin, file.filledText()) };
  if (entries.size === 1 && command) {
    const dir = runDirOf(command.origin);
    return withoutUndefined({ command: command.filledText(), dir: dir === '.' ? undefined : dir });
  }
  if (entries.size === 2 && from && key) {
    const address = tryParseAddress(from.text()) ?? from.expected('the address of a resource, such as db or db[key]');
    return { from: from.origin.prefix + formatAddress(address), key: key.filledText() };
  }
  return secret.fail('must have exactly one source', `Write one of ${FORMS}.`);
}
