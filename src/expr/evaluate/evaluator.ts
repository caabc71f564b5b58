import type { Value } from '../../model/value.ts';
import type { Scope } from '../expression.ts';
import type { Node } from '../tree.ts';
import type { Budget } from './budget.ts';

/** The variables of the enclosing comprehensions, innermost first. */
export type Bindings = { readonly name: string; readonly value: Value; readonly outer: Bindings } | undefined;

/** What functions, comprehensions and field accesses can ask of the evaluation that runs them. */
export interface Evaluator {
  readonly scope: Scope;
  readonly budget: Budget;
  evaluate(node: Node, bindings: Bindings): Value;
  /** Evaluates CEL whose only names are the keys of `values`, a map or an unknown. */
  evaluateWith(source: string, values: Value): Value;
  /** Notes a step that was put off for an unknown value, and so may yet fail. */
  postpone(): void;
}
