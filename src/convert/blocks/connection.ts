import { constant, fixedText, object, resolved } from '../cel/build.ts';
import { concatenate } from '../cel/coerce.ts';
import type { Scope } from '../cel/scope.ts';
import { translate } from '../cel/translate.ts';
import type { Cel } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import type { Block } from '../hcl/syntax.ts';
import { asTexts, expressible } from '../scripts/inputs.ts';
import { allowOnly, argument } from './arguments.ts';

/** The last three only tune Terraform's own SSH client. */
const ARGUMENTS = [
  'type',
  'host',
  'user',
  'port',
  'private_key',
  'bastion_host',
  'bastion_user',
  'bastion_port',
  'agent',
  'timeout',
  'script_path',
];

/** The resource's block comes first, and a provisioner's own overrides it argument by argument. */
export function convertConnection(blocks: readonly Block[], scope: Scope): Cel {
  const [first = refuse('it has a remote provisioner and no connection')] = blocks;
  const merged = { ...first, attributes: new Map(blocks.flatMap(({ attributes }) => [...attributes])) };
  const password = merged.attributes.get('password');
  if (password)
    refuse('its connection logs in with a password', password.location, 'shellform uses keys or an SSH agent.');
  allowOnly(merged, ARGUMENTS);
  const get = (name: string): Cel | undefined => argument(merged, name, scope);
  const type = get('type');
  if (type && fixedText(type) !== 'ssh') refuse('its connection is not SSH', first.location);

  const user = get('user') ?? constant('root');
  const [port, bastion] = [get('port'), get('bastion_host')];
  const bastionPort = get('bastion_port') ?? port;
  const jump =
    bastion &&
    concatenate([
      get('bastion_user') ?? user,
      constant('@'),
      bastion,
      ...(bastionPort ? [constant(':'), bastionPort] : []),
    ]);
  const entries = Object.entries({
    host: get('host') ?? refuse('its connection has no host', first.location),
    user,
    port,
    identity_file: identityFile(merged, scope),
    jump,
  });
  return expressible(
    asTexts(object(new Map(entries.filter((entry): entry is [string, Cel] => entry[1] !== undefined)))),
  );
}

function identityFile({ attributes }: Block, scope: Scope): Cel | undefined {
  const key = attributes.get('private_key');
  if (!key) return undefined;
  const hint = 'shellform takes the path of a key, as in private_key = file("…"), or uses an SSH agent.';
  const path =
    resolved(translate(key, scope)).source ?? refuse('its private_key is not read from a file', key.location, hint);
  // A connection expands ~ by itself.
  return scope.files.locate(path, (underHome) => underHome);
}
