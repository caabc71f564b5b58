// Reads .git directly: git may not be installed, and starting it would slow every run.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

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
    const folder = foldersOf(git).shared;
    const url = /^\[remote "origin"\][^[]*?^\s*url\s*=\s*(\S+)/m.exec(readFileSync(join(folder, 'config'), 'utf8'));
    return /([\w.-]+?)(\.git)?\/*$/.exec(url?.[1] ?? '')?.[1]?.toLowerCase();
  } catch {
    return undefined;
  }
}

/** The commit that is checked out around a path, if that can be told. */
export function commitOf(path: string): string | undefined {
  const root = checkoutOf(path)?.root;
  if (root === undefined) return undefined;
  const asCommit = (text = ''): string | undefined => /^[\da-f]{40,64}\b/.exec(text)?.[0];
  try {
    const { own, shared } = foldersOf(join(root, '.git'));
    const head = readFileSync(join(own, 'HEAD'), 'utf8');
    const branch = /^ref: (.+)/.exec(head)?.[1];
    if (branch === undefined) return asCommit(head);
    if (existsSync(join(shared, branch))) return asCommit(readFileSync(join(shared, branch), 'utf8'));
    const packed = readFileSync(join(shared, 'packed-refs'), 'utf8').split('\n');
    return asCommit(packed.find((line) => line.endsWith(` ${branch}`)));
  } catch {
    return undefined;
  }
}

/** In a worktree or a submodule, .git is a file that names the real folder. Worktrees share all but their HEAD. */
function foldersOf(git: string): { own: string; shared: string } {
  const link = statSync(git).isFile() ? readFileSync(git, 'utf8').replace('gitdir:', '').trim() : git;
  const own = resolve(dirname(git), link);
  return { own, shared: own.replace(/\/worktrees\/[^/]+$/, '') };
}
