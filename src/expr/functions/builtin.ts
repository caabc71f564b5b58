import { mapValues } from '../../model/util/maps.ts';
import {
  describeType,
  holdsSensitive,
  holdsUnknown,
  isList,
  isMap,
  type PlainValue,
  UNKNOWN,
  unwrap,
  type Value,
} from '../../model/value.ts';
import { checkLength, sizeOf } from '../evaluate/budget.ts';
import type { Evaluator } from '../evaluate/evaluator.ts';
import { Sensitivity } from '../evaluate/sensitivity.ts';
import { Failure } from '../failure.ts';

export interface CallContext {
  readonly evaluator: Evaluator;
  /** Marks the result. A message quotes an argument only through it. */
  readonly sensitivity: Sensitivity;
}

const KINDS = {
  text: { name: 'text', test: (value) => typeof value === 'string' },
  int: { name: 'a whole number', test: (value) => typeof value === 'bigint' || Number.isInteger(value) },
  list: { name: 'a list', test: isList },
  map: { name: 'a map', test: isMap },
  any: { name: 'a value', test: () => true },
} satisfies Record<string, { name: string; test(value: PlainValue): boolean }>;

/**
 * An `int` arrives as a number. `raw` arrives as it is, even if unknown or sensitive. Any other
 * argument that is unknown makes the result unknown, and one that is sensitive makes it sensitive.
 */
type Kind = keyof typeof KINDS | 'raw';
type Parameter = Kind | `${Kind}?` | `${Kind}...`;

export interface Builtin {
  readonly kinds: readonly Kind[];
  readonly least: number;
  readonly most: number;
  /**
   * Whether it leaves parts of its arguments unread. Their marks then stay their own, and it pays for its own work.
   * Any other function is charged for the whole of its arguments and its result.
   */
  readonly shallow?: boolean;
  /** The paths that it reads, given the literal texts in each argument. */
  paths?(literals: readonly (readonly string[])[]): readonly string[];
  run(call: CallContext, ...args: never[]): Value;
}

export const SHALLOW = { shallow: true };

export function define(
  parameters: readonly Parameter[],
  run: Builtin['run'],
  options?: Pick<Builtin, 'shallow' | 'paths'>,
): Builtin {
  return {
    kinds: parameters.map((parameter) => parameter.replace(/\W+$/, '') as Kind),
    least: parameters.filter((parameter) => !parameter.endsWith('?')).length,
    most: parameters.at(-1)?.endsWith('...') ? Number.POSITIVE_INFINITY : parameters.length,
    run,
    ...options,
  };
}

export function callBuiltin(name: string, builtin: Builtin, args: readonly Value[], evaluator: Evaluator): Value {
  const sensitivity = new Sensitivity();
  let unknown = false;
  const prepared = args.map((arg, index) => {
    const kind = builtin.kinds[Math.min(index, builtin.kinds.length - 1)] ?? 'any';
    if (kind === 'raw') return arg;
    const value = sensitivity.unwrap(arg);
    if (value !== UNKNOWN && !KINDS[kind].test(value)) {
      const place = args.length > 1 ? ` as argument ${index + 1}` : '';
      throw wrongType(name, KINDS[kind].name + place, value);
    }
    if (!builtin.shallow) evaluator.budget.spend(sizeOf(value));
    unknown ||= builtin.shallow ? value === UNKNOWN : holdsUnknown(value);
    if (kind === 'int' && value !== UNKNOWN) return Number(value);
    if (builtin.shallow || !holdsSensitive(value)) return value;
    sensitivity.seen = true;
    return withoutMarks(value);
  });
  try {
    const result = unknown ? UNKNOWN : builtin.run({ evaluator, sensitivity }, ...(prepared as never[]));
    return sensitivity.wrap(evaluator.budget.admit(result, !builtin.shallow));
  } catch (error) {
    if (error instanceof RangeError && /string length/i.test(error.message)) checkLength(Number.POSITIVE_INFINITY);
    if (error instanceof Failure) error.sensitive ||= sensitivity.seen;
    throw error;
  }
}

function withoutMarks(marked: Value): Value {
  const value = unwrap(marked);
  if (isList(value)) return value.map(withoutMarks);
  return isMap(value) ? mapValues(value, withoutMarks) : value;
}

export function wrongType(name: string, wanted: string, value: Value): Failure {
  return new Failure(`${name}() needs ${wanted}, but got ${describeType(value)}.`);
}
