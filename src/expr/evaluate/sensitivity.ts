import {
  describeType,
  holdsSensitive,
  holdsUnknown,
  type PlainValue,
  Sensitive,
  sensitiveIf,
  toText,
  UNKNOWN,
  type Unknown,
  unwrap,
  type Value,
} from '../../model/value.ts';
import { Failure } from '../failure.ts';
import { checkLength } from './budget.ts';

/** Passes sensitivity from operands to a result: `unwrap` each operand, then `wrap` the result. */
export class Sensitivity {
  /** Whether any operand so far was sensitive. */
  seen = false;

  /** Takes off the outermost mark. */
  unwrap(value: Value): PlainValue {
    if (!(value instanceof Sensitive)) return value;
    this.seen = true;
    return value.value;
  }

  wrap(result: Value): Value {
    return sensitiveIf(this.seen, result);
  }

  /** Quotes a text for a message, unless that could reveal something sensitive. */
  quote(text: string): string {
    return this.seen ? '(sensitive)' : JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text);
  }

  condition(marked: Value, what: string): boolean | Unknown {
    const value = this.unwrap(marked);
    if (typeof value === 'boolean' || value === UNKNOWN) return value;
    const hint = 'Compare it, as in x != "" or x != null. For a default, use coalesce() or try().';
    throw new Failure(`${what} needs a boolean, but got ${describeType(value)}.`, hint);
  }

  /** Keys are always text; numbers and booleans are converted. */
  key(marked: Value): string | Unknown {
    const value = this.unwrap(marked);
    if (value === UNKNOWN) return value;
    if (typeof value !== 'object') return String(value);
    throw new Failure(`A key must be text, a number or a boolean, but this is ${describeType(value)}.`);
  }
}

/** For a value that is to be part of a text, where a silent gap could turn `/data/NAME` into `/data/`. */
export function refuseNull(value: Value): Value {
  if (unwrap(value) !== null) return value;
  throw new Failure('This is null, so it cannot be part of a text.', 'Give a default, as in coalesce(x, "").');
}

/** Lists and maps become JSON. */
export function concatenate(parts: readonly Value[]): Value {
  const isSensitive = parts.some(holdsSensitive);
  if (parts.some(holdsUnknown)) return sensitiveIf(isSensitive, UNKNOWN);
  let text = '';
  for (const part of parts) {
    text += toText(part);
    checkLength(text.length);
  }
  return sensitiveIf(isSensitive, text);
}
