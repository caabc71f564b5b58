import type { Records } from '../../decide/graph/record-graph.ts';
import { type Address, covers, formatAddress, parseAddress, withKey } from '../../model/address.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import type { ModuleDeclaration } from '../../spec/declarations.ts';
import { levelsOf } from '../walk/levels.ts';
import { declaredAddresses, isDeclared } from '../walk/lookup.ts';
import type { Walk } from '../walk/walk.ts';
import type { PlanOptions } from './planned.ts';

type Patterns = Pick<PlanOptions, 'targets' | 'excludes' | 'replace' | 'update'>;

/**
 * A mistyped `--exclude` would change what it was meant to spare, so an address that names nothing is
 * an error. Keys can be checked only with the `instances` of a finished walk.
 */
export function checkPatterns(
  flags: Patterns,
  root: ModuleDeclaration,
  records: Records,
  instances?: Walk['instances'],
): Diagnostic[] {
  const { targets, excludes, replace, update = [] } = flags;
  const byFlag = Object.entries({
    '--target': targets,
    '--exclude': excludes,
    '--replace': replace,
    '--update': update,
  });
  const given = byFlag.flatMap(([flag, patterns]) => patterns.map((pattern) => [flag, pattern] as const));
  const recorded = given.length > 0 ? Array.from(records.keys(), parseAddress) : [];
  return given.flatMap(([flag, pattern]): Diagnostic[] => {
    const text = formatAddress(pattern);
    const forces = flag === '--replace' || flag === '--update';
    if (forces && pattern.block?.kind === 'data') {
      return [{ message: `${flag} ${text} names a data source.`, hint: 'Data sources are read in every run.' }];
    }
    if (!forces && recorded.some((address) => covers(pattern, address))) return [];
    const siblings = instances && keysBeside(pattern, instances);
    if (isDeclared(root, pattern) && !siblings) return [];
    const where = forces ? 'in the spec' : 'in the spec or on record';
    const hint = didYouMean(text, siblings ?? [...declaredAddresses(root), ...records.keys()]);
    const message = `${flag} ${text} matches nothing ${where}.`;
    return [{ message, hint: hint ?? '"shellform state list" shows what is on record.' }];
  });
}

/** For `web[typo]`, the instances that `web` does have. Undefined if the key exists. */
function keysBeside(pattern: Address, instances: Walk['instances']): string[] | undefined {
  for (const { address, key } of levelsOf(formatAddress(pattern))) {
    const known = instances.get(address);
    if (key !== undefined && known && !known.has(key)) {
      return Array.from(known.keys(), (each) => withKey(address, each));
    }
  }
  return undefined;
}
