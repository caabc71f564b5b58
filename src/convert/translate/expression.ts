import {
  binary,
  call,
  choose,
  constant,
  index,
  isList,
  isNull,
  itemAt,
  list,
  mapCode,
  named,
  object,
  typeOfAny,
  unary,
} from '../cel/build.ts';
import { asData, asOperand, asText, coerce, concatenate } from '../cel/coerce.ts';
import { loop, mapFromKeys, mapList } from '../cel/loops.ts';
import { bind, type TerraformScope } from '../cel/scope.ts';
import {
  ANY,
  BOOL,
  type Cel,
  isKeyed,
  isSequence,
  itemType,
  listType,
  mapType,
  NUMBER,
  STRING,
  type Type,
} from '../cel/types.ts';
import { at, refuse } from '../diagnostics/refusal.ts';
import { type Expr, type Loop, pathOf, SPLAT_ITEM } from '../hcl/syntax.ts';
import { translateCall } from './call.ts';

/** Throws a refusal, with the place, if no expression of ours means the same. */
export function translate(expr: Expr, scope: TerraformScope): Cel {
  return at(expr.location, () => scope.substitute(expr) ?? translateNode(expr, scope));
}

function translateNode(expr: Expr, scope: TerraformScope): Cel {
  const inner = (child: Expr): Cel => translate(child, scope);
  switch (expr.kind) {
    case 'literal':
      if (typeof expr.value === 'number' && /e|Inf/.test(String(expr.value)))
        refuse('it has a number too large or too small to write out');
      return constant(expr.value);
    case 'name':
      return scope.lookup(expr.name);
    case 'index':
      return inlinedLocal(expr, scope) ?? index(inner(expr.target), inner(expr.key));
    case 'call':
      return translateCall(expr, scope, translate);
    case 'operation':
      return operation(expr.operator, expr.operands.map(inner));
    case 'list':
      return list(expr.items.map(inner));
    case 'object':
      return mapLiteral(expr.entries.map(([key, value]) => [asText(inner(key)), inner(value)]));
    case 'template':
      return concatenate(expr.parts.map(inner));
    case 'conditional': {
      const [whenTrue, whenFalse] = [inner(expr.whenTrue), inner(expr.whenFalse)];
      const type = whenTrue.type === STRING || whenFalse.type === STRING ? STRING : ANY;
      return choose(asOperand(inner(expr.test), BOOL), coerce(whenTrue, type), coerce(whenFalse, type));
    }
    case 'splat':
      return mapList(asList(inner(expr.source)), (item) => translate(expr.each, bind(scope, [[SPLAT_ITEM, item]])));
    case 'for':
      return forExpression(expr, scope);
  }
}

/** In a trigger, a local that was refused for its hash is translated again, because there any hash will do. */
function inlinedLocal(expr: Expr, scope: TerraformScope): Cel | undefined {
  const [root, name, ...rest] = pathOf(expr);
  const definition = scope.onOtherHash && root === 'local' && name && rest.length === 0 && scope.unconvertedLocal(name);
  return definition ? translate(definition, scope) : undefined;
}

function mapLiteral(pairs: readonly (readonly [Cel, Cel])[]): Cel {
  if (pairs.every(([key]) => typeof key.constant === 'string')) {
    return object(new Map(pairs.map(([key, value]) => [key.constant as string, value])));
  }
  return named(mapCode(pairs), mapType(typeOfAny(pairs.map(([, value]) => value))));
}

const OPERATORS: Record<string, readonly [symbol: string, operands: Type]> = {
  logicalOr: ['||', BOOL],
  logicalAnd: ['&&', BOOL],
  logicalNot: ['!', BOOL],
  equal: ['==', ANY],
  notEqual: ['!=', ANY],
  lessThan: ['<', NUMBER],
  lessThanOrEqual: ['<=', NUMBER],
  greaterThan: ['>', NUMBER],
  greaterThanOrEqual: ['>=', NUMBER],
  add: ['+', NUMBER],
  subtract: ['-', NUMBER],
  negate: ['-', NUMBER],
  multiply: ['*', NUMBER],
  divide: ['/', NUMBER],
  modulo: ['%', NUMBER],
};

function operation(operator: string, operands: readonly Cel[]): Cel {
  const [symbol, type] = OPERATORS[operator] ?? refuse(`it uses the operator ${operator}`);
  const [left, right] = operands.map((operand) => asOperand(operand, type)) as [Cel, Cel?];
  if (!right) {
    return typeof left.constant === 'number' ? constant(-left.constant) : unary(symbol === '!' ? '!' : '-', left);
  }
  // CEL drops the fraction when it divides whole numbers.
  const result = binary(symbol === '/' ? call('double', NUMBER, left) : left, symbol, right);
  return result.type === BOOL ? result : { ...result, type: NUMBER };
}

/** A splat takes a single value as a list of one, and null as a list of none. */
function asList(source: Cel): Cel {
  if (isSequence(source.type)) return source;
  const single = choose(isNull(source), list([]), list([source]));
  if (source.type !== ANY) return single;
  return choose(isList(source), source, single);
}

function forExpression(expr: Loop, scope: TerraformScope): Cel {
  const collection = translate(expr.collection, scope);
  const source = collection.type.kind === 'handle' ? asData(collection) : collection;
  const { type } = source;
  const valueVariable = [expr.valueName, itemType(type)] as const;
  const keyType = isKeyed(type) ? STRING : isSequence(type) ? NUMBER : ANY;
  const variables = [[expr.keyName ?? '_', keyType] as const, valueVariable];

  /** The macro's arguments: the filter, if there is one, and what `make` builds from the key and the value. */
  const body = (make: (key: Cel, value: Cel) => Cel) => (key: Cel, value: Cel) => {
    // In a set, each value is its own key.
    const inner = bind(scope, [
      [expr.keyName ?? '', type.kind === 'set' ? value : key],
      [expr.valueName, value],
    ]);
    const made = make(expr.key ? asText(translate(expr.key, inner)) : key, translate(expr.value, inner));
    return expr.filter ? [asOperand(translate(expr.filter, inner), BOOL), made] : [made];
  };
  const toList = (make: (key: Cel, value: Cel) => Cel): Cel =>
    type.kind === 'set' || (type.kind === 'list' && !expr.keyName)
      ? loop(source, 'map', [valueVariable], (value) => body(make)(value, value), listType)
      : loop(source, 'transformList', variables, body(make), listType);

  const valueOnly = (_key: Cel, value: Cel): Cel => value;
  if (!expr.key) return toList(valueOnly);
  if (expr.groups) return groupPairs(toList((key, value) => object(new Map(Object.entries({ key, value })))));
  if (isKeyed(type) && expr.key.kind === 'name' && expr.key.name === expr.keyName)
    return loop(source, 'transformMap', variables, body(valueOnly), mapType);
  const entry = (key: Cel, value: Cel): Cel => mapLiteral([[key, value]]);
  return loop(source, 'transformMapEntry', variables, body(entry), (entryType) => mapType(itemType(entryType)));
}

/** Gathers a list of `{key, value}` into a map from each key to its values. */
function groupPairs(pairs: Cel): Cel {
  const keyOf = (pair: Cel): Cel => itemAt(pair, 'key');
  const valuesOf = (key: Cel): Cel => {
    const matching = (pair: Cel): Cel[] => [binary(keyOf(pair), '==', key), itemAt(pair, 'value')];
    return loop(pairs, 'map', [['pair', itemType(pairs.type)]], matching, listType);
  };
  return mapFromKeys(call('distinct', listType(STRING), mapList(pairs, keyOf, 'pair')), (_at, key) => valuesOf(key));
}
