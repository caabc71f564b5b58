import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { errorCode, type Location, type SourceFile, UserError } from '../model/diagnostic.ts';
import { decodeText } from '../model/util/text.ts';

/** Gives `fallback` only for one of these codes. A file that cannot be reached is still an error. */
export function unlessMissing<T>(action: () => T, fallback: T, codes: readonly string[] = ['ENOENT']): T {
  try {
    return action();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? '')) return fallback;
    throw error;
  }
}

function readBytes(path: string, shownAs: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const code = errorCode(error);
    throw new UserError({
      message: code === 'ENOENT' ? `There is no file ${shownAs}.` : `Cannot read ${shownAs} (${code}).`,
    });
  }
}

export function readBytesIfPresent(path: string): Buffer | undefined {
  return kindOfPath(path) === 'file' ? readBytes(path, path) : undefined;
}

/** Reads a text file, named relative to `cwd` for messages. */
export function readSourceFile(path: string, cwd: string): SourceFile {
  const name = relative(cwd, path);
  const text = decodeText(readBytes(path, name));
  if (text === undefined) throw new UserError({ message: `${name} is not text in UTF-8 or UTF-16.` });
  return { name, text };
}

export function listFolder(dir: string, cwd: string, location?: Location): string[] {
  try {
    return readdirSync(dir).sort();
  } catch (error) {
    const shown = relative(cwd, dir) || '.';
    const isMissing = ['ENOENT', 'ENOTDIR'].includes(errorCode(error) ?? '');
    const message = isMissing
      ? `There is no folder ${shown}.`
      : `Cannot read the folder ${shown} (${errorCode(error)}).`;
    throw new UserError({ message, location });
  }
}

/** What is at this path. A symbolic link counts as its target, or as `other` if it has none. */
export function kindOfPath(path: string): 'file' | 'folder' | 'other' | undefined {
  try {
    const stats = (existsSync(path) ? statSync : lstatSync)(path);
    return stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other';
  } catch {
    return undefined;
  }
}

/** Removes the old file first, so that the write neither follows a link nor inherits a looser mode. */
export function writeFreshFile(path: string, text: string, mode: number): void {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  writeFileSync(path, text, { flag: 'wx', mode });
}

/** Without symbolic links. The last parts of the path need not exist. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}
