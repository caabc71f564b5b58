// Turns a connection into the arguments of `ssh`.
import { UserError } from '../../../model/diagnostic.ts';
import type { Connection } from '../../../model/record.ts';

/** A socket's path may have 103 bytes on macOS, and ssh adds 17 while it makes one. */
const SOCKET_PATH_BYTES = 86;

// ssh puts these into the commands of ProxyJump, ProxyCommand and Match without quoting them.
const HOST = /^[\w:[][\w.:%@[\]-]*$/;
const USER = /^[\p{L}\w.][\p{L}\w.@+=:\\-]*$/u;
const HOP = /^(ssh:\/\/)?[\w[][\w.:@[\]-]*$/;

/** No script could run with any other value, so these beat even `options`. */
const REQUIRED = { BatchMode: 'yes', RemoteCommand: 'none', RequestTTY: 'no' };
/** Likewise, but a client older than OpenSSH 8.7 refuses these names. */
const REQUIRED_IF_KNOWN = { SessionType: 'default', StdinNull: 'no', ForkAfterAuthentication: 'no' };

/** These beat ~/.ssh/config, and `options` beats them. */
const PREFERRED = {
  ConnectTimeout: '15',
  ServerAliveInterval: '15',
  LogLevel: 'ERROR',
  // These two serve a person's own logins.
  PermitLocalCommand: 'no',
  ForwardX11: 'no',
};

/** Throws a UserError if `ssh` must not be given this connection. */
export function checkConnection({ host, user, identity_file, jump, options = {} }: Connection): void {
  check('host', HOST.test(host), 'a host name, an address, or a name from ~/.ssh/config');
  check('user', user === undefined || USER.test(user), 'a user name');
  check('jump', jump?.split(',').every((hop) => HOP.test(hop)) ?? true, '[user@]host[:port], or several with commas');
  for (const [name, value] of Object.entries(options)) {
    check(`options.${name}`, /^[A-Za-z\d]+$/.test(name) && !/[\0\r\n]/.test(value), 'one line of ssh_config');
  }
  check('identity_file', !identity_file?.includes('\0'), 'a path');
}

function check(field: string, valid: boolean, expected: string): void {
  if (!valid) throw new UserError({ message: `connection.${field} is not valid`, hint: `It must be ${expected}.` });
}

/**
 * The arguments of `ssh`, up to and including the host. Where an option is given twice, the first counts.
 * Sessions with the same `socket` share a connection.
 */
export function sshArguments(
  connection: Connection,
  socket: string | undefined,
  { isOldClient = false } = {},
): string[] {
  checkConnection(connection);
  const { host, user, port, identity_file, private_key, jump, options = {} } = connection;
  // A forward in ~/.ssh/config is often busy because its owner is logged in. One in `options` is meant for the script.
  const needsForward = Object.keys(options).some((name) => /^(Local|Remote|Dynamic)Forward$/i.test(name));
  const settings = [
    REQUIRED,
    isOldClient ? {} : REQUIRED_IF_KNOWN,
    options,
    PREFERRED,
    needsForward ? {} : { ExitOnForwardFailure: 'no' },
    identity_file === undefined && private_key === undefined ? {} : { IdentitiesOnly: 'yes' },
    {
      ControlPath: socket === undefined ? 'none' : `"${socket.replaceAll('%', '%%')}"`,
      ControlMaster: 'auto',
      // A shared connection outlives a run that is killed, but not for long.
      ControlPersist: '60',
    },
  ];
  const flags = Object.entries({ '-l': user, '-p': port, '-i': identity_file, '-J': jump });
  return [
    ...flags.flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)])),
    ...settings.flatMap((each) => Object.entries(each)).flatMap(([name, value]) => ['-o', `${name}=${value}`]),
    '--',
    host,
  ];
}

export function isUsableSocket(path: string): boolean {
  return Buffer.byteLength(path) <= SOCKET_PATH_BYTES;
}

/** Whether ssh failed because it is older than OpenSSH 8.7. */
export function showsOldClient(stderr: string): boolean {
  return /command-line.*Bad configuration option: sessiontype/i.test(stderr);
}

/** A sentence for each entry of `options` that something else overrules. */
export function overruledOptions({ host, user, port, jump, options = {} }: Connection): string[] {
  const winners = Object.entries({ ...REQUIRED, ...REQUIRED_IF_KNOWN, User: user, Port: port, ProxyJump: jump });
  return Object.entries(options).flatMap(([name, given]) => {
    const value = winners.find(([each]) => each.toLowerCase() === name.toLowerCase())?.[1];
    // YAML's true and false reach ssh as words, which it takes for yes and no.
    const meant = given.replace(/^true$/, 'yes').replace(/^false$/, 'no');
    if (value === undefined || String(value) === meant) return [];
    return `connection.options.${name} is not used for ${host}: scripts run with ${name}=${value}.`;
  });
}
