import { constant, field, named, object } from '../cel/build.ts';
import { asData, coerce, orElse } from '../cel/coerce.ts';
import { ANY, BOOL, type Cel, itemType, NUMBER, type Type } from '../cel/types.ts';
import { blocksOf, type HclBlock, pathOf, wordOf } from '../hcl/syntax.ts';
import type { Fields } from '../output/spec-text.ts';
import { declaredType, defaultOf, fixedValue } from '../terraform/variables.ts';
import type { AddedVar } from './added-vars.ts';

/** A Terraform variable, with the value that the root module or this call gives it. */
export interface ConvertedVariable {
  readonly reference: Cel;
  readonly source: HclBlock;
  readonly isSensitive: boolean;
  /** Already of the declared type. */
  readonly value?: Cel;
  readonly fallback?: Cel;
  readonly mayBeNull: boolean;
  /** The value's own type is not known, so the spec must convert it. */
  readonly needsType: boolean;
}

/** The vars that one spec must declare. */
export interface UsedVars {
  readonly variables: ReadonlyMap<string, ConvertedVariable>;
  readonly added: ReadonlyMap<string, AddedVar>;
}

export function readVariable(
  source: HclBlock,
  given: Cel | undefined,
  isSensitive: boolean,
  isRootVar: boolean,
  holdsNull: (value: Cel) => boolean,
): ConvertedVariable {
  const type = declaredType(source);
  const fallback = defaultOf(source);
  let value = given && coerce(asData(given), type);
  if (value && fallback && wordOf(source.attributes.get('nullable')) === 'false') value = orElse(value, fallback);
  const actual = value ?? fallback;
  const isVague = type === ANY || ('item' in type && itemType(type) === ANY);
  const knownType = isVague && actual && actual.type !== ANY ? actual.type : type;
  const reference = field(named('vars'), source.labels[0] ?? '', knownType);
  const allowed = choices(source);
  const sources = allowed ? [allowed] : actual && [actual];
  const varies = isRootVar && !allowed && type !== NUMBER && type !== BOOL;
  return {
    reference: { ...reference, sensitive: isSensitive, sources, varies, argument: actual },
    source,
    isSensitive,
    value,
    fallback,
    mayBeNull: !!actual && holdsNull(actual),
    needsType: actual?.type === ANY,
  };
}

const TYPE_NAMES: Partial<Record<Type['kind'], string>> = {
  string: 'string',
  number: 'number',
  bool: 'boolean',
  list: 'list',
  set: 'list',
  map: 'map',
  object: 'map',
};

/** Its entry under `vars`, in the short form where a default says it all. */
export function declaration(fallback: Cel | undefined, more: Fields): unknown {
  const isPlain = [...more.values()].every((value) => value === undefined);
  if (isPlain && fallback && !fallback.entries && fallback.constant !== null) return fallback;
  return isPlain && !fallback ? object(new Map()) : new Map([...more, ['default', fallback]]);
}

export function declareVariable(
  { source, isSensitive, needsType }: ConvertedVariable,
  fallback: Cel | undefined,
): unknown {
  const isTyped = !fallback || fallback.constant === null || needsType;
  const type = isTyped ? TYPE_NAMES[declaredType(source).kind] : undefined;
  const more = { description: description(source), type, enum: choices(source), sensitive: isSensitive || undefined };
  return declaration(fallback, new Map(Object.entries(more)));
}

export function description({ attributes }: HclBlock): Cel | undefined {
  const text = wordOf(attributes.get('description'));
  return text ? constant(text) : undefined;
}

/** The list in a validation of the form `contains([…], var.x)`, which a spec states as `enum`. */
function allowedValues(variable: HclBlock, validation: HclBlock): Cel | undefined {
  const condition = validation.attributes.get('condition');
  const [allowed, subject] = condition?.kind === 'call' && condition.name === 'contains' ? condition.args : [];
  const isList = allowed?.kind === 'list' && allowed.items.every(({ kind }) => kind === 'literal');
  return isList && subject && pathOf(subject).join('.') === `var.${variable.labels[0]}`
    ? fixedValue(allowed)
    : undefined;
}

function enumValidation(source: HclBlock): HclBlock | undefined {
  return blocksOf(source, 'validation').find((block) => allowedValues(source, block));
}

function choices(source: HclBlock): Cel | undefined {
  const validation = enumValidation(source);
  return validation && allowedValues(source, validation);
}

/** The validations that `enum` does not state. */
export function otherValidations(source: HclBlock): HclBlock[] {
  return blocksOf(source, 'validation').filter((block) => block !== enumValidation(source));
}
