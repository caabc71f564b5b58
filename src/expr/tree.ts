import type { BinaryOperator } from '@marcbachmann/cel-js';
import type { Value } from '../model/value.ts';
import type { Root } from './expression.ts';
import type { Span } from './failure.ts';

/** A checked expression: every name is resolved and every call has the right number of arguments. */
export type Node = Span &
  (
    | { readonly kind: 'literal'; readonly value: Value }
    /** Bound by a comprehension or by `cel.bind`. */
    | { readonly kind: 'variable'; readonly name: string }
    /** A name in a template. */
    | { readonly kind: 'given'; readonly name: string }
    | { readonly kind: 'root'; readonly root: Root }
    | Access
    | { readonly kind: 'list'; readonly items: readonly Node[] }
    | { readonly kind: 'map'; readonly entries: readonly (readonly [Node, Node])[] }
    | { readonly kind: 'not' | 'negate'; readonly operand: Node }
    | { readonly kind: 'binary'; readonly operator: BinaryOperator; readonly left: Node; readonly right: Node }
    | { readonly kind: 'and' | 'or' | 'try' | 'coalesce'; readonly operands: readonly Node[] }
    | { readonly kind: 'conditional'; readonly condition: Node; readonly yes: Node; readonly no: Node }
    | { readonly kind: 'call'; readonly name: string; readonly args: readonly Node[] }
    | { readonly kind: 'bind'; readonly name: string; readonly value: Node; readonly body: Node }
    | Comprehension
  );

/** `target.a["b"][c]`, or `has` of it. */
export interface Access {
  readonly kind: 'access' | 'has';
  readonly target: Node;
  readonly keys: readonly Node[];
}

export interface Comprehension {
  readonly kind: 'comprehension';
  readonly name: string;
  readonly result: 'all' | 'exists' | 'one' | 'list' | 'map' | 'entries';
  readonly range: Node;
  /** With one name: a list's item or a map's key. With two: the index or key, then the value. */
  readonly variables: readonly string[];
  readonly filter: Node | undefined;
  readonly body: Node;
}
