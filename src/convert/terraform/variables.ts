import { constant, list, object } from '../cel/build.ts';
import { coerce } from '../cel/coerce.ts';
import { ANY, BOOL, type Cel, commonType, listType, NUMBER, STRING, type Type } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { type Expr, type HclBlock, wordOf } from '../hcl/syntax.ts';

/** A value as a default or a variable file gives it, where Terraform allows no reference and no function. */
export function fixedValue(expr: Expr): Cel {
  if (expr.kind === 'literal') return constant(expr.value);
  if (expr.kind === 'list') return list(expr.items.map(fixedValue));
  if (expr.kind === 'object') {
    return object(new Map(expr.entries.map(([key, value]) => [String(fixedValue(key).constant), fixedValue(value)])));
  }
  const negated =
    expr.kind === 'operation' && expr.operator === 'negate' && fixedValue(expr.operands[0] as Expr).constant;
  if (typeof negated === 'number' || typeof negated === 'bigint') return constant(-negated);
  return refuse('its value is not written out', expr.location);
}

export function declaredType(variable: HclBlock): Type {
  const type = variable.attributes.get('type');
  return type ? readType(type) : ANY;
}

const SIMPLE_TYPES = new Map([
  ['string', STRING],
  ['number', NUMBER],
  ['bool', BOOL],
  ['any', ANY],
  ['list', listType(ANY)],
  ['map', { kind: 'map', item: ANY } as const],
]);

function readType(expr: Expr): Type {
  const [inner] = expr.kind === 'call' ? expr.args : [];
  if (expr.kind !== 'call' || !inner)
    return SIMPLE_TYPES.get(wordOf(expr) ?? '') ?? refuse('its type is not one that Terraform has', expr.location);
  if (expr.name === 'list' || expr.name === 'set' || expr.name === 'map')
    return { kind: expr.name, item: readType(inner) };
  if (inner.kind === 'list') return listType(commonType(inner.items.map(readType)));
  if (inner.kind !== 'object' || expr.name === 'optional') return readType(inner);
  const fields = new Map<string, Type>();
  const defaults = new Map<string, Cel>();
  for (const [key, field] of inner.entries) {
    fields.set(wordOf(key) ?? '', readType(field));
    if (field.kind !== 'call' || field.name !== 'optional') continue;
    defaults.set(wordOf(key) ?? '', field.args[1] ? fixedValue(field.args[1]) : constant(null));
  }
  return { kind: 'object', fields, defaults };
}

export function defaultOf(variable: HclBlock): Cel | undefined {
  const fallback = variable.attributes.get('default');
  return fallback && coerce(fixedValue(fallback), declaredType(variable));
}
