import { posix } from 'node:path';
import { UserError } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import { type Folders, runDirOf } from '../../model/folders.ts';
import kubernetes from '../builtin/kubernetes.yaml?raw';
import { hintForName } from '../fields/hints.ts';
import { fromRoot, isWithin } from '../paths.ts';

const BUILT_IN = new Map([['shellform:kubernetes', kubernetes]]);

/** The built-in modules that are folders of the package, under modules/. */
const SHIPPED = ['certificate', 'file', 'helm', 'http', 'password', 'postgres'].map((name) => `shellform:${name}`);
const NPM_SOURCE = /^npm:((?:@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*)(?:\/(.+)?)?$/;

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
  if (source.startsWith('shellform:')) return findBuiltIn(source, caller, files);
  if (source.startsWith('npm:')) return { ...findInPackage(source, caller, files), runDir: runDirOf(caller) };
  const found = findSpec(fromRoot(caller.dir, source), files);
  // A part of a packaged module runs where the rest of it does.
  if (found) return { ...found, runDir: caller.runDir };
  throw new UserError({
    message: `There is no spec at ${JSON.stringify(source)}.`,
    hint: 'Name a folder that holds a shellform.yaml, or a .yaml file, starting from the folder of this spec.',
  });
}

function findSpec(path: string, files: FileAccess): Source | undefined {
  const inFolder = ['shellform.yaml', 'shellform.yml'].map((name) => posix.join(path, name));
  const candidates = /\.(ya?ml|json)$/i.test(path) ? [...inFolder, path] : inFolder;
  const present = candidates.find((candidate) => files.exists(candidate) === true);
  return present === undefined ? undefined : readSource(present, files);
}

function findBuiltIn(source: string, caller: Folders, files: FileAccess): Source {
  const text = BUILT_IN.get(source);
  if (text !== undefined) return { path: source, dir: caller.dir, runDir: caller.runDir, text, isBuiltIn: true };
  const found = SHIPPED.includes(source) ? findSpec(source, files) : undefined;
  if (found) return { ...found, runDir: runDirOf(caller), isBuiltIn: true };
  const hint = hintForName(source, [...SHIPPED, ...BUILT_IN.keys()], '');
  throw new UserError({ message: `There is no built-in module ${JSON.stringify(source)}.`, hint });
}

function findInPackage(source: string, caller: Folders, files: FileAccess): Source {
  const [, name, inside = '.'] = NPM_SOURCE.exec(source) ?? [];
  if (name === undefined || !isWithin(posix.normalize(inside), '.')) {
    throw new UserError({
      message: `${JSON.stringify(source)} names no package, or no folder in one.`,
      hint: 'Write npm:NAME/FOLDER, as in npm:@acme/postgres/role. Its version or URL goes in package.json.',
    });
  }
  const folder = files.findPackage(caller.dir, name);
  if (folder === undefined) {
    throw new UserError({
      message: `The npm package ${name} is not installed.`,
      hint: `Run "npm ci" if package.json lists it, or else "npm install ${name}".`,
    });
  }
  const found = findSpec(fromRoot(folder, inside), files);
  if (found) return found;
  throw new UserError({
    message: `The npm package ${name} has no spec at ${JSON.stringify(inside)}.`,
    hint: `Look in ${folder} for a folder that holds a shellform.yaml.`,
  });
}
