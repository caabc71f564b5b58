// What an asset holds, and its digest. Plans and transports both list it here, so they agree on every entry.
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../model/diagnostic.ts';
import type { AssetEntry } from '../model/files.ts';

/** Each folder comes before what it holds. `root` may be a link, and is followed. Links inside it are not. */
export function listAsset(root: string, isLeftOut: (absolutePath: string) => boolean): AssetEntry[] {
  const entries = [entryOf(root, '', statSync(root))];
  for (const folder of entries) {
    if (folder.kind !== 'folder') continue;
    for (const child of readdirSync(join(root, folder.name)).sort()) {
      const [name, path] = [join(folder.name, child), join(root, folder.name, child)];
      // Git rewrites its folder all the time, so the asset would never settle.
      if (child !== '.git' && !isLeftOut(path)) entries.push(entryOf(path, name, lstatSync(path)));
    }
  }
  return entries;
}

function entryOf(path: string, name: string, stats: Stats): AssetEntry {
  if (stats.isFile()) return { name, kind: 'file', mode: stats.mode & 0o777, size: stats.size };
  // Its owner must be able to empty the copy.
  if (stats.isDirectory()) return { name, kind: 'folder', mode: (stats.mode & 0o777) | 0o700 };
  if (stats.isSymbolicLink()) return { name, kind: 'link', target: readlinkSync(path) };
  throw new UserError({ message: `${name || 'it'} is a socket, a pipe or a device` });
}

/**
 * 64 hex digits, which for a single file are its SHA-256, and then ` executable` if that file is. Of a mode only
 * the owner's execute bit counts, as in git: the rest differs between checkouts with their umask.
 */
export function digestAsset(entries: readonly AssetEntry[], hashOf: (name: string) => string): string {
  const describe = (entry: AssetEntry): string => {
    if (entry.kind === 'file') return hashOf(entry.name) + (entry.mode & 0o100 ? ' executable' : '');
    return entry.kind === 'link' ? `link ${entry.target}` : 'folder';
  };
  if (entries[0]?.kind === 'file') return describe(entries[0]);
  const hash = createHash('sha256');
  for (const entry of entries) hash.update(`${entry.name}\0${describe(entry)}\0`);
  return hash.digest('hex');
}
