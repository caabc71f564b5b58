// Where installed npm packages are, shellform's own among them.
import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';

/** A path in a built-in module, such as `shellform:file/read.sh`. It is the same wherever shellform is installed. */
const BUILT_IN_PATH = /^shellform:(?=[a-z]+(?:\/|$))/;

/** Like `resolve`, but it also knows the paths of built-in modules. */
export function resolveSpecPath(root: string, path: string): string {
  if (!BUILT_IN_PATH.test(path)) return resolve(root, path);
  const manifest = createRequire(import.meta.url).resolve('shellform/package.json');
  return join(dirname(manifest), 'modules', path.replace(BUILT_IN_PATH, ''));
}

/**
 * The folder, relative to `root`, in which Node would find a package from `dir`. Its `exports` play no part, since
 * a module is a folder. Links are followed as Node follows them, which is how pnpm's packages find their own.
 */
export function findPackage(root: string, dir: string, name: string): string | undefined {
  const from = join(realpathSync(resolveSpecPath(root, dir)), 'shellform.yaml');
  // With the slash, a name such as "http" is not taken for one of Node's own modules.
  const folders = createRequire(from).resolve.paths(`${name}/`) ?? [];
  const found = folders.map((folder) => join(folder, name)).find((folder) => existsSync(join(folder, 'package.json')));
  if (found === undefined) return undefined;
  const real = realpathSync(found);
  const path = relative(realpathSync(root), real) || '.';
  // If a link leads to the project, ".." may mean another folder from there.
  return existsSync(resolve(root, path)) && realpathSync(resolve(root, path)) === real ? path : real;
}
