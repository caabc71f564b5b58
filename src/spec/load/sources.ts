import { posix } from 'node:path';
import { UserError } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import type { Folders } from '../../model/folders.ts';
import kubernetes from '../builtin/kubernetes.yaml?raw';
import { hintForName } from '../fields/hints.ts';
import { fromRoot } from '../paths.ts';

const BUILT_IN = new Map([['shellform:kubernetes', kubernetes]]);

/** A spec's text and where it is. */
export interface Source extends Folders {
  /** Relative to the root spec's folder, or the name of a built-in module. */
  readonly path: string;
  readonly text: string;
  readonly isBuiltIn?: true;
}

export function readSource(path: string, files: FileAccess): Source | undefined {
  const text = files.read(path);
  return typeof text === 'string' ? { path, dir: posix.dirname(path), text } : undefined;
}

/** What a module's `source` names, when written in the spec `caller`. */
export function findModuleSource(source: string, caller: Folders, files: FileAccess): Source {
  const { dir, runDir } = caller;
  if (source.startsWith('shellform:')) {
    const text = BUILT_IN.get(source);
    if (text !== undefined) return { path: source, dir, runDir, text, isBuiltIn: true };
    const hint = hintForName(source, BUILT_IN.keys(), '');
    throw new UserError({ message: `There is no built-in module ${JSON.stringify(source)}.`, hint });
  }
  const path = fromRoot(dir, source);
  const inFolder = ['shellform.yaml', 'shellform.yml'].map((name) => posix.join(path, name));
  const candidates = /\.(ya?ml|json)$/i.test(path) ? [...inFolder, path] : inFolder;
  const present = candidates.find((candidate) => files.exists(candidate) === true);
  const found = present === undefined ? undefined : readSource(present, files);
  if (found) return { ...found, runDir };
  throw new UserError({
    message: `There is no spec at ${JSON.stringify(source)}.`,
    hint: 'Name a folder that holds a shellform.yaml, or a .yaml file, starting from the folder of this spec.',
  });
}
