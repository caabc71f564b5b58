// Lays out a script's private files on this machine.
import { chmodSync, constants, mkdirSync, symlinkSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorCode, errorMessage, UserError } from '../../../model/diagnostic.ts';
import { filesNotWritten } from '../../endings.ts';
import type { Invocation } from '../../invocation.ts';
import { removeFile, writePrivateFile } from '../../run-folder.ts';
import type { AssetFiles } from '../../runner.ts';
import { INTERRUPTED } from '../transport.ts';

export function writeFiles(prefix: string, { files, executables, links }: Invocation): void {
  for (const [suffix, content] of files) {
    if (suffix.includes('/')) makeParent(prefix + suffix);
    writePrivateFile(prefix + suffix, content);
  }
  for (const suffix of executables) chmodSync(prefix + suffix, 0o700);
  for (const [suffix, target] of links) symlinkSync(target, prefix + suffix);
}

/** The script gets copies, so that it can move or change them as it could on a host. Throws a UserError. */
export async function copyAssets(prefix: string, { assets }: Invocation, signal: AbortSignal): Promise<void> {
  for (const [suffix, asset] of assets) {
    try {
      await copyAsset(asset, prefix + suffix, signal);
    } catch (error) {
      if (errorCode(error) === undefined) throw error;
      // A file that has vanished is the likelier cause.
      asset.verify();
      throw new UserError(filesNotWritten(` (${errorMessage(error)})`));
    }
    // Checked afterwards, so that a change during the copy shows too.
    asset.verify();
  }
}

async function copyAsset(asset: AssetFiles, copy: string, signal: AbortSignal): Promise<void> {
  makeParent(copy);
  for (const entry of asset.list()) {
    if (signal.aborted) throw new UserError(INTERRUPTED.problem);
    const path = join(copy, entry.name);
    if (entry.kind === 'link') symlinkSync(entry.target, path);
    else {
      if (entry.kind === 'folder') mkdirSync(path);
      else await copyFile(join(asset.path, entry.name), path, constants.COPYFILE_FICLONE);
      chmodSync(path, entry.mode);
    }
  }
}

export function removeFiles(prefix: string, { files, assets }: Invocation): void {
  const tops = new Set([...files.keys(), ...assets.keys()].map((suffix) => suffix.split('/', 1)[0]));
  for (const top of tops) removeFile(prefix + top);
}

function makeParent(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
}
