import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { UserError } from '../model/diagnostic.ts';
import type { Dict } from '../model/dict.ts';
import { parsePostgresUrl } from './stores/postgres/url.ts';

export interface StateLocation {
  readonly kind: 'file' | 'postgres' | 's3';
  /** For messages. It holds no credentials, and `--state` takes it from the current folder. */
  readonly display: string;
  /** For a saved plan. It holds no credentials; a path that was relative stays relative to `baseDir`. */
  readonly portable: string;
  /** The same for every spelling of one state. */
  readonly identity: string;
  /** Texts to mask. */
  readonly secrets: readonly string[];
  /** Of a file: absolute. Every side file's path starts with it. */
  readonly path?: string;
  /** Of a remote store: as given, credentials included. */
  readonly url?: string;
}

const MOST_LINKS = 40;

export function parseLocation(
  text: string,
  baseDir: string,
  environment: Dict<string | undefined> = process.env,
): StateLocation {
  const scheme = /^\s*([a-z][a-z0-9+.-]*):\/\//i.exec(text)?.[1]?.toLowerCase();
  if (scheme === 'postgres' || scheme === 'postgresql') return postgresLocation(text.trim(), environment);
  if (scheme === 's3') return s3Location(text.trim());
  if (scheme !== undefined) throw badLocation(`shellform cannot keep a state at a ${scheme}:// URL.`);
  if (/^(postgres(ql)?|s3):|:\/\//i.test(text)) throw badLocation('The URL of the state is malformed.');
  if (text.trim() === '') throw badLocation('The location of the state is empty.');
  if (text.endsWith('/')) throw badLocation(`The location of the state, ${text}, is a folder.`);
  return fileLocation(text, baseDir);
}

function badLocation(message: string): UserError {
  return new UserError({ message, hint: 'Give the path of a file, postgres://host/database or s3://bucket/key.' });
}

function fileLocation(text: string, baseDir: string): StateLocation {
  const given = text.startsWith('~/') ? join(homedir(), text.slice(2)) : resolve(baseDir, text);
  const path = followLinks(given);
  return {
    kind: 'file',
    display: displayPath(path),
    portable: text,
    identity: realPath(path),
    secrets: [],
    path,
  };
}

/** Relative if it lies under the current folder. */
export function displayPath(path: string): string {
  const short = relative(process.cwd(), path);
  return short === '' || short.startsWith('..') || short.startsWith('-') || isAbsolute(short) ? path : short;
}

/** A rename would replace a link, and a lock beside it would not be shared, so the state is its target. */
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

/** Also for a path whose last parts do not exist yet. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

function postgresLocation(url: string, environment: Dict<string | undefined>): StateLocation {
  const { publicUrl, secrets, name, settings } = parsePostgresUrl(url, environment);
  const { host, port, dbname } = settings;
  const identity = `postgres://${host.toLowerCase()}:${port}/${dbname}?name=${name}`;
  return { kind: 'postgres', display: publicUrl, portable: publicUrl, identity, secrets, url };
}

function s3Location(text: string): StateLocation {
  const { bucket, key } = parseS3Url(text);
  const url = `s3://${bucket}/${key}`;
  return { kind: 's3', display: url, portable: url, identity: url, secrets: [], url };
}

/** As in the AWS CLI, the key is taken as typed, with no percent-decoding. */
export function parseS3Url(url: string): { bucket: string; key: string } {
  const [, bucket, key = ''] = /^s3:\/\/([\w.-]+)\/([^?\p{Cc}]+)$/iu.exec(url) ?? [];
  if (bucket !== undefined && key.split('/').every((part) => !['', '.', '..'].includes(part))) return { bucket, key };
  throw new UserError({
    message: 'The URL of the state is not of the form s3://bucket/key.',
    hint: 'Credentials, the region and the endpoint come from the AWS_* variables or the AWS profile, not from the URL.',
  });
}
