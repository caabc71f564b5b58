import { isList, isMap, sensitive, toText, type Value } from '../../model/value.ts';
import { finite, isNumber } from '../evaluate/operators.ts';
import { Failure } from '../failure.ts';
import { type CallContext, define, SHALLOW, wrongType } from './builtin.ts';

function unconvertible({ sensitivity }: CallContext, name: string, wanted: string, value: Value): Failure {
  if (typeof value !== 'string') return wrongType(name, `${wanted} or text`, value);
  return new Failure(`${name}() cannot read ${sensitivity.quote(value)} as ${wanted}.`);
}

function toInt(call: CallContext, value: Value): Value {
  if (typeof value === 'bigint') return value;
  if (typeof value === 'number') return BigInt(Math.trunc(value));
  if (typeof value === 'string' && /^[+-]?\d{1,1000}$/.test(value)) return BigInt(value);
  throw unconvertible(call, 'int', 'a whole number', value);
}

function toDouble(call: CallContext, value: Value): Value {
  const isNumeric = typeof value === 'string' && /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(value);
  if (isNumeric || isNumber(value)) return finite(Number(value));
  throw unconvertible(call, 'double', 'a number', value);
}

function toBool(call: CallContext, value: Value): Value {
  if (typeof value === 'boolean') return value;
  if (typeof value === 'string' && /^(?:1|t|true|0|f|false)$/i.test(value)) return /^[1t]/i.test(value);
  throw unconvertible(call, 'bool', 'a boolean', value);
}

function typeName(_: CallContext, value: Value): Value {
  if (value === null) return 'null_type';
  if (isList(value)) return 'list';
  if (isMap(value)) return 'map';
  if (isNumber(value)) return typeof value === 'bigint' ? 'int' : 'double';
  return typeof value === 'boolean' ? 'bool' : 'string';
}

export const CONVERSION_FUNCTIONS = {
  int: define(['any'], toInt),
  double: define(['any'], toDouble),
  bool: define(['any'], toBool),
  string: define(['any'], (_, value: Value) => toText(value)),
  type: define(['any'], typeName, SHALLOW),
  sensitive: define(['raw'], (_, value: Value) => sensitive(value), SHALLOW),
};
