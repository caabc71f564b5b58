import { homedir } from 'node:os';
import { resolve } from 'node:path';

/** The absolute form of a path as settings record it. */
export function localPath(root: string, path: string): string {
  return path.startsWith('~/') ? resolve(homedir(), path.slice(2)) : resolve(root, path);
}
