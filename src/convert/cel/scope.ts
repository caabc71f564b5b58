import type { Expr } from '../hcl/syntax.ts';
import type { PathTranslator } from './paths.ts';
import type { Cel } from './types.ts';

/** What the names in a Terraform expression stand for. */
export interface TerraformScope {
  lookup(name: string): Cel;
  /** The var that takes the place of a secret written in the configuration. */
  substitute(expr: Expr): Cel | undefined;
  /** The blocks with `enabled` that this reads. Reading a disabled one gives null in a spec, but fails in Terraform. */
  optionalBlocksIn(cel: Cel): Cel[];
  /** The definition of a local that was refused for a hash that a spec lacks. A trigger may still use it. */
  unconvertedLocal(name: string): Expr | undefined;
  /** Tells the user of a difference from Terraform. */
  remark(text: string): void;
  readonly files: PathTranslator;
  /** Set inside a trigger, where any hash will do because it is only compared. Called when sha256 replaces another. */
  readonly onOtherHash?: () => void;
  /** Set inside a trigger, the only place where one `uuid()` for the whole run will do. Called when it is used. */
  readonly onUuid?: () => void;
}

export type Translate = (expr: Expr, scope: TerraformScope) => Cel;

export function bind(scope: TerraformScope, names: Iterable<readonly [string, Cel]>): TerraformScope {
  const bound = new Map(names);
  return { ...scope, lookup: (name) => bound.get(name) ?? scope.lookup(name) };
}
