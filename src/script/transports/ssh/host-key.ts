// Makes sure that a new port, jump host or address still leads to the machine on record.
import { UserError } from '../../../model/diagnostic.ts';
import type { Connection } from '../../../model/record.ts';
import { filterDict } from '../../../model/util/dict.ts';
import type { Login } from '../../runner.ts';
import { sshArguments } from './arguments.ts';
import { askSsh, type Surroundings } from './client.ts';

const KEY_FILES = /^(User|Global)KnownHostsFile$/i;

/** `newer`, changed so that ssh accepts only the host key that it knows for `recorded`. */
export async function withRecordedHostKey(
  newer: Login,
  recorded: Connection,
  surroundings: Surroundings,
): Promise<Login> {
  const strict = {
    HostKeyAlias: await knownHostsName(recorded, surroundings),
    StrictHostKeyChecking: 'yes',
    NoHostAuthenticationForLocalhost: 'no',
    VerifyHostKeyDNS: 'no',
    CheckHostIP: 'no',
    UpdateHostKeys: 'no',
  };
  // A connection that is already open on the user's own ControlPath would skip the check.
  const replaced = new RegExp(`^(${[...Object.keys(strict), 'ControlPath'].join('|')})$`, 'i');
  const options = {
    ...strict,
    ...filterDict(recorded.options ?? {}, (_, name) => KEY_FILES.test(name)),
    ...filterDict(newer.options ?? {}, (_, name) => !KEY_FILES.test(name) && !replaced.test(name)),
  };
  return { ...newer, options };
}

/** The name under which ssh files this host's key. `ssh -G` applies ~/.ssh/config and connects to nothing. */
async function knownHostsName(connection: Connection, surroundings: Surroundings): Promise<string> {
  const args = ['-G', ...sshArguments(connection, undefined, { isOldClient: true })];
  const { stdout, stderr } = await askSsh(args, surroundings);
  const setting = (name: string): string | undefined => new RegExp(`^${name} (.+)$`, 'm').exec(stdout)?.[1];
  const [alias, name, port] = [setting('hostkeyalias'), setting('hostname'), setting('port')];
  if (name === undefined) {
    throw new UserError({
      message: `ssh could not work out its settings for ${connection.host}${stderr ? `: ${stderr}` : ''}`,
      hint: 'Check that `ssh -G HOST` works.',
    });
  }
  return alias ?? (port === '22' ? name : `[${name}]:${port}`);
}
