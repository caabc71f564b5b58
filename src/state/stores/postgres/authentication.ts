// How shellform and the server prove who they are: TLS, the password, and the methods that the user allows.
import { readFileSync, statSync } from 'node:fs';
import type { ConnectionOptions, SecureVersion } from 'node:tls';
import type pg from 'pg';
import { type Machine, resolvePath } from '../../../platform/machine.ts';
import { allowedAuthMethods, type PostgresSettings } from './settings.ts';

export type FolderAndVariables = Pick<Machine, 'cwd' | 'variables'>;

export function tlsOptions(
  mode: string,
  settings: PostgresSettings,
  machine: FolderAndVariables,
): ConnectionOptions | false {
  if (mode === 'disable') return false;
  const { sslrootcert } = settings;
  const read = (path: string | undefined): Buffer | undefined =>
    path === undefined ? undefined : readFileSync(resolvePath(machine, machine.cwd, path));
  const ca = sslrootcert === 'system' ? undefined : read(sslrootcert);
  const options = {
    ca,
    crl: read(settings.sslcrl),
    cert: read(settings.sslcert),
    key: read(settings.sslkey),
    passphrase: settings.sslpassword,
    minVersion: settings.ssl_min_protocol_version as SecureVersion | undefined,
    maxVersion: settings.ssl_max_protocol_version as SecureVersion | undefined,
  };
  if (mode === 'verify-full') return options;
  // Anyone can get a certificate from a public authority, so with those only the name proves anything.
  if (!ca && (mode === 'verify-ca' || sslrootcert === 'system')) {
    throw new Error(`sslmode=${mode} needs a file in sslrootcert; for public authorities use verify-full`);
  }
  return { ...options, rejectUnauthorized: ca !== undefined, checkServerIdentity: () => undefined };
}

/** The pgpass library would read the process's variables, which need not be this project's. */
export function passwordOf(settings: PostgresSettings, machine: FolderAndVariables): string {
  const { password, passfile = '~/.pgpass', host, port, dbname, user } = settings;
  if (password !== undefined) return password;
  const path = resolvePath(machine, machine.cwd, passfile);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile() && stats.mode & 0o077) throw new Error(`others can use the password file; chmod 600 ${path}`);
  const wanted = [host, port, dbname, user];
  for (const line of stats?.isFile() ? readFileSync(path, 'utf8').split(/\r?\n/) : []) {
    const fields = PASSFILE_LINE.exec(line)?.slice(1).map(unescaped);
    if (fields?.[4] && wanted.every((value, index) => [value, '*'].includes(fields[index] ?? ''))) return fields[4];
  }
  throw new Error('the server wants a password; give it in PGPASSWORD or ~/.pgpass');
}

/** `host:port:database:user:password`. A backslash escapes a colon or a backslash. */
const PASSFILE_LINE = new RegExp(`^${String.raw`((?:\\.|[^\\:])*):`.repeat(4)}(.*)$`);

function unescaped(field: string): string {
  return field.replace(/\\([:\\])/g, '$1');
}

/**
 * Enforces `require_auth` and `channel_binding=require`, which pg does not know. It ends the connection before pg
 * answers a request that they forbid. Call the result after connecting: a server may also ask for nothing at all.
 */
export function restrictAuthentication(client: pg.Client, settings: PostgresSettings): () => void {
  const allowed = allowedAuthMethods(settings.require_auth) ?? [];
  const { connection } = client;
  const violation = (method: string, isBound = false): Error | undefined => {
    if (!allowed.includes(method)) return new Error(`require_auth does not allow the server's method, ${method}`);
    if (isBound || settings.channel_binding !== 'require') return undefined;
    return new Error('channel_binding is require, but the server did not authenticate with SCRAM over TLS');
  };
  let method = 'none';
  let outcome = violation(method);
  const onRequest = (requested: string, isBound?: boolean): void => {
    method = requested;
    const error = violation(method, isBound);
    if (error) connection.stream.destroy(error);
    // SCRAM proves something about the server only once its last message has come.
    outcome =
      error ?? (method === 'scram-sha-256' ? new Error('the server broke off SCRAM authentication') : undefined);
  };
  connection.prependListener('authenticationCleartextPassword', () => onRequest('password'));
  connection.prependListener('authenticationMD5Password', () => onRequest('md5'));
  connection.prependListener('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) =>
    onRequest('scram-sha-256', Boolean(client.ssl) && mechanisms.includes('SCRAM-SHA-256-PLUS')),
  );
  connection.on('authenticationSASLFinal', () => {
    if (method === 'scram-sha-256' && !connection.stream.destroyed) outcome = undefined;
  });
  return () => {
    if (outcome) throw outcome;
  };
}
