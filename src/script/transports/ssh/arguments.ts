import { UserError } from '../../../model/diagnostic.ts';
import type { Connection } from '../../../model/record.ts';

/** A socket's path may have 103 bytes on macOS, and ssh adds 17 while it makes one. */
const SOCKET_PATH_BYTES = 86;

// ssh puts these into the commands of ProxyJump, ProxyCommand and Match without quoting them.
const HOST = /^[\w:[][\w.:%@[\]-]*$/;
const USER = /^[\p{L}\w.][\p{L}\w.@+=:\\-]*$/u;
const HOP = /^(ssh:\/\/)?[\w[][\w.:@[\]-]*$/;

/** Throws a UserError if `ssh` must not be given this connection. */
export function checkConnection(connection: Connection): void {
  const { host, user, identity_file, jump, options = {} } = connection;
  check('host', HOST.test(host), 'a host name, an address, or a name from ~/.ssh/config');
  check('user', user === undefined || USER.test(user), 'a user name');
  check('jump', jump?.split(',').every((hop) => HOP.test(hop)) ?? true, '[user@]host[:port], or several with commas');
  for (const [name, value] of Object.entries(options)) {
    check(`options.${name}`, /^[A-Za-z\d]+$/.test(name) && !/[\0\r\n]/.test(value), 'one line of ssh_config');
  }
  check('identity_file', !identity_file?.includes('\0'), 'a path');
}

/** The arguments of `ssh`, up to and including the host. Where an option is given twice, the first counts. */
export function sshArguments(connection: Connection, socket: string): string[] {
  checkConnection(connection);
  const { host, user, port, identity_file, jump, options = {} } = connection;
  const canShare = Buffer.byteLength(socket) <= SOCKET_PATH_BYTES;
  const settings = [
    'BatchMode=yes',
    'RemoteCommand=none',
    ...Object.entries(options).map(([name, value]) => `${name}=${value}`),
    `ControlPath=${canShare ? `"${socket.replaceAll('%', '%%')}"` : 'none'}`,
    'ControlMaster=auto',
    // A shared connection outlives a run that is killed, but not for long.
    'ControlPersist=60',
    'ConnectTimeout=15',
    'ServerAliveInterval=15',
    'LogLevel=ERROR',
    ...(identity_file === undefined ? [] : ['IdentitiesOnly=yes']),
  ];
  const flags = Object.entries({ '-l': user, '-p': port, '-i': identity_file, '-J': jump });
  return [
    '-T',
    ...flags.flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)])),
    ...settings.flatMap((setting) => ['-o', setting]),
    '--',
    host,
  ];
}

function check(field: string, valid: boolean, expected: string): void {
  if (!valid) throw new UserError({ message: `connection.${field} is not valid`, hint: `It must be ${expected}.` });
}
