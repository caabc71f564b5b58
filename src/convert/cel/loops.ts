import { binary, constant, isIdentifier, isRoot, list, mapCode, method, named, object } from './build.ts';
import { ANY, BOOL, type Cel, itemType, listType, mapType, NUMBER, STRING, type Type } from './types.ts';

const TYPE_NAMES = 'bool bytes double dyn int list map string type uint cel optional'.split(' ');

let placeholders = 0;

/**
 * A comprehension such as `target.map(name, body)`. Each variable takes its preferred name unless that would
 * capture one that the body already uses.
 */
export function loop(
  target: Cel,
  macro: string,
  variables: readonly (readonly [preferred: string, type: Type])[],
  body: (...variables: Cel[]) => readonly Cel[],
  result: (last: Type) => Type,
): Cel {
  const holes = variables.map(([, type]) => named(`\0${placeholders++}\0`, type));
  const args = body(...holes);
  let inside = [...holes, ...args].map(({ code }) => code).join(', ');
  for (const [at, [preferred]] of variables.entries()) {
    const taken = new Set(inside.replace(/'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\.\w+/g, '').match(/\w+/g));
    let name = preferred.replace(/\W/g, '_');
    while (taken.has(name) || !isIdentifier(name) || isRoot(name) || TYPE_NAMES.includes(name)) name += '_';
    inside = inside.replaceAll(holes[at]?.code ?? '', name);
  }
  return method(target, macro, result(args.at(-1)?.type ?? ANY), named(inside));
}

export function mapList(target: Cel, convert: (item: Cel) => Cel, name = 'item'): Cel {
  if (target.items) return list(target.items.map(convert));
  if (target.map) return target.map(convert);
  return loop(target, 'map', [[name, itemType(target.type)]], (item) => [convert(item)], listType);
}

export function mapValues(target: Cel, convert: (value: Cel) => Cel): Cel {
  if (target.entries) return object(new Map([...target.entries].map(([key, value]) => [key, convert(value)])));
  const variables = [['key', STRING] as const, ['value', itemType(target.type)] as const];
  return loop(target, 'transformMap', variables, (_key, value) => [convert(value)], mapType);
}

/** A comprehension over the entries of a map whose values are not null. */
export function overPresent(
  map: Cel,
  macro: 'transformMap' | 'transformList',
  keyName: string,
  convert: (key: Cel, value: Cel) => Cel,
): Cel {
  const variables = [[keyName, STRING] as const, ['value', ANY] as const];
  const body = (key: Cel, value: Cel): Cel[] => [binary(value, '!=', constant(null)), convert(key, value)];
  return loop(map, macro, variables, body, macro === 'transformMap' ? mapType : listType);
}

export function mapFromKeys(keys: Cel, valueAt: (position: Cel, key: Cel) => Cel): Cel {
  const entry = (position: Cel, key: Cel): Cel[] => {
    const value = valueAt(position, key);
    return [named(mapCode([[key, value]]), value.type)];
  };
  return loop(keys, 'transformMapEntry', [['i', NUMBER] as const, ['key', STRING] as const], entry, mapType);
}

/** With the macro `all` or `exists`, it gives a boolean in place of the items. */
export function where(values: Cel, test: (item: Cel) => Cel, macro = 'filter'): Cel {
  const type = itemType(values.type);
  const result = (): Type => (macro === 'filter' ? listType(type) : BOOL);
  return loop(values, macro, [['item', type]], (item) => [test(item)], result);
}

/** Gives `use` a name for the value, so that a long expression is written once however often it is used. */
export function withName(value: Cel, name: string, use: (value: Cel) => Cel): Cel {
  if (/^[\w.\0]+$/.test(value.code) || value.constant !== undefined) return use(value);
  // `cel.bind(name, value, result)` is built like a loop over `cel`, which also picks a name that is free.
  const body = (variable: Cel): Cel[] => [value, use(variable)];
  return loop(named('cel'), 'bind', [[name, value.type]], body, (type) => type);
}
