import type { FileAccess } from './files.ts';
import { UNKNOWN, type Unknown } from './value.ts';

/** Where one spec file's paths start and its scripts run. Both are relative to the root spec's folder. */
export interface Folders {
  /** The file's own folder. */
  readonly dir: string;
  /** Set for a module from a package, whose scripts run in its caller's folder. */
  readonly runDir?: string;
}

/**
 * Such a module needs paths that mean the same to its spec and to its scripts, and an absolute one would change
 * when the checkout moves. To a script this prefix is just `./`; in the spec it says to start where scripts run.
 */
export const FROM_RUN_DIR = './/';

export function runDirOf({ dir, runDir }: Folders): string {
  return runDir ?? dir;
}

/** The folder that `path` starts from. */
export function startOf(folders: Folders, path: string): string {
  return path.startsWith(FROM_RUN_DIR) ? runDirOf(folders) : folders.dir;
}

/** The files that match patterns written in a spec, each as a path that the same spec can use. */
export function matchPatterns(
  folders: Folders,
  patterns: readonly string[],
  files: FileAccess,
): readonly string[] | Unknown {
  const isFromRunDir = (pattern: string): boolean => pattern.replace(/^!/, '').startsWith(FROM_RUN_DIR);
  const own = patterns.filter((pattern) => folders.runDir === undefined || !isFromRunDir(pattern));
  const ownPaths = own.length > 0 ? files.glob(folders.dir, own) : [];
  if (own.length === patterns.length) return ownPaths;
  // An exclusion holds for both folders.
  const others = patterns.filter((pattern) => isFromRunDir(pattern) || pattern.startsWith('!'));
  const otherPaths = files.glob(
    runDirOf(folders),
    others.map((pattern) => pattern.replace(/^(!?)\.\/\//, '$1./')),
  );
  if (ownPaths === UNKNOWN || otherPaths === UNKNOWN) return UNKNOWN;
  return [...otherPaths.map((path) => FROM_RUN_DIR + path), ...ownPaths];
}
