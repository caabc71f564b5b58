import type { Scope } from '../../expr/expression.ts';
import type { Term } from '../declarations.ts';
import { FieldValue } from '../fields/field-value.ts';
import { EVALUATED_FIELDS, VARIABLE_FIELDS } from '../fields/table.ts';
import { evaluateTerm, termsIn, withoutEntries } from './terms.ts';

/** What the callers of a module give its blocks, outermost caller first. */
export type Defaults = readonly FieldValue[];

/** Adds a module call's `defaults` to those that the caller itself inherited. */
export function evaluateDefaults(
  term: Term | undefined,
  scope: Scope,
  prefix = '',
  inherited: Defaults = [],
): Defaults {
  const origin = { dir: scope.dir, runDir: scope.runDir, prefix };
  const own = [...termsIn(term)].map(([name, each]) => new FieldValue(name, evaluateTerm(each, scope), each, origin));
  return [...inherited, ...own];
}

/**
 * The file's defaults that a block does not override. With `connection: null`, a block does not depend on
 * what the default connection refers to, so that default may refer to the block itself.
 */
export function defaultsLeftBy(fields: ReadonlyMap<string, Term>, defaults: Term | undefined): [string, Term][] {
  return [...termsIn(defaults)].flatMap(([name, whole]): [string, Term][] => {
    const { merges, namesVariables } = EVALUATED_FIELDS.get(name) ?? {};
    const term = namesVariables ? withoutNamesIn(fields, name, whole) : whole;
    const own = fields.get(name);
    if (!own) return [[name, term]];
    if (!merges || (own.kind === 'literal' && !namesVariables)) return [];
    const mergesDeeper = (key: string): boolean => name === 'connection' && key === 'options';
    return [[name, withoutEntries(term, (key) => termsIn(own).has(key) && !mergesDeeper(key))]];
  });
}

/** Drops a default such as `environment.TOKEN` if the block has that name in another field, as in `secrets.TOKEN`. */
function withoutNamesIn(fields: ReadonlyMap<string, Term>, field: string, term: Term): Term {
  return withoutEntries(term, (key) =>
    VARIABLE_FIELDS.some((other) => other !== field && termsIn(fields.get(other)).has(key)),
  );
}
