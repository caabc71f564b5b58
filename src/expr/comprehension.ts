import { describeType, isList, isMap, sensitiveIf, UNKNOWN, type Unknown, type Value } from '../model/value.ts';
import { attempt, Failure } from './failure.ts';
import { sortedEntries, sortedMap } from './maps.ts';
import { Marks } from './marks.ts';
import type { Comprehension } from './tree.ts';
import type { Bindings, Walker } from './walker.ts';

/**
 * `&&` and `all` (`decisive` is false), or `||` and `exists` (true). As in CEL, one decisive operand
 * settles it even if another fails or is unknown.
 */
export function decide<T>(
  decisive: boolean,
  operands: Iterable<T>,
  test: (operand: T) => boolean | Unknown,
): boolean | Unknown {
  let failure: Failure | undefined;
  let unknown = false;
  for (const operand of operands) {
    const result = attempt(() => test(operand));
    if (result === decisive) return decisive;
    if (result === UNKNOWN) unknown = true;
    if (result instanceof Failure) failure ??= result;
  }
  if (unknown) return UNKNOWN;
  if (failure) throw failure;
  return !decisive;
}

/** Keys must differ. One unknown key makes the whole map unknown, and a sensitive one makes it sensitive. */
export function buildMap(entries: Iterable<readonly [Value, Value]>, marks: Marks): Value {
  const map = new Map<string, Value>();
  let unknown = false;
  for (const [markedKey, value] of entries) {
    const key = marks.key(markedKey);
    if (key === UNKNOWN) unknown = true;
    else if (map.has(key)) throw new Failure(`Duplicate key ${marks.quote(key)}.`);
    else map.set(key, value);
  }
  return unknown ? UNKNOWN : sortedMap(map);
}

interface Round {
  readonly key: Value;
  readonly bindings: Bindings;
}

export function evaluateComprehension(node: Comprehension, outer: Bindings, walker: Walker): Value {
  const marks = new Marks();
  const range = marks.open(walker.evaluate(node.range, outer));
  if (range === UNKNOWN) return marks.close(UNKNOWN);
  // A map is sorted first, even if its first key settles the answer.
  if (isMap(range)) walker.budget.spend(range.size);
  return marks.close(collect(node, rounds(node, range, marks.seen, outer), marks, walker));
}

function* rounds(node: Comprehension, range: Value, isSensitive: boolean, outer: Bindings): Generator<Round> {
  if (!isList(range) && !isMap(range)) {
    throw new Failure(`${node.name}() needs a list or a map, but got ${describeType(range)}.`);
  }
  const [first = '', second] = node.variables;
  for (const [position, item] of isList(range) ? range.entries() : sortedEntries(range)) {
    const key = sensitiveIf(isSensitive, typeof position === 'number' ? BigInt(position) : position);
    const value = sensitiveIf(isSensitive, item);
    const bindings: Bindings = { name: first, value: second === undefined && isList(range) ? value : key, outer };
    yield { key, bindings: second === undefined ? bindings : { name: second, value, outer: bindings } };
  }
}

function collect(node: Comprehension, all: Iterable<Round>, marks: Marks, walker: Walker): Value {
  const { name, result, body } = node;
  const filter = result === 'one' ? body : node.filter;
  const test = ({ bindings }: Round): boolean | Unknown =>
    marks.condition(walker.evaluate(filter ?? body, bindings), `${name}()`);
  if (result === 'all' || result === 'exists') return decide(result === 'exists', all, test);

  const kept: [Value, Value][] = [];
  let unknown = false;
  for (const round of all) {
    const keep = filter ? test(round) : true;
    if (keep === UNKNOWN) unknown = true;
    else if (keep) kept.push([round.key, result === 'one' ? true : walker.evaluate(body, round.bindings)]);
  }
  if (result === 'one' && kept.length > 1) return false;
  if (unknown) return UNKNOWN;
  if (result === 'one') return kept.length === 1;
  if (result === 'list') return kept.map(([, value]) => value);
  return buildMap(result === 'map' ? kept : kept.flatMap(([, value]) => entriesOf(value, marks, walker)), marks);
}

function entriesOf(marked: Value, marks: Marks, { budget }: Walker): [Value, Value][] {
  const value = marks.open(marked);
  if (value === UNKNOWN) return [[UNKNOWN, UNKNOWN]];
  if (isMap(value)) {
    budget.spend(value.size);
    return [...value];
  }
  throw new Failure(`transformMapEntry() needs a map from each step, as in {k: v}, but got ${describeType(value)}.`);
}
