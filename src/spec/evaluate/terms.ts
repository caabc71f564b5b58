import type { Expression, Reference, Scope } from '../../expr/expression.ts';
import { type MapEntry, sortedMap, UNKNOWN, type Value } from '../../model/value.ts';
import type { Term } from '../declarations.ts';
import { FieldValue } from '../fields/field-value.ts';

export function evaluateTerm(term: Term, scope: Scope): Value {
  return evaluateWith(term, (expression) => expression.evaluate(scope));
}

/** For a field that stands alone, such as `for_each`. Its errors name it, and point at its term. */
export function evaluateField(name: string, term: Term, scope: Scope): FieldValue {
  return new FieldValue(name, evaluateTerm(term, scope), term, { dir: scope.dir, prefix: '' });
}

/** What is known of a term before anything is evaluated: each expression is unknown. */
export function staticValue(term: Term): Value {
  return evaluateWith(term, () => UNKNOWN);
}

/** The value of a term whose expressions have the values that `evaluate` gives them. */
export function evaluateWith(term: Term, evaluate: (expression: Expression) => Value): Value {
  if (term.kind === 'literal') return term.value;
  if (term.kind === 'expression') return evaluate(term.expression);
  if (term.kind === 'list') return term.items.map((item) => evaluateWith(item, evaluate));
  const entries: MapEntry[] = [];
  for (const [key, item] of term.entries) entries.push([key, evaluateWith(item, evaluate)]);
  return sortedMap(entries);
}

const NO_ENTRIES: ReadonlyMap<string, Term> = new Map();

/** The entries of a map that is written out. Any other term has none. */
export function termsIn(term: Term | undefined): ReadonlyMap<string, Term> {
  return term?.kind === 'map' ? term.entries : NO_ENTRIES;
}

/** A map without the keys that `drops` picks. A term that loses none stays as it is. */
export function withoutEntries(term: Term, drops: (key: string) => boolean): Term {
  if (term.kind !== 'map' || ![...term.entries.keys()].some(drops)) return term;
  return { ...term, entries: new Map([...term.entries].filter(([key]) => !drops(key))) };
}

type ExpressionTerm = Extract<Term, { kind: 'expression' }>;

export function expressionsIn(term: Term, found: ExpressionTerm[] = []): ExpressionTerm[] {
  if (term.kind === 'expression') found.push(term);
  else if (term.kind === 'list') for (const item of term.items) expressionsIn(item, found);
  else if (term.kind === 'map') for (const item of term.entries.values()) expressionsIn(item, found);
  return found;
}

export function referencesOf(term: Term): Reference[] {
  return expressionsIn(term).flatMap(({ expression }) => expression.references);
}
