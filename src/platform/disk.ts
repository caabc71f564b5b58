import { createHash } from 'node:crypto';
import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { errorCode, errorMessage, UserError } from '../model/diagnostic.ts';
import type { AssetEntry } from '../model/files.ts';
import { LIMITS } from '../model/limits.ts';
import { decodeText } from '../model/util/text.ts';
import { digestAsset, listAsset } from './assets.ts';
import { findPackage, resolveSpecPath } from './packages.ts';

const REASONS: Record<string, string> = {
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  ENOENT: 'there is no such file',
};

/** Some file systems keep times this coarsely, so a file that is younger may change again and keep its time. */
const TIME_STEP_MS = 2000;

/** The files under and around the root spec's folder, as they are now. */
export class Disk {
  readonly #root: string;
  readonly #hidden: ((absolutePath: string) => boolean)[] = [];
  /** An asset is checked again for each script that gets it, and may be too large to read each time. */
  readonly #assetHashes = new Map<string, { readonly stamp: string; readonly hash: string }>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Keeps shellform's own files out of every glob. */
  hide(isOurs: (absolutePath: string) => boolean): void {
    this.#hidden.push(isOurs);
  }

  read(path: string): string | undefined {
    return readText(resolveSpecPath(this.#root, path), path);
  }

  exists(path: string): boolean {
    return existsSync(resolveSpecPath(this.#root, path));
  }

  findPackage(dir: string, name: string): string | undefined {
    return findPackage(this.#root, dir, name);
  }

  hash(path: string): string {
    try {
      return hashFile(resolveSpecPath(this.#root, path));
    } catch (error) {
      throw unreadable(path, error);
    }
  }

  glob(dir: string, patterns: readonly string[]): string[] {
    const cwd = resolveSpecPath(this.#root, dir);
    // Git rewrites its folder all the time, and `**` never means it.
    const ignore = patterns.some((pattern) => /(^|\/)\.git(\/|$)/.test(pattern)) ? [] : ['**/.git/**'];
    return globSync(patterns.map(withPlainParentheses), { cwd, dot: true, ignore })
      .filter((path) => !this.#hidden.some((isOurs) => isOurs(resolve(cwd, path))))
      .sort();
  }

  listAsset(path: string, leftOut: readonly string[]): AssetEntry[] {
    const skipped = new Set(leftOut.map((each) => resolveSpecPath(this.#root, each)));
    const isLeftOut = (file: string): boolean => skipped.has(file) || this.#hidden.some((isOurs) => isOurs(file));
    try {
      return listAsset(resolveSpecPath(this.#root, path), isLeftOut);
    } catch (error) {
      throw unreadable(path, error);
    }
  }

  digest(path: string, leftOut: readonly string[]): string | undefined {
    if (!this.exists(path)) return undefined;
    return digestAsset(this.listAsset(path, leftOut), (name) => this.#hashUnlessUnchanged(join(path, name)));
  }

  #hashUnlessUnchanged(path: string): string {
    const file = resolveSpecPath(this.#root, path);
    // No program can set `ctime` back, as `cp -p` does with `mtime`.
    const { ino, size, ctimeMs = Infinity } = statSync(file, { throwIfNoEntry: false }) ?? {};
    const stamp = `${ino} ${size} ${ctimeMs}`;
    const known = this.#assetHashes.get(path);
    if (known?.stamp === stamp) return known.hash;
    const isSettled = Date.now() - ctimeMs > TIME_STEP_MS;
    const hash = this.hash(path);
    if (isSettled) this.#assetHashes.set(path, { stamp, hash });
    return hash;
  }
}

/** The library takes bare parentheses for a regular expression's, but in `app/(auth)` they are part of a name. */
function withPlainParentheses(pattern: string): string {
  return pattern.replace(/(?<![\\@!+*?])\(([^()]*)\)/g, '\\($1\\)');
}

/** Undefined if there is no such file. */
export function readText(file: string, name: string): string | undefined {
  let bytes: Buffer | undefined;
  try {
    const stats = statSync(file);
    // A device such as /dev/zero has no size and no end.
    if (stats.size <= LIMITS.fileBytes && !stats.isCharacterDevice()) bytes = readFileSync(file);
    else if (file === '/dev/null') return '';
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw unreadable(name, error);
  }
  if (!bytes) {
    throw new UserError({
      message: `Cannot read ${name}: it is not a file of at most ${LIMITS.fileBytes / 1024 / 1024} MiB.`,
      hint: 'Let the script read it, and list it under watch.',
    });
  }
  const text = decodeText(bytes);
  if (text !== undefined) return text;
  throw new UserError({
    message: `Cannot read ${name}: it is not UTF-8 or UTF-16 text.`,
    hint: 'Save it as UTF-8. For a binary file, let the script read it, and list it under watch.',
  });
}

const chunk = Buffer.allocUnsafeSlow(64 * 1024);

function hashFile(file: string): string {
  const hash = createHash('sha256');
  const descriptor = openSync(file, 'r');
  try {
    for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk)) {
      hash.update(chunk.subarray(0, size));
    }
  } finally {
    closeSync(descriptor);
  }
  return hash.digest('hex');
}

function unreadable(name: string, error: unknown): UserError {
  return new UserError({ message: `Cannot read ${name}: ${REASONS[errorCode(error) ?? ''] ?? errorMessage(error)}.` });
}
