import { posix } from 'node:path';
import { type Folders, FROM_RUN_DIR, runDirOf, startOf } from '../../model/folders.ts';
import { Sensitive, sensitiveIf, unwrap, type Value } from '../../model/value.ts';

/**
 * The value of a var of `type: path`, which was written in `from`, as a path that both the spec and the scripts of
 * `to` can use. It stays relative, so that moving the checkout changes nothing. `root` is absolute.
 */
export function rebasePath(value: Value, from: Folders, to: Folders, root: string): Value {
  const path = unwrap(value);
  if (typeof path !== 'string' || posix.isAbsolute(path) || path.startsWith('~/')) return value;
  const target = posix.resolve(root, startOf(from, path), path);
  const rebased = posix.relative(posix.resolve(root, runDirOf(to)), target) || '.';
  // Without "./", a command would take "-rf" for an option.
  const prefix = to.runDir !== undefined ? FROM_RUN_DIR : /^[-~]/.test(rebased) ? './' : '';
  return sensitiveIf(value instanceof Sensitive, prefix + rebased);
}
