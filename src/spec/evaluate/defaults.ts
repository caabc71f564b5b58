import type { Scope } from '../../expr/expression.ts';
import type { Term } from '../declarations.ts';
import { FieldValue } from '../fields/field-value.ts';
import { evaluatedFields, VARIABLE_FIELDS } from '../fields/table.ts';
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
  const origin = { dir: scope.dir, runDir: scope.runDir, prefix };
  const own = Array.from(
    fieldsOf(term),
    ([name, field]) => new FieldValue(name, evaluateTerm(field, scope), field, origin),
  );
  return [...(inherited ?? []), ...own];
}

const NONE: ReadonlyMap<string, Term> = new Map();
const DEFAULT_FIELDS = evaluatedFields('defaults');

function fieldsOf(defaults: Term | undefined): ReadonlyMap<string, Term> {
  return defaults?.kind === 'map' ? defaults.entries : NONE;
}

/**
 * The file's defaults that a block does not override. With `connection: null`, a block does not depend on
 * what the default connection refers to, so that default may refer to the block itself.
 */
export function defaultsLeftBy(fields: ReadonlyMap<string, Term>, defaults: Term | undefined): [string, Term][] {
  return [...fieldsOf(defaults)].flatMap(([name, whole]): [string, Term][] => {
    const { merges, namesVariables } = DEFAULT_FIELDS.get(name) ?? {};
    const term = namesVariables ? withoutNamesIn(fields, name, whole) : whole;
    const own = fields.get(name);
    if (!own) return [[name, term]];
    if (!merges || (own.kind === 'literal' && !namesVariables)) return [];
    if (own.kind !== 'map' || term.kind !== 'map') return [[name, term]];
    const mergesDeeper = (key: string): boolean => name === 'connection' && key === 'options';
    const entries = new Map([...term.entries].filter(([key]) => !own.entries.has(key) || mergesDeeper(key)));
    return [[name, { ...term, entries }]];
  });
}

/** Drops a default such as `environment.TOKEN` if the block has that name in another field, as in `secrets.TOKEN`. */
function withoutNamesIn(fields: ReadonlyMap<string, Term>, field: string, term: Term): Term {
  if (term.kind !== 'map') return term;
  const others = VARIABLE_FIELDS.flatMap((name) => (name === field ? [] : fieldsOf(fields.get(name))));
  const taken = [...term.entries.keys()].filter((key) => others.some((names) => names.has(key)));
  return taken.length === 0
    ? term
    : { ...term, entries: new Map([...term.entries].filter(([key]) => !taken.includes(key))) };
}
