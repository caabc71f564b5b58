import type { Connection } from '../../model/record.ts';
import { dictOf, fields, number, optional, text } from '../../model/util/shape.ts';
import { UNKNOWN, type Unknown } from '../../model/value.ts';
import { fromRootOrHome } from '../paths.ts';
import { type FieldValue, given, type Layers, mergeEntries, readGiven, withoutUndefined } from './field-value.ts';
import { BLOCKS_AND_DEFAULTS, type SettingField } from './kinds.ts';
import { computed, described, OPTIONAL_TEXT, TEXT, VALUES, WHOLE_NUMBER, withKeys } from './schema-parts.ts';
import { readSecret, SECRET, storedSecret } from './secrets.ts';

const KEYS = {
  host: described('A host name, an address or an alias from ~/.ssh/config. A change replaces.', TEXT),
  user: described('The user to log in as.', OPTIONAL_TEXT),
  port: described('The SSH port.', WHOLE_NUMBER),
  identity_file: described('A private key file, relative to this spec.', OPTIONAL_TEXT),
  private_key: described('The text of a private key, as a secret reference such as {env: DEPLOY_KEY}.', SECRET),
  jump: described('Jump hosts, as for ssh -J.', OPTIONAL_TEXT),
  options: described('OpenSSH options by name, as for ssh -o.', { ...VALUES, additionalProperties: OPTIONAL_TEXT }),
};
const KEY_NAMES = Object.keys(KEYS);

export const CONNECTION = {
  kind: 'setting',
  in: BLOCKS_AND_DEFAULTS,
  description: 'Runs the scripts on another host, over SSH. null runs them here.',
  schema: { ...computed('a map such as {host: example.com, user: deploy}', ['object']), ...withKeys(KEYS) },
  merges: true,
  read: (_, { layers, connection }) =>
    typeof connection?.host === 'string' ? readConnection(layers, connection.host) : UNKNOWN,
  stored: fields({
    host: text,
    user: optional(text),
    port: optional(number),
    identity_file: optional(text),
    private_key: optional(storedSecret),
    jump: optional(text),
    options: optional(dictOf(text)),
  }),
  afterEdit: 'combined',
} satisfies SettingField;

/** Text that ssh cannot take for an option or for several words. */
function sshWord(field: FieldValue): string {
  const text = field.filledText();
  return /^-|[\s\p{Cc}]/u.test(text) ? field.expected('one word that does not start with "-"') : text;
}

/** Read apart from the rest: a changed host replaces the instance, even while the user is still unknown. */
export function readHost(layers: Layers, top: FieldValue): string | Unknown {
  for (const layer of layers.toReversed()) {
    const host = layer.plain === UNKNOWN ? layer : layer.entries(KEY_NAMES).get('host');
    if (host) return host.plain === UNKNOWN ? UNKNOWN : sshWord(host);
  }
  return top.fail('has no "host"', 'Add one, or write "connection: null" where scripts are to run on this machine.');
}

function readConnection(layers: Layers, host: string): Connection {
  const entries = mergeEntries(layers, KEY_NAMES);
  const [user, port, identity, key, jump] = ['user', 'port', 'identity_file', 'private_key', 'jump'].map((name) =>
    given(entries.get(name)),
  );
  const options = mergeEntries(layers.flatMap((layer) => layer.entries().get('options') ?? []));
  for (const [name, option] of options) {
    if (!/^[A-Za-z][A-Za-z0-9]*$/.test(name)) option.fail('is not an SSH option', 'Use a name such as ConnectTimeout.');
  }
  return withoutUndefined({
    host,
    user: user && sshWord(user),
    port: port?.integer(1, 65_535),
    identity_file: identity && fromRootOrHome(identity.origin, identity.filledText()),
    private_key: key && readSecret(key),
    jump: jump && sshWord(jump),
    options: readGiven(options, (option) => option.filledText()),
  });
}
