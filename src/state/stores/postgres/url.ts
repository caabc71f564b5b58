import { UserError } from '../../../model/diagnostic.ts';
import type { Dict } from '../../../model/util/dict.ts';
import type { Variables } from '../../../platform/machine.ts';
import { userName } from '../../../platform/process.ts';
import { HONOURED, type PostgresSettings, UNSUPPORTED, VARIABLES } from './settings.ts';

export interface PostgresUrl {
  /** Which of the database's states. */
  readonly name: string;
  readonly settings: PostgresSettings;
  readonly publicUrl: string;
  readonly secrets: readonly string[];
}

const SECRET_PARAMETERS = ['password', 'sslpassword', 'oauth_client_secret', 'scram_client_key', 'scram_server_key'];
// The URL class cannot be used: it refuses a user without a host, which libpq allows.
const URL_PARTS =
  /^\w+:\/\/(?:([^:/?]*)(?::([^/?]*))?@)?(\[[\da-f:.]+\]|[\w.%-]*)(?::(\d+))?(?:\/([^?@]*))?(?:\?(.*))?$/i;
const HOST_LIST = /^\w+:\/\/([^/?]*@)?[^@/?]*,[^@]*$/;

/** No error quotes the URL: in a malformed one, any part may be a piece of the password. */
export function parsePostgresUrl(url: string, variables: Variables): PostgresUrl {
  const match = URL_PARTS.exec(url);
  if (!match)
    throw malformed(HOST_LIST.test(url) ? 'has a list of hosts, and shellform takes only one' : 'is malformed');
  const [, user = '', password = '', host = '', port = '', dbname = '', query = ''] = match;
  const pairs = query.split('&').filter(Boolean).map(splitPair);
  if (pairs.some(([key]) => key !== 'name' && !Object.hasOwn(VARIABLES, key))) {
    throw malformed(`has a parameter other than name, ${Object.keys(HONOURED).join(', ')}`);
  }
  // `service=` in the URL says that PGSERVICE is there for other programs.
  const isSwitchedOff = (key: string): boolean => key in UNSUPPORTED && pairs.some(([name]) => name === key);

  const beforeQuery = { user, password, host: host.replace(/^\[|\]$/g, ''), port, dbname };
  const inUrl = [...Object.entries(beforeQuery), ...pairs].filter(([, value]) => value !== '');
  const { name = 'default', ...given } = Object.fromEntries([
    ...defaultsFrom(variables).filter(([key]) => !isSwitchedOff(key)),
    ...inUrl.map(([key, value]) => [key, decode(value)]),
  ]) as Dict<string>;
  if (pairs.some(([key, value]) => key === 'name' && value === '')) throw malformed('has an empty name');
  const role = given.user ?? userName();

  const publicQuery = pairs.filter(([key]) => !SECRET_PARAMETERS.includes(key)).map((pair) => pair.join('='));
  const secrets = inUrl.flatMap(([key, value]) => (SECRET_PARAMETERS.includes(key) ? [value, decode(value)] : []));
  const server = `${user && `${user}@`}${host}${port && `:${port}`}`;
  return {
    name,
    settings: { host: 'localhost', port: '5432', dbname: role, user: role, ...given },
    publicUrl: `postgres://${server}/${dbname}${publicQuery.length > 0 ? '?' : ''}${publicQuery.join('&')}`,
    secrets: [...new Set(secrets)],
  };
}

function defaultsFrom(variables: Variables): [string, string][] {
  return Object.entries(VARIABLES).flatMap(([key, variable]): [string, string][] => {
    const value = variable && variables[variable];
    return value ? [[key, value]] : [];
  });
}

function splitPair(pair: string): [string, string] {
  const [key = '', ...value] = pair.split('=');
  return [key, value.join('=')];
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw malformed('has a % that starts no escape');
  }
}

function malformed(flaw: string): UserError {
  return new UserError({
    message: `The PostgreSQL URL of the state ${flaw}.`,
    hint: 'Write postgres://user@host:port/database?name=NAME. Give the password in PGPASSWORD, or percent-encode it.',
  });
}
