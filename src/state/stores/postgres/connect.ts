import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import pgpass from 'pgpass';
import { errorMessage } from '../../../model/diagnostic.ts';
import type { PostgresSettings } from './url.ts';

const DEFAULT_CONNECT_TIMEOUT_S = 30;
const QUERY_TIMEOUT_MS = 120_000;
const KEEPALIVE_MS = 30_000;

// A commit must be on disk when it returns. An idle session must last, since it holds the lock, but not
// past its client: without probes, a runner that vanished would keep the lock for hours.
const SESSION_SETTINGS = `
  SELECT set_config(name, wanted, false)
  FROM pg_settings JOIN (VALUES
    ('synchronous_commit', 'on'), ('idle_session_timeout', '0'),
    ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '6')
  ) AS ours (name, wanted) USING (name)
  WHERE name <> 'synchronous_commit' OR setting = 'off'`;

/** Connects as psql would with the same settings. `onError` hears of a connection that drops later. */
export async function connect(settings: PostgresSettings, onError: (error: Error) => void): Promise<pg.Client> {
  const mode = settings.sslmode ?? (settings.sslrootcert === 'system' ? 'verify-full' : 'prefer');
  const tls = tlsOptions(mode, settings);
  if (!tls || settings.host.startsWith('/')) return open(settings, false, onError);
  try {
    return await open(settings, tls, onError);
  } catch (error) {
    const optional = mode === 'prefer' || mode === 'allow';
    if (!optional || !/does not support SSL|pg_hba\.conf/.test(errorMessage(error))) throw error;
    return open(settings, false, onError).catch((second: unknown) => {
      throw /pg_hba\.conf/.test(errorMessage(error)) ? error : second;
    });
  }
}

async function open(
  settings: PostgresSettings,
  ssl: ConnectionOptions | false,
  onError: (error: Error) => void,
): Promise<pg.Client> {
  const { host, user, dbname: database } = settings;
  const port = Number(settings.port);
  const client = new pg.Client({
    host,
    port,
    user,
    database,
    ssl,
    options: settings.options,
    password: () => settings.password ?? passwordFromFile({ host, port, user, database }),
    enableChannelBinding: settings.channel_binding !== 'disable',
    connectionTimeoutMillis: Number(settings.connect_timeout ?? DEFAULT_CONNECT_TIMEOUT_S) * 1000,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEPALIVE_MS,
  });
  client.on('error', onError);
  try {
    await client.connect();
    await client.query(SESSION_SETTINGS);
    return client;
  } catch (error) {
    await client.end();
    throw error;
  }
}

function passwordFromFile(server: Parameters<typeof pgpass>[0]): Promise<string> {
  return new Promise((resolve, reject) => {
    pgpass(server, (password) => {
      if (password === undefined) reject(new Error('the server wants a password; give it in PGPASSWORD or ~/.pgpass'));
      else resolve(password);
    });
  });
}

function tlsOptions(mode: string, settings: PostgresSettings): ConnectionOptions | false {
  if (mode === 'disable') return false;
  const { sslrootcert, sslcert, sslkey, sslpassword } = settings;
  const read = (path: string | undefined): Buffer | undefined => (path === undefined ? undefined : readFileSync(path));
  const ca = sslrootcert === 'system' ? undefined : read(sslrootcert);
  const options = { ca, cert: read(sslcert), key: read(sslkey), passphrase: sslpassword };
  if (mode === 'verify-full') return options;
  if (!['allow', 'prefer', 'require', 'verify-ca'].includes(mode)) {
    throw new Error('sslmode must be disable, allow, prefer, require, verify-ca or verify-full');
  }
  // Anyone can get a certificate from a public authority, so with those only the name proves anything.
  if (!ca && (mode === 'verify-ca' || sslrootcert === 'system')) {
    throw new Error(`sslmode=${mode} needs a file in sslrootcert; for public authorities use verify-full`);
  }
  return { ...options, rejectUnauthorized: ca !== undefined, checkServerIdentity: () => undefined };
}
