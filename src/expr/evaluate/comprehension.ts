import {
  describeType,
  isList,
  isMap,
  sensitiveIf,
  sortedEntries,
  sortedMap,
  UNKNOWN,
  type Unknown,
  type Value,
} from '../../model/value.ts';
import { attempt, Failure } from '../failure.ts';
import type { Comprehension } from '../tree.ts';
import type { Bindings, Evaluator } from './evaluator.ts';
import { Sensitivity } from './sensitivity.ts';

/**
 * `&&` and `all` (`decisive` is false), or `||` and `exists` (true). As in CEL, one decisive operand
 * settles it even if another fails or is unknown.
 */
export function shortCircuit<T>(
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
export function buildMap(entries: Iterable<readonly [Value, Value]>, sensitivity: Sensitivity): Value {
  const map = new Map<string, Value>();
  let unknown = false;
  for (const [markedKey, value] of entries) {
    const key = sensitivity.key(markedKey);
    if (key === UNKNOWN) unknown = true;
    else if (map.has(key)) throw new Failure(`Duplicate key ${sensitivity.quote(key)}.`);
    else map.set(key, value);
  }
  return unknown ? UNKNOWN : sortedMap(map);
}

interface Round {
  readonly key: Value;
  readonly bindings: Bindings;
}

export function evaluateComprehension(node: Comprehension, outer: Bindings, evaluator: Evaluator): Value {
  const sensitivity = new Sensitivity();
  const range = sensitivity.unwrap(evaluator.evaluate(node.range, outer));
  if (range === UNKNOWN) return sensitivity.wrap(UNKNOWN);
  // A map is sorted first, even if its first key settles the answer.
  if (isMap(range)) evaluator.budget.spend(range.size);
  return sensitivity.wrap(collect(node, rounds(node, range, sensitivity.seen, outer), sensitivity, evaluator));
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

function collect(node: Comprehension, all: Iterable<Round>, sensitivity: Sensitivity, evaluator: Evaluator): Value {
  const { name, result, body } = node;
  const filter = result === 'one' ? body : node.filter;
  const test = ({ bindings }: Round): boolean | Unknown =>
    sensitivity.condition(evaluator.evaluate(filter ?? body, bindings), `${name}()`);
  if (result === 'all' || result === 'exists') return shortCircuit(result === 'exists', all, test);

  const kept: [Value, Value][] = [];
  let unknown = false;
  for (const round of all) {
    const keep = filter ? test(round) : true;
    if (keep === UNKNOWN) unknown = true;
    else if (keep) kept.push([round.key, result === 'one' ? true : evaluator.evaluate(body, round.bindings)]);
  }
  if (result === 'one' && kept.length > 1) return false;
  if (unknown) return UNKNOWN;
  if (result === 'one') return kept.length === 1;
  if (result === 'list') return kept.map(([, value]) => value);
  return buildMap(
    result === 'map' ? kept : kept.flatMap(([, value]) => entriesOf(value, sensitivity, evaluator)),
    sensitivity,
  );
}

function entriesOf(marked: Value, sensitivity: Sensitivity, { budget }: Evaluator): [Value, Value][] {
  const value = sensitivity.unwrap(marked);
  if (value === UNKNOWN) return [[UNKNOWN, UNKNOWN]];
  if (isMap(value)) {
    budget.spend(value.size);
    return [...value];
  }
  throw new Failure(`transformMapEntry() needs a map from each step, as in {k: v}, but got ${describeType(value)}.`);
}
