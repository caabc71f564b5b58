// libpq's connection settings. Each is honoured or refused by name: one that was ignored could send the state to
// the wrong server, or a password to an impostor.
import type { Dict } from '../../../model/util/dict.ts';

/** Each parameter, with the variable that gives its default. */
export const HONOURED = {
  host: 'PGHOST',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  passfile: 'PGPASSFILE',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  target_session_attrs: 'PGTARGETSESSIONATTRS',
  require_auth: 'PGREQUIREAUTH',
  channel_binding: 'PGCHANNELBINDING',
  sslmode: 'PGSSLMODE',
  sslnegotiation: 'PGSSLNEGOTIATION',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslpassword: undefined,
  ssl_min_protocol_version: 'PGSSLMINPROTOCOLVERSION',
  ssl_max_protocol_version: 'PGSSLMAXPROTOCOLVERSION',
} as const;

/** The rest. A variable is left out if it cannot affect a connection that shellform makes, as PGGSSLIB cannot. */
export const UNSUPPORTED = {
  service: 'PGSERVICE',
  hostaddr: 'PGHOSTADDR',
  load_balance_hosts: 'PGLOADBALANCEHOSTS',
  requirepeer: 'PGREQUIREPEER',
  requiressl: 'PGREQUIRESSL',
  sslcertmode: 'PGSSLCERTMODE',
  sslcrldir: 'PGSSLCRLDIR',
  sslsni: 'PGSSLSNI',
  gssencmode: 'PGGSSENCMODE',
  min_protocol_version: 'PGMINPROTOCOLVERSION',
  ...Object.fromEntries(
    `client_encoding fallback_application_name gssdelegation gsslib keepalives keepalives_count keepalives_idle
    keepalives_interval krbsrvname max_protocol_version oauth_client_id oauth_client_secret oauth_issuer oauth_scope
    replication scram_client_key scram_server_key sslcompression sslkeylogfile tcp_user_timeout`
      .split(/\s+/)
      .map((name) => [name, undefined]),
  ),
};

export const VARIABLES: Dict<string | undefined> = { ...HONOURED, ...UNSUPPORTED };

export type PostgresSettings = { readonly [name in keyof typeof HONOURED]?: string } & {
  readonly [name in 'host' | 'port' | 'dbname' | 'user']: string;
};

const TLS_VERSIONS = ['TLSv1', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'];

/** For an unsupported parameter, these are the values that describe what shellform does anyway. */
const CHOICES: Dict<readonly string[]> = {
  target_session_attrs: ['any', 'read-write', 'read-only', 'primary', 'standby', 'prefer-standby'],
  channel_binding: ['disable', 'prefer', 'require'],
  sslmode: ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'],
  sslnegotiation: ['postgres', 'direct'],
  ssl_min_protocol_version: TLS_VERSIONS,
  ssl_max_protocol_version: TLS_VERSIONS,
  load_balance_hosts: ['disable'],
  requiressl: ['0'],
  sslcertmode: ['allow'],
  sslsni: ['1'],
  gssencmode: ['disable', 'prefer'],
  min_protocol_version: ['3.0'],
};

const AUTH_METHODS = ['password', 'md5', 'gss', 'sspi', 'scram-sha-256', 'oauth', 'none'];

/** Throws for the first setting that shellform cannot honour. No error quotes a value. */
export function checkSettings(settings: PostgresSettings): void {
  for (const [name, value] of Object.entries(settings)) {
    const flaw = flawOf(name, value);
    const variable = VARIABLES[name];
    if (flaw) throw new Error(`${name} ${flaw}${variable ? ` (it comes from the URL or from ${variable})` : ''}`);
  }
}

function flawOf(name: string, value: string): string | undefined {
  const choices = CHOICES[name];
  if (choices?.includes(value)) return undefined;
  if (name in UNSUPPORTED) return `is not supported: remove it, or switch it off with an empty ${name}= in the URL`;
  if (choices) return `must be one of ${choices.join(', ')}`;
  if (name === 'host' && value.includes(',')) return 'is a list, and shellform takes only one';
  if ((name === 'port' || name === 'connect_timeout') && !/^\s*-?\d{1,6}\s*$/.test(value))
    return 'must be a whole number';
  if (name === 'require_auth' && !allowedAuthMethods(value)) {
    return `must list some of ${AUTH_METHODS.join(', ')}, either each with a ! or none`;
  }
  return undefined;
}

/** `require_auth` lists the methods that are allowed, or those that are not, as in `!password,!md5`. */
export function allowedAuthMethods(requireAuth: string | undefined): readonly string[] | undefined {
  const listed = requireAuth?.split(',') ?? [];
  if (listed.every((each) => each.startsWith('!') && AUTH_METHODS.includes(each.slice(1)))) {
    return AUTH_METHODS.filter((method) => !listed.includes(`!${method}`));
  }
  return listed.every((each) => AUTH_METHODS.includes(each)) ? listed : undefined;
}
