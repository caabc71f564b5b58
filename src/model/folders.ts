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
