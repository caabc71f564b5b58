// Reads .git directly: git may not be installed, and starting it would slow every run.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

export interface Checkout {
  /** Absolute. */
  readonly root: string;
  /** The last part of the URL of `origin`, which is the same over SSH and HTTPS, and holds no credentials. */
  readonly repository: string | undefined;
}

/** The git checkout that holds a folder. */
export function checkoutOf(folder: string): Checkout | undefined {
  const git = join(folder, '.git');
  if (existsSync(git)) return { root: folder, repository: repositoryOf(git) };
  return dirname(folder) === folder ? undefined : checkoutOf(dirname(folder));
}

function repositoryOf(git: string): string | undefined {
  try {
    // In a worktree or a submodule, .git is a file that names the real folder.
    const link = statSync(git).isFile() ? readFileSync(git, 'utf8').replace('gitdir:', '').trim() : git;
    const folder = resolve(dirname(git), link).replace(/\/worktrees\/[^/]+$/, '');
    const url = /^\[remote "origin"\][^[]*?^\s*url\s*=\s*(\S+)/m.exec(readFileSync(join(folder, 'config'), 'utf8'));
    return /([\w.-]+?)(\.git)?\/*$/.exec(url?.[1] ?? '')?.[1]?.toLowerCase();
  } catch {
    return undefined;
  }
}

/** Without symbolic links. The last parts of the path need not exist. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}
