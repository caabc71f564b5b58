import type { Value } from '../model/value.ts';
import type { Budget } from './budget.ts';
import type { Scope } from './expression.ts';
import type { Node } from './tree.ts';

/** The variables of the enclosing comprehensions, innermost first. */
export type Bindings = { readonly name: string; readonly value: Value; readonly outer: Bindings } | undefined;

/** What the parts of the evaluator need of the whole. */
export interface Walker {
  readonly scope: Scope;
  readonly budget: Budget;
  evaluate(node: Node, bindings: Bindings): Value;
  /** Notes a step that was put off for an unknown value, and so may yet fail. */
  postpone(): void;
}
