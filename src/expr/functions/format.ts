import { toText, type Value, type ValueList } from '../../model/value.ts';
import { checkLength } from '../evaluate/budget.ts';
import { isNumber } from '../evaluate/operators.ts';
import { Failure } from '../failure.ts';
import { type CallContext, wrongType } from './builtin.ts';

const CLAUSE = /%([-0]?)(\d{0,4})(?:\.(\d{1,2}))?([\s\S]?)/g;
const RADIXES: Readonly<Record<string, number>> = { d: 10, x: 16, X: 16, o: 8, b: 2 };

/** CEL's `format`, with the widths of `printf`. */
export function format({ evaluator, sensitivity }: CallContext, pattern: string, values: ValueList): Value {
  evaluator.budget.spendOnText(pattern, 'loop');
  let used = 0;
  let length = pattern.length;
  const text = pattern.replace(CLAUSE, (clause, flag: string, width: string, precision?: string, verb = '') => {
    if (clause === '%%') return '%';
    if (!/[sdxXobfe]/.test(verb)) {
      const hint = 'It has %s %d %f %e %x %X %o %b and %%.';
      throw new Failure(`format() has no clause ${sensitivity.quote(clause)}.`, hint);
    }
    const value = values[used++];
    if (value === undefined) throw new Failure('format() has more clauses than values.');
    const places = precision === undefined ? undefined : Number(precision);
    const piece = pad(convert(verb, value, places), flag, Number(width));
    length += piece.length;
    checkLength(length);
    return piece;
  });
  if (used < values.length) throw new Failure('format() has more values than clauses.');
  return text;
}

function convert(verb: string, value: Value, precision: number | undefined): string {
  if (verb === 's') return precision === undefined ? toText(value) : start(toText(value), precision).join('');
  if (verb === 'b' && typeof value === 'boolean') return value ? '1' : '0';
  const digits = typeof value === 'string' && /x/i.test(verb) ? Buffer.from(value).toString('hex') : undefined;
  const text = digits ?? convertNumber(verb, value, precision ?? 6);
  return verb === 'X' ? text.toUpperCase() : text;
}

/** The first characters of a text, by code point. */
function start(text: string, count: number): string[] {
  return [...text.slice(0, 2 * count)].slice(0, count);
}

function convertNumber(verb: string, value: Value, precision: number): string {
  if (!isNumber(value)) throw wrongType('format', 'a number for a numeric clause', value);
  if (verb === 'f' || verb === 'e') {
    const sign = value < 0 || Object.is(value, -0) ? '-' : '';
    return sign + (verb === 'f' ? fixed : scientific)(toDecimal(value < 0 ? -value : value), precision);
  }
  if (typeof value === 'number' && !Number.isInteger(value)) {
    throw new Failure('format() needs a whole number for %d, %x, %o and %b.', 'Use %f, or convert it with int().');
  }
  return BigInt(value).toString(RADIXES[verb]);
}

/** `digits` divided by ten to the power of `places`. JavaScript's `toFixed` rounds a tie up, and gives up at 1e21. */
interface Decimal {
  readonly digits: bigint;
  readonly places: number;
}

/** Exact, since a double is an integer divided by a power of two. */
function toDecimal(value: bigint | number): Decimal {
  if (typeof value === 'bigint') return { digits: value, places: 0 };
  let [whole, places] = [value, 0];
  for (; !Number.isInteger(whole); places++) whole *= 2;
  return { digits: BigInt(whole) * 5n ** BigInt(places), places };
}

/** Drops so many last digits. A tie goes to the even neighbour. */
function dropDigits(digits: bigint, count: number): bigint {
  const unit = 10n ** BigInt(Math.abs(count));
  if (count <= 0) return digits * unit;
  const [kept, twiceRest] = [digits / unit, 2n * (digits % unit)];
  return twiceRest > unit || (twiceRest === unit && kept % 2n === 1n) ? kept + 1n : kept;
}

function withPoint(digits: bigint, precision: number): string {
  const text = String(digits).padStart(precision + 1, '0');
  return precision === 0 ? text : `${text.slice(0, -precision)}.${text.slice(-precision)}`;
}

function fixed({ digits, places }: Decimal, precision: number): string {
  return withPoint(dropDigits(digits, places - precision), precision);
}

function scientific({ digits, places }: Decimal, precision: number): string {
  const { length } = String(digits);
  const rounded = dropDigits(digits, length - 1 - precision);
  // 9.99 may round to 10.0.
  const carries = String(rounded).length > precision + 1;
  const exponent = length - 1 - places + Number(carries);
  const power = `${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
  return `${withPoint(carries ? rounded / 10n : rounded, precision)}e${power}`;
}

function pad(text: string, flag: string, width: number): string {
  const padding = (flag === '0' ? '0' : ' ').repeat(width - start(text, width).length);
  if (flag === '-') return text + padding;
  return flag === '0' && text.startsWith('-') ? `-${padding}${text.slice(1)}` : padding + text;
}
