import type { Scope } from '../../expr/expression.ts';
import type { Term } from '../declarations.ts';
import { FieldValue } from '../fields/field-value.ts';
import { evaluateTerm } from './terms.ts';

/** What the callers of a module give its blocks, outermost caller first. */
export type Defaults = readonly FieldValue[];

/** Adds a module call's `defaults` to those that the caller itself inherited. */
export function evaluateDefaults(
  term: Term | undefined,
  scope: Scope,
  prefix: string,
  inherited: Defaults | undefined,
): Defaults {
  const origin = { dir: scope.dir, prefix };
  const own = Array.from(
    fieldsOf(term),
    ([name, field]) => new FieldValue(name, evaluateTerm(field, scope), field, origin),
  );
  return [...(inherited ?? []), ...own];
}

const NONE: ReadonlyMap<string, Term> = new Map();
const MERGED_FIELDS = ['environment', 'secrets', 'timeout', 'retry', 'connection'];

export function fieldsOf(defaults: Term | undefined): ReadonlyMap<string, Term> {
  return defaults?.kind === 'map' ? defaults.entries : NONE;
}

/**
 * The file's defaults less what a block plainly overrides. The block does not wait for those, so
 * a default may refer to the very resource that opts out of it.
 */
export function defaultsLeftBy(fields: ReadonlyMap<string, Term>, defaults: Term | undefined): [string, Term][] {
  return [...fieldsOf(defaults)].flatMap(([name, whole]): [string, Term][] => {
    const term = name === 'environment' || name === 'secrets' ? withoutNamesIn(fields, name, whole) : whole;
    const own = fields.get(name);
    if (!own) return [[name, term]];
    if (!MERGED_FIELDS.includes(name)) return [];
    if (own.kind === 'literal' && name !== 'environment' && name !== 'secrets') return [];
    if (own.kind !== 'map' || term.kind !== 'map') return [[name, term]];
    const merges = (key: string): boolean => name === 'connection' && key === 'options';
    const entries = new Map([...term.entries].filter(([key]) => !own.entries.has(key) || merges(key)));
    return [[name, { ...term, entries }]];
  });
}

/** Three fields share the names of environment variables, and the block wins across them too. */
function withoutNamesIn(fields: ReadonlyMap<string, Term>, field: string, term: Term): Term {
  if (term.kind !== 'map') return term;
  const others = ['environment', 'files', 'secrets'].flatMap((name) =>
    name === field ? [] : fieldsOf(fields.get(name)),
  );
  const taken = [...term.entries.keys()].filter((key) => others.some((names) => names.has(key)));
  return taken.length === 0
    ? term
    : { ...term, entries: new Map([...term.entries].filter(([key]) => !taken.includes(key))) };
}
