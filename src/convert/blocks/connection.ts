import type { Json } from '../../model/util/json.ts';
import { choose, constant, isPresent, object, resolved, valueToday } from '../cel/build.ts';
import { concatenate } from '../cel/coerce.ts';
import type { Cel } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import type { HclBlock } from '../hcl/syntax.ts';
import { asTexts, expressible } from '../scripts/inputs.ts';
import { allowOnly, argument, mayBeBlank, orDefault } from './arguments.ts';
import type { BlockContext } from './block.ts';

const CONVERTED = ['type', 'host', 'user', 'port', 'private_key', 'bastion_host', 'bastion_user', 'bastion_port'];

/** These tune Terraform's own SSH client, or matter only to WinRM. */
const NEEDLESS = ['agent', 'agent_identity', 'timeout', 'script_path', 'https', 'insecure', 'use_ntlm', 'cacert'];

/** OpenSSH takes these from its own files and agent. Without them a login fails, so nothing runs in the wrong place. */
const LEFT_TO_OPENSSH = ['password', 'certificate', 'host_key']
  .flatMap((name) => [name, `bastion_${name}`])
  .concat('bastion_private_key');

export interface ConvertedConnection {
  readonly settings: Cel;
  /** The text of a key that is not read from a file. */
  readonly privateKey?: Cel;
}

export function convertConnection(block: HclBlock, { scope, findings, title }: BlockContext): ConvertedConnection {
  const { attributes, location } = block;
  allowOnly(block, [...CONVERTED, ...NEEDLESS, ...LEFT_TO_OPENSSH, 'target_platform']);
  const get = (name: string): Cel | undefined => argument(block, name, scope);
  const today = (name: string): Json | undefined => valueToday(get(name) ?? constant(null));
  if (today('type') === 'winrm' || today('target_platform') === 'windows')
    refuse('its connection is not SSH to a Unix host', location);
  const dropped = LEFT_TO_OPENSSH.filter((name) => today(name) !== null && today(name) !== '');
  if (dropped.includes('password') && !attributes.has('private_key')) {
    const hint = 'shellform uses keys or an SSH agent.';
    refuse('its connection logs in with a password', attributes.get('password')?.location, hint);
  }
  if (dropped.length > 0) {
    findings.warn({
      message: `The connection of ${title} is converted without its ${dropped.join(' and ')}.`,
      hint: 'OpenSSH takes keys and certificates from ~/.ssh/config, known_hosts and the agent.',
      location,
    });
  }

  const key = get('private_key');
  const keyPath = key && resolved(key).source;
  const hasKey = today('private_key') !== null && today('private_key') !== '';
  if (key && !hasKey) {
    findings.warn({
      message: `The private_key of ${title} has no value now, so its connection is converted without one.`,
      hint: 'To use a key later, set identity_file or private_key under connection.',
      location,
    });
  }

  const user = orDefault(get('user'), constant('root'));
  const [port, bastion] = [get('port'), get('bastion_host')];
  const bastionPort = orDefault(get('bastion_port'), orDefault(port, constant(22)));
  const portSuffix = port || attributes.has('bastion_port') ? [constant(':'), bastionPort] : [];
  const jump = bastion && concatenate([orDefault(get('bastion_user'), user), constant('@'), bastion, ...portSuffix]);
  const entries = Object.entries({
    host: get('host') ?? refuse('its connection has no host', location),
    user,
    port,
    // A connection expands ~ by itself.
    identity_file: keyPath && scope.files.locate(keyPath, (underHome) => underHome),
    jump: jump && mayBeBlank(bastion) ? choose(isPresent(bastion), jump, constant(null)) : jump,
  });
  const given = entries.filter((entry): entry is [string, Cel] => entry[1] !== undefined);
  return {
    settings: expressible(asTexts(object(new Map(given)))),
    privateKey: key && hasKey && !keyPath ? expressible(key) : undefined,
  };
}
