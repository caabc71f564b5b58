import {
  binary,
  call,
  choose,
  constant,
  index,
  isPresent,
  itemAt,
  list,
  method,
  object,
  range,
  resolved,
  size,
  typed,
  typeOfAny,
  unary,
} from '../cel/build.ts';
import { asSet, asText, coerce } from '../cel/coerce.ts';
import { mapFromKeys, mapList, where } from '../cel/loops.ts';
import {
  ANY,
  BOOL,
  type Cel,
  commonType,
  isSequence,
  itemType,
  listType,
  mapType,
  NUMBER,
  STRING,
  type Type,
} from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { define, type TerraformFunction, variadic } from './signature.ts';

const listLike = (value: Cel): Type => listType(itemType(value.type));
export const concat = (lists: readonly Cel[]): Cel => lists.reduce((all, next) => binary(all, '+', next));

/** A list or a set has one type of item, so beside text a number becomes text. */
function unified(values: Cel): Cel {
  return values.items?.some(({ type }) => type === STRING) ? coerce(values, listType(STRING)) : values;
}

function merge(maps: readonly Cel[]): Cel {
  if (maps.every(({ entries }) => entries)) return object(new Map(maps.flatMap(({ entries }) => [...(entries ?? [])])));
  const types = maps.map(({ type }) => type);
  const type: Type = types.every((each) => each.kind === 'object')
    ? { kind: 'object', fields: new Map(types.flatMap(({ fields }) => [...fields])) }
    : mapType(commonType(types.map(itemType)));
  // Where every key is known, an environment can list its entries.
  const definition = maps.every((map) => resolved(map).entries) ? merge(maps.map(resolved)) : undefined;
  return { ...call('merge', type, ...maps), definition };
}

function flatten(nested: Cel): Cel {
  let item = itemType(nested.type);
  while (isSequence(item)) item = itemType(item);
  return call('flatten', listType(item), nested);
}

function setproduct(sets: readonly Cel[]): Cel {
  if (sets.some(({ type }) => type.kind === 'set'))
    refuse('it takes a setproduct() of sets, which Terraform gives an order of its own');
  // `flatten` would also flatten each combination, so each is wrapped in a map until it has run.
  const boxed = (rest: readonly Cel[], chosen: readonly Cel[]): Cel =>
    rest[0]
      ? mapList(typed(rest[0], rest[0].type), (each) => boxed(rest.slice(1), [...chosen, each]))
      : object(new Map([['items', list(chosen)]]));
  return mapList(flatten(boxed(sets, [])), (box) => itemAt(box, 'items'), 'box');
}

function terraformRange(...bounds: Cel[]): Cel {
  const [start, end, step] = bounds;
  if (!start || !end || step) return range(...bounds);
  // Without a step Terraform counts down if it must.
  if (typeof start.constant === 'number' && typeof end.constant === 'number' && start.constant <= end.constant)
    return range(start, end);
  return range(start, end, choose(binary(start, '>', end), constant(-1), constant(1)));
}

function firstWhere(values: Cel, test: (item: Cel) => Cel): Cel {
  return itemAt(where(values, test), 0);
}

function chunklist(values: Cel, length: Cel): Cel {
  const chunk = (start: Cel): Cel => {
    const end = binary(start, '+', length);
    return method(values, 'slice', listLike(values), start, choose(binary(end, '<', size(values)), end, size(values)));
  };
  return mapList(range(constant(0), size(values), length), chunk, 'i');
}

function lookup(map: Cel, key: Cel, fallback?: Cel): Cel {
  const found = index(map, key);
  if (!fallback) return found;
  return call('try', typeOfAny([found, fallback]), found, coerce(fallback, map.type.kind === 'map' ? found.type : ANY));
}

export const COLLECTION_FUNCTIONS: Record<string, TerraformFunction> = {
  length: define([ANY], size),
  keys: define([ANY], (map) => call('keys', listType(STRING), map)),
  values: define([ANY], (map) => call('values', listLike(map), map)),
  merge: variadic(ANY, merge),
  concat: variadic(ANY, (lists) =>
    lists.every(({ items }) => items) ? list(lists.flatMap(({ items }) => items ?? [])) : concat(lists),
  ),
  contains: define([ANY, ANY], (values, item) => binary(item, 'in', values)),
  lookup: define([ANY, STRING, ANY], lookup, 1),
  element: define([ANY, NUMBER], (values, position) =>
    index(values, position.constant === 0 ? position : binary(position, '%', size(values))),
  ),
  one: define([ANY], (values) => choose(binary(size(values), '==', constant(0)), constant(null), itemAt(values, 0))),
  coalesce: variadic(ANY, (values) =>
    values.length === 1
      ? (values[0] as Cel)
      : call('coalesce', typeOfAny(values), ...(unified(list(values)).items ?? [])),
  ),
  coalescelist: variadic(ANY, (lists) => firstWhere(list(lists), (item) => binary(size(item), '>', constant(0)))),
  compact: define([listType(STRING)], (values) => where(values, isPresent)),
  distinct: define([ANY], (values) => call('distinct', listLike(values), unified(values))),
  flatten: define([ANY], flatten),
  reverse: define([ANY], (values) => call('reverse', listLike(values), values)),
  slice: define([ANY, NUMBER, NUMBER], (values, start, end) => method(values, 'slice', listLike(values), start, end)),
  sort: define([ANY], (values) =>
    call('sort', listType(STRING), itemType(values.type) === STRING ? values : mapList(values, asText)),
  ),
  range: define([NUMBER, NUMBER, NUMBER], terraformRange, 2),
  zipmap: define([listType(STRING), ANY], (keys, values) => mapFromKeys(keys, (position) => index(values, position))),
  alltrue: define([listType(BOOL)], (values) => where(values, (item) => item, 'all')),
  anytrue: define([listType(BOOL)], (values) => where(values, (item) => item, 'exists')),
  index: define([ANY, ANY], (values, wanted) =>
    firstWhere(range(size(values)), (at) => binary(index(values, at), '==', wanted)),
  ),
  chunklist: define([ANY, NUMBER], chunklist),
  matchkeys: define([ANY, ANY, ANY], (values, keys, wanted) =>
    mapList(
      where(range(size(values)), (at) => binary(index(keys, at), 'in', wanted)),
      (at) => index(values, at),
      'i',
    ),
  ),
  transpose: define([mapType(listType(STRING))], (map) =>
    mapFromKeys(call('distinct', listType(STRING), flatten(call('values', listLike(map), map))), (_at, item) =>
      where(call('keys', listType(STRING), map), (key) => binary(item, 'in', index(map, key))),
    ),
  ),
  tolist: define([listType(ANY)], unified),
  tomap: define([ANY], (map) =>
    [...(map.entries?.values() ?? [])].some(({ type }) => type === STRING) ? coerce(map, mapType(STRING)) : map,
  ),
  toset: define([ANY], (values) => asSet(unified(values))),
  setunion: variadic(ANY, (sets) =>
    asSet(typed(concat(sets), listType(commonType(sets.map(({ type }) => itemType(type)))))),
  ),
  setintersection: define([ANY, ANY], (left, right) => asSet(where(left, (item) => binary(item, 'in', right)))),
  setsubtract: define([ANY, ANY], (left, right) => asSet(where(left, (item) => unary('!', binary(item, 'in', right))))),
  setproduct: variadic(ANY, setproduct),
};
