// A module's folder may be removed together with its call. Its recorded scripts still run at that path, since in any
// other folder `rm -rf data` could hit something else. The folder is made again, empty, for as long as they run.
import { existsSync, mkdirSync, rmdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorMessage, UserError } from '../model/diagnostic.ts';

/** The folders that were made again, with the number of scripts that need each. */
const remade = new Map<string, number>();

/** False for a folder that is only there for the moment. */
export function folderExists(path: string, exists: (path: string) => boolean = existsSync): boolean {
  return !remade.has(path) && exists(path);
}

export async function withFolder<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const missing: string[] = [];
  for (let path = folder; !folderExists(path); path = dirname(path)) missing.push(path);
  for (const path of missing) remade.set(path, (remade.get(path) ?? 0) + 1);
  try {
    if (missing.length > 0) remake(folder);
    return await work();
  } finally {
    for (const path of missing) release(path);
  }
}

function remake(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new UserError({
      message: `A recorded script must run in ${folder}, which is gone and cannot be made: ${errorMessage(error)}.`,
      hint: 'Put that folder back. It may be empty.',
    });
  }
}

function release(path: string): void {
  const users = (remade.get(path) ?? 1) - 1;
  if (users > 0) {
    remade.set(path, users);
    return;
  }
  remade.delete(path);
  try {
    rmdirSync(path);
  } catch {
    // A script left something in it, which is not shellform's to remove.
  }
}
