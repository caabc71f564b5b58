import { basename, dirname, relative } from 'node:path';
import type { Value } from '../../model/value.ts';
import { Disk } from '../../platform/disk.ts';
import { resolveSpecPath } from '../../platform/packages.ts';
import type { NativeModule } from '../../script/native.ts';
import type { Spec } from '../../spec/declarations.ts';
import type { Defaults } from '../../spec/evaluate/defaults.ts';
import { loadSpec } from '../../spec/load/load.ts';
import type { Environment } from './environment.ts';
import { Files, type SavedFiles } from './files.ts';

/** A spec, and everything outside the state that its expressions can see. */
export interface Configuration {
  /** The root spec's folder, absolute. */
  readonly root: string;
  readonly spec: Spec;
  /** There is no spec, and an empty one stands in. */
  readonly isSpecless?: true;
  /** A var that is absent counts as unknown. */
  readonly vars: ReadonlyMap<string, Value>;
  /** What a test file gives to every block, as the call of a module would. */
  readonly defaults?: Defaults;
  /** Set by a test: the spec's guards do not hold, nor does `prevent_destroy` for these instances. */
  readonly isDisposable?: (address: string) => boolean;
  readonly files: Files;
  readonly environment: Environment;
  /** Set if the spec or the state uses it. */
  readonly native?: NativeModule;
}

/** Loads the spec at an absolute path. It has no vars yet. Messages name its files from `cwd`. */
export function loadConfiguration(
  specFile: string,
  environment: Environment,
  saved?: SavedFiles,
  cwd = dirname(specFile),
): Configuration {
  const root = dirname(specFile);
  const files = new Files(new Disk(root), saved);
  const spec = loadSpec(basename(specFile), files, (path) => relative(cwd, resolveSpecPath(root, path)));
  return { root, spec, vars: new Map(), files, environment };
}

/** For commands that can work from the state alone. */
export function withoutSpec(root: string, environment: Environment): Configuration {
  const none = new Map<string, never>();
  const sections = { vars: none, locals: none, data: none, resources: none, modules: none, outputs: none };
  const spec = { root: { dir: '.', ...sections, defaultsNeeds: [], forget: [], assertions: [] } };
  return { root, spec, isSpecless: true, vars: none, files: new Files(new Disk(root)), environment };
}
