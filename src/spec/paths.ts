import { posix } from 'node:path';
import { type Folders, startOf } from '../model/folders.ts';

/** `path` as written in a spec in `dir`, made relative to the root spec's folder. An absolute one stays so. */
export function fromRoot(dir: string, path: string): string {
  return posix.join(posix.isAbsolute(path) ? '/' : dir, path, '.');
}

/** Like `fromRoot`, for the value of a field, which may come from a var of `type: path`. */
export function pathFrom(folders: Folders, path: string): string {
  return fromRoot(startOf(folders, path), path);
}

/** Like `pathFrom`, for the settings in which `~/` stands for the home folder. */
export function fromRootOrHome(folders: Folders, path: string): string {
  return path.startsWith('~/') ? path : pathFrom(folders, path);
}

/** Whether `path` is `folder` or lies inside it. Both are normalised. */
export function isWithin(path: string, folder: string): boolean {
  if (folder === '.') return !/^(\/|\.\.(\/|$))/.test(path);
  return path === folder || path.startsWith(`${folder}/`);
}
