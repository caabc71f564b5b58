import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { UserError } from '../model/diagnostic.ts';
import { realPath } from '../platform/files.ts';
import { resolvePath, type Variables } from '../platform/machine.ts';
import { parsePostgresUrl } from './stores/postgres/url.ts';
import { parseS3Url } from './stores/s3/url.ts';

export interface StateLocation {
  readonly kind: 'file' | 'postgres' | 's3';
  /** For messages. It holds no credentials, and is what `--state` would take in `cwd`. */
  readonly display: string;
  /** For a saved plan. It holds no credentials; a path that was relative stays relative to `baseDir`. */
  readonly portable: string;
  /** The same for every spelling of one state. */
  readonly identity: string;
  /** Texts to mask. */
  readonly secrets: readonly string[];
  /** The user's folder. A relative path in a connection setting, such as `sslrootcert`, starts there. */
  readonly cwd: string;
  /** Of a file: absolute. The paths of its journal, backup and lock start with it. */
  readonly path?: string;
  /** Of a remote store: as given, credentials included. */
  readonly url?: string;
}

const MOST_LINKS = 40;

/** A relative path in `text` starts from `baseDir`. `variables` complete a PostgreSQL URL, and give `~` its meaning. */
export function parseLocation(text: string, baseDir: string, variables: Variables = {}, cwd = baseDir): StateLocation {
  const scheme = /^\s*([a-z][a-z0-9+.-]*):\/\//i.exec(text)?.[1]?.toLowerCase();
  if (scheme === 'postgres' || scheme === 'postgresql') return postgresLocation(text.trim(), variables, cwd);
  if (scheme === 's3') return s3Location(text.trim(), cwd);
  if (scheme !== undefined) throw badLocation(`shellform cannot keep a state at a ${scheme}:// URL.`);
  if (/^(postgres(ql)?|s3):|:\/\//i.test(text)) throw badLocation('The URL of the state is malformed.');
  if (text.trim() === '') throw badLocation('The location of the state is empty.');
  if (text.endsWith('/')) throw badLocation(`The location of the state, ${text}, is a folder.`);
  const path = followLinks(resolvePath({ variables }, baseDir, text));
  const display = displayPath(path, cwd);
  return { kind: 'file', display, portable: text, identity: realPath(path), secrets: [], cwd, path };
}

function badLocation(message: string): UserError {
  return new UserError({ message, hint: 'Give the path of a file, postgres://host/database or s3://bucket/key.' });
}

/** Relative if the path lies under `cwd`. */
function displayPath(path: string, cwd: string): string {
  const short = relative(cwd, path);
  return short === '' || short.startsWith('..') || short.startsWith('-') || isAbsolute(short) ? path : short;
}

/** The state is a link's target: a write would replace the link itself, and two links would have two locks. */
function followLinks(start: string): string {
  let path = start;
  try {
    for (let count = 0; count < MOST_LINKS && lstatSync(path).isSymbolicLink(); count++) {
      path = resolve(realpathSync(dirname(path)), readlinkSync(path));
    }
  } catch {
    // It does not exist yet, or reading it will say what is wrong.
  }
  return path;
}

function postgresLocation(url: string, variables: Variables, cwd: string): StateLocation {
  const { publicUrl, secrets, name, settings } = parsePostgresUrl(url, variables);
  const { host, port, dbname } = settings;
  const identity = `postgres://${host.toLowerCase()}:${port}/${dbname}?name=${name}`;
  return { kind: 'postgres', display: publicUrl, portable: publicUrl, identity, secrets, cwd, url };
}

function s3Location(text: string, cwd: string): StateLocation {
  const { bucket, key } = parseS3Url(text);
  const url = text.replace(/^s3/i, 's3');
  return { kind: 's3', display: url, portable: url, identity: `s3://${bucket}/${key}`, secrets: [], cwd, url };
}
