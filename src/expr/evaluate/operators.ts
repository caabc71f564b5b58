import type { BinaryOperator } from '@marcbachmann/cel-js';
import { describeType, isList, isMap, type PlainValue, UNKNOWN, type Unknown, type Value } from '../../model/value.ts';
import { Failure, fatal } from '../failure.ts';
import { type Budget, sizeOf } from './budget.ts';
import type { Sensitivity } from './sensitivity.ts';

type Arithmetic = '+' | '-' | '*' | '/' | '%';

const INTEGER_DIGITS = 1000;
const INTEGER_BOUND = 10n ** BigInt(INTEGER_DIGITS);

export function isNumber(value: Value): value is bigint | number {
  return typeof value === 'bigint' || typeof value === 'number';
}

export function finite(number: number): number {
  if (Number.isFinite(number)) return number;
  throw new Failure('This number is too large.');
}

export function applyBinary(
  operator: BinaryOperator,
  markedLeft: Value,
  markedRight: Value,
  sensitivity: Sensitivity,
  budget: Budget,
): Value {
  const left = sensitivity.unwrap(markedLeft);
  const right = sensitivity.unwrap(markedRight);
  if (operator === 'in') return contains(right, left, sensitivity, budget);
  if (left === UNKNOWN || right === UNKNOWN) return UNKNOWN;
  if (operator !== '+') budget.spendOnComparing(Math.min(sizeOf(left), sizeOf(right)));
  if (operator === '<') return compare(left, right) < 0;
  if (operator === '<=') return compare(left, right) <= 0;
  if (operator === '>') return compare(left, right) > 0;
  if (operator === '>=') return compare(left, right) >= 0;
  if (operator !== '==' && operator !== '!=') return calculate(operator, left, right);
  const same = equals(left, right, sensitivity);
  return same === UNKNOWN ? same : same === (operator === '==');
}

/** One known difference settles it, whatever else is unknown. */
function equals(markedLeft: Value, markedRight: Value, sensitivity: Sensitivity): boolean | Unknown {
  const left = sensitivity.unwrap(markedLeft);
  const right = sensitivity.unwrap(markedRight);
  if (left === UNKNOWN || right === UNKNOWN) return UNKNOWN;
  if (isNumber(left) && isNumber(right)) return compare(left, right) === 0;
  if (isList(left) && isList(right)) {
    return left.length === right.length && allEqual(left.entries(), (index) => right[index], sensitivity);
  }
  if (isMap(left) && isMap(right))
    return left.size === right.size && allEqual(left, (key) => right.get(key), sensitivity);
  return left === right;
}

function allEqual<Key>(
  entries: Iterable<[Key, Value]>,
  partner: (key: Key) => Value | undefined,
  sensitivity: Sensitivity,
): boolean | Unknown {
  let result: boolean | Unknown = true;
  for (const [key, item] of entries) {
    const other = partner(key);
    const same = other !== undefined && equals(item, other, sensitivity);
    if (same === false) return false;
    if (same === UNKNOWN) result = UNKNOWN;
  }
  return result;
}

export function contains(collection: PlainValue, item: Value, sensitivity: Sensitivity, budget: Budget): Value {
  if (collection === UNKNOWN) return UNKNOWN;
  if (isMap(collection)) {
    const key = sensitivity.key(item);
    return key === UNKNOWN ? key : collection.has(key);
  }
  if (!isList(collection)) {
    const hint = typeof collection === 'string' ? 'To search a text, write text.contains(part).' : undefined;
    throw new Failure(`Expected a list or a map to look in, but got ${describeType(collection)}.`, hint);
  }
  budget.spendOnComparing(Math.min(sizeOf(collection), collection.length * sizeOf(item)));
  let result: boolean | Unknown = false;
  for (const candidate of collection) {
    const same = equals(item, candidate, sensitivity);
    if (same === true) return true;
    if (same === UNKNOWN) result = UNKNOWN;
  }
  return result;
}

export function compare(left: Value, right: Value): number {
  if (isNumber(left) && isNumber(right)) return left < right ? -1 : Number(left > right);
  if (typeof left === 'string' && typeof right === 'string') return compareCodePoints(left, right);
  if (typeof left === 'boolean' && typeof right === 'boolean') return Number(left) - Number(right);
  throw new Failure(`Cannot order ${describeType(left)} and ${describeType(right)}.`, conversionHint(left, right));
}

/** CEL orders by code point. JavaScript's `<` would put an emoji, which is two UTF-16 units, before U+E000. */
function compareCodePoints(left: string, right: string): number {
  let index = 0;
  while (index < left.length && left.charCodeAt(index) === right.charCodeAt(index)) index++;
  return Math.sign((left.codePointAt(index) ?? -1) - (right.codePointAt(index) ?? -1));
}

function conversionHint(left: Value, right: Value): string | undefined {
  const mixed = (typeof left === 'string') !== (typeof right === 'string');
  return mixed ? 'Convert one side with string(), int() or double().' : undefined;
}

function calculate(operator: Arithmetic, left: PlainValue, right: PlainValue): Value {
  if (operator === '+' && typeof left === 'string' && typeof right === 'string') return left + right;
  if (operator === '+' && isList(left) && isList(right)) return left.concat(right);
  if (!isNumber(left) || !isNumber(right)) {
    const hint = isMap(left) && isMap(right) ? 'To join maps, use merge().' : conversionHint(left, right);
    throw new Failure(`Cannot apply "${operator}" to ${describeType(left)} and ${describeType(right)}.`, hint);
  }
  if ((operator === '/' || operator === '%') && Number(right) === 0) throw new Failure('Division by zero.');
  if (typeof left === 'number' || typeof right === 'number') {
    return finite(arithmetic(operator, Number(left), Number(right)));
  }
  const result = arithmetic(operator, left, right);
  if (result < INTEGER_BOUND && result > -INTEGER_BOUND) return result;
  throw fatal(`This integer has more than ${INTEGER_DIGITS} digits.`);
}

function arithmetic<T extends number | bigint>(operator: Arithmetic, left: T, right: T): T;
function arithmetic(operator: Arithmetic, left: number, right: number): number {
  if (operator === '+') return left + right;
  if (operator === '-') return left - right;
  if (operator === '*') return left * right;
  return operator === '/' ? left / right : left % right;
}

export function applyUnary(operator: 'not' | 'negate', operand: Value, sensitivity: Sensitivity): Value {
  const value = operator === 'not' ? sensitivity.condition(operand, '"!"') : sensitivity.unwrap(operand);
  if (value === UNKNOWN) return value;
  if (operator === 'not') return !value;
  if (isNumber(value)) return -value;
  throw new Failure(`Cannot apply "-" to ${describeType(value)}.`);
}
