import { LIMITS } from '../../model/limits.ts';
import { stringifyJson } from '../../model/util/json.ts';
import { uniqueBy } from '../../model/util/maps.ts';
import {
  isList,
  isMap,
  type MapEntry,
  sortedEntries,
  sortedMap,
  toJson,
  UNKNOWN,
  unwrap,
  type Value,
  type ValueList,
  type ValueMap,
} from '../../model/value.ts';
import { checkSize, sizeOf } from '../evaluate/budget.ts';
import { compare, contains } from '../evaluate/operators.ts';
import { Failure, fatal } from '../failure.ts';
import { type CallContext, define, SHALLOW, wrongType } from './builtin.ts';
import { indexOf } from './search.ts';
import { characters } from './text.ts';

function size(call: CallContext, value: Value): Value {
  if (typeof value === 'string') return BigInt(characters(call, value).length);
  if (isList(value)) return BigInt(value.length);
  if (isMap(value)) return BigInt(value.size);
  throw wrongType('size', 'text, a list or a map', value);
}

function holds({ evaluator, sensitivity }: CallContext, whole: Value, part: Value): Value {
  if (typeof whole !== 'string') return contains(unwrap(whole), part, sensitivity, evaluator.budget);
  if (typeof part !== 'string') throw wrongType('contains', 'text to look for', part);
  evaluator.budget.spendOnText(whole, 'search');
  return indexOf(whole, part) >= 0;
}

function merge({ evaluator, sensitivity }: CallContext, ...args: Value[]): Value {
  const maps = args.flat().map((item: Value) => sensitivity.unwrap(item));
  for (const map of maps) evaluator.budget.spend(1 + (isMap(map) ? map.size : 0));
  if (maps.includes(UNKNOWN)) return UNKNOWN;
  return sortedMap(
    maps.flatMap((map): MapEntry[] => {
      if (map !== null && !isMap(map)) throw wrongType('merge', 'maps', map);
      return [...(map ?? [])];
    }),
  );
}

function flatten({ evaluator, sensitivity }: CallContext, list: ValueList): Value {
  const items: Value[] = [];
  const add = (nested: ValueList): void => {
    evaluator.budget.spend(nested.length);
    for (const item of nested) {
      if (isList(unwrap(item))) add(sensitivity.unwrap(item) as ValueList);
      else items.push(item);
    }
  };
  add(list);
  // An unknown item may turn out to be a list of any length.
  const unknown = items.filter((item) => unwrap(item) === UNKNOWN).map((item) => sensitivity.unwrap(item));
  return unknown.length > 0 ? UNKNOWN : items;
}

function range(_: CallContext, ...args: Value[]): Value {
  const numbers = args.map((arg) => {
    if (typeof arg === 'bigint' || (typeof arg === 'number' && Number.isInteger(arg))) return BigInt(arg);
    throw wrongType('range', 'whole numbers', arg);
  });
  const [start = 0n, end = 0n, step = 1n] = numbers.length === 1 ? [0n, ...numbers] : numbers;
  if (step === 0n) throw new Failure('The step of range() cannot be 0.');
  const length = Number((end - start + step - (step > 0n ? 1n : -1n)) / step);
  if (length > LIMITS.rangeLength) throw fatal(`range() gives at most ${LIMITS.rangeLength} numbers.`);
  checkSize(length * Math.max(sizeOf(start), sizeOf(end)));
  const list: bigint[] = [];
  for (let next = start; list.length < length; next += step) list.push(next);
  return list;
}

function distinct(_: CallContext, list: ValueList): Value {
  // A large double prints with an exponent, and the integer that equals it does not.
  const exact = (item: Value): Value => (typeof item === 'number' && Number.isInteger(item) ? BigInt(item) : item);
  return uniqueBy(list, (item) => stringifyJson(toJson(exact(item))));
}

function slice(_: CallContext, list: ValueList, start: number, end: number): Value {
  if (start < 0 || start > end || end > list.length) throw new Failure('The bounds of slice() are out of range.');
  return list.slice(start, end);
}

function reverse({ evaluator }: CallContext, value: Value): Value {
  if (typeof value === 'string') {
    evaluator.budget.spendOnText(value, 'loop');
    return [...value].reverse().join('');
  }
  if (isList(value)) return value.toReversed();
  throw wrongType('reverse', 'text or a list', value);
}

export const COLLECTION_FUNCTIONS = {
  size: define(['any'], size, SHALLOW),
  contains: define(['any', 'any'], holds, SHALLOW),
  keys: define(['map'], (_, map: ValueMap) => [...map.keys()].sort(), SHALLOW),
  values: define(['map'], (_, map: ValueMap) => sortedEntries(map).map(([, value]) => value), SHALLOW),
  merge: define(['any...'], merge, SHALLOW),
  flatten: define(['list'], flatten, SHALLOW),
  slice: define(['list', 'int', 'int'], slice, SHALLOW),
  reverse: define(['any'], reverse, SHALLOW),
  range: define(['any', 'any?', 'any?'], range),
  sort: define(['list'], (_, list: ValueList) => list.toSorted(compare)),
  distinct: define(['list'], distinct),
};
