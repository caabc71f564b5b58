import type { Expr } from '../hcl/syntax.ts';
import type { PathTranslator } from './paths.ts';
import type { Cel } from './types.ts';

/** What the names in a Terraform expression stand for. */
export interface Scope {
  lookup(name: string): Cel;
  /** The var that takes the place of a secret written in the configuration. */
  substitute(expr: Expr): Cel | undefined;
  /** The blocks with `enabled` that this reads. It gives null, where Terraform fails, if one is disabled. */
  optionalBlocksIn(cel: Cel): Cel[];
  /** What a local stands for, if it was refused because of a hash. */
  unconvertedLocal(name: string): Expr | undefined;
  /** Tells the user of a difference from Terraform. */
  remark(text: string): void;
  readonly files: PathTranslator;
  /** Set where a hash is only ever compared, so that another algorithm may stand in. Called when one does. */
  readonly onOtherHash?: () => void;
  /** Likewise for `uuid()`, which gives the same value all through a run. */
  readonly onUuid?: () => void;
}

export type Translate = (expr: Expr, scope: Scope) => Cel;

export function bind(scope: Scope, names: Iterable<readonly [string, Cel]>): Scope {
  const bound = new Map(names);
  return { ...scope, lookup: (name) => bound.get(name) ?? scope.lookup(name) };
}
