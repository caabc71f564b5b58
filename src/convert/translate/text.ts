import {
  binary,
  call,
  choose,
  constant,
  fixedText,
  index,
  isList,
  isNull,
  list,
  method,
  range,
  size,
  unary,
} from '../cel/build.ts';
import { asData, asSensitive, asText, coerce, concatenate } from '../cel/coerce.ts';
import { RUN_ID, RUN_TIME } from '../cel/current-run.ts';
import { mapList, where, withName } from '../cel/loops.ts';
import type { TerraformScope } from '../cel/scope.ts';
import { ANY, BOOL, type Cel, isSequence, listType, NUMBER, STRING, type Type } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { concat } from './collections.ts';
import { define, scoped, type TerraformFunction } from './signature.ts';

function asMethod(name: string, result: Type, count = 1): TerraformFunction {
  return define(Array(count).fill(STRING), (text, ...rest) => method(text, name, result, ...rest));
}

function asCall(name: string, result: Type): TerraformFunction {
  return define([STRING], (text) => call(name, result, text));
}

function substr(text: Cel, offset: Cel, length: Cel): Cel {
  const [start, count] = [offset.constant, length.constant];
  if (typeof start !== 'number' || typeof count !== 'number') return computedSubstr(text, offset, length);
  const cut = (value: Cel, needed: number, short: Cel, ...bounds: Cel[]): Cel =>
    choose(binary(size(value), '>', constant(needed)), method(value, 'substring', STRING, ...bounds), short);
  let rest = text;
  if (start > 0) rest = cut(text, start, constant(''), offset);
  if (start < 0) rest = cut(text, -start, text, binary(size(text), '-', constant(-start)));
  if (count < 0) return rest;
  const isHash = start === 0 && count <= 32 && /^(md5|sha\d+)\(/.test(text.code) && text.precedence === undefined;
  return isHash ? method(text, 'substring', STRING, offset, length) : cut(rest, count, rest, constant(0), length);
}

/** Picks the characters by position, which needs no care for bounds that lie outside the text. */
function computedSubstr(whole: Cel, offset: Cel, length: Cel): Cel {
  const zero = constant(0);
  return withName(whole, 'text', (text) => {
    const fromEnd = choose(binary(unary('-', offset), '>', size(text)), zero, binary(size(text), '+', offset));
    return withName(choose(binary(offset, '<', zero), fromEnd, offset), 'start', (start) => {
      const isBeforeEnd = (at: Cel): Cel =>
        binary(binary(length, '<', zero), '||', binary(at, '<', binary(start, '+', length)));
      const positions = where(range(start, size(text)), isBeforeEnd);
      const characters = mapList(positions, (at) => method(text, 'charAt', STRING, at), 'i');
      return method(characters, 'join', STRING);
    });
  });
}

function join(separator: Cel, ...lists: Cel[]): Cel {
  return method(concat(lists.map(asData)), 'join', STRING, separator);
}

const CLAUSE = /(%[^a-zA-Z%]*[a-zA-Z%])/;

/** Plain clauses become a template, which reads better and lets a script take the values apart. */
function format(pattern: Cel, ...values: Cel[]): Cel {
  const pieces = fixedText(pattern)?.split(CLAUSE);
  // A clause that shellform's format() lacks is then an error in the plan.
  if (!pieces) return method(pattern, 'format', STRING, list(values.map(asData)));
  const parts = pieces.map((piece, at) => {
    if (at % 2 === 0 || piece === '%%') return constant(at % 2 === 0 ? piece : '%');
    const value = asData(values.shift() ?? refuse('its format() has more clauses than values'));
    if (piece === '%s' || piece === '%d') return value;
    if (piece === '%v' || piece === '%t') return asText(value);
    if (piece === '%q') return call('toJson', STRING, asText(value));
    if (!/^%[-0]?\d*(\.\d+[sf]|[sdxXobf])$/.test(piece)) refuse(`shellform's format() has no clause like ${piece}`);
    return method(constant(piece), 'format', STRING, list([piece.endsWith('s') ? value : coerce(value, NUMBER)]));
  });
  return concatenate(parts);
}

/** Each list gives one item to each result, and any other value is repeated. */
function formatlist(pattern: Cel, ...values: Cel[]): Cel {
  const isSpread = (value: Cel): Cel => (value.type === ANY ? isList(value) : constant(isSequence(value.type)));
  const lists = values.filter((value) => isSpread(value).constant !== false);
  const [only] = lists;
  if (only && lists.length === 1 && isSequence(only.type))
    return mapList(only, (item) => format(pattern, ...values.map((value) => (value === only ? item : value))));
  const count = lists.reduceRight((rest, value) => choose(isSpread(value), size(value), rest), constant(1));
  const itemOf = (value: Cel, at: Cel): Cel =>
    lists.includes(value) ? choose(isSpread(value), index(value, at), value) : value;
  return mapList(range(count), (at) => format(pattern, ...values.map((value) => itemOf(value, at))), 'i');
}

/** Where each field stands in a time such as 2024-12-31T23:59:59Z. */
const DATE_FIELDS = new Map(
  Object.entries({ YYYY: [0, 4], YY: [2, 4], MM: [5, 7], DD: [8, 10], hh: [11, 13], mm: [14, 16], ss: [17, 19] }),
);

function formatdate(pattern: Cel, when: Cel): Cel {
  const tokens =
    (fixedText(pattern) ?? refuse('the pattern of its formatdate() is computed')).match(
      /'[^']*'|([a-zA-Z])\1*|[^a-zA-Z']+/g,
    ) ?? [];
  const piece = (token: string, time: Cel): Cel => {
    if (!/^[a-zA-Z]/.test(token)) return constant(token === "''" ? "'" : token.replaceAll("'", ''));
    const bounds =
      DATE_FIELDS.get(token) ?? refuse(`its formatdate() uses ${token}, and only numbers of fixed width convert`);
    return method(time, 'substring', STRING, ...bounds.map(constant));
  };
  return withName(when, 'time', (time) => concatenate(tokens.map((token) => piece(token, time))));
}

function uuid({ onUuid }: TerraformScope): Cel {
  if (!onUuid)
    refuse('uuid() converts only in a trigger', undefined, 'Make the value in a script, for example with uuidgen.');
  onUuid();
  return RUN_ID;
}

export const TEXT_FUNCTIONS: Record<string, TerraformFunction> = {
  lower: asMethod('lowerAscii', STRING),
  upper: asMethod('upperAscii', STRING),
  trimspace: asMethod('trim', STRING),
  startswith: asMethod('startsWith', BOOL, 2),
  endswith: asMethod('endsWith', BOOL, 2),
  strcontains: asMethod('contains', BOOL, 2),
  trimprefix: define([STRING, STRING], (text, prefix) =>
    choose(method(text, 'startsWith', BOOL, prefix), method(text, 'substring', STRING, size(prefix)), text),
  ),
  trimsuffix: define([STRING, STRING], (text, suffix) => {
    const rest = method(text, 'substring', STRING, constant(0), binary(size(text), '-', size(suffix)));
    return choose(method(text, 'endsWith', BOOL, suffix), rest, text);
  }),
  indent: define([NUMBER, STRING], ({ constant: width }, text) => {
    if (typeof width !== 'number' || width < 0 || width > 1000)
      refuse('the width of its indent() is not a small, fixed number');
    return method(text, 'replace', STRING, constant('\n'), constant(`\n${' '.repeat(width)}`));
  }),
  substr: define([STRING, NUMBER, NUMBER], substr),
  split: define([STRING, STRING], (separator, text) => method(text, 'split', listType(STRING), separator)),
  join: { ...define([STRING, ANY], join), rest: ANY },
  format: { ...define([STRING], format), rest: ANY },
  formatlist: { ...define([STRING], formatlist), rest: ANY },
  formatdate: define([STRING, STRING], formatdate),
  timestamp: define([], () => RUN_TIME),
  plantimestamp: define([], () => RUN_TIME),
  uuid: scoped([], uuid),
  strrev: asCall('reverse', STRING),
  yamlencode: scoped([ANY], ({ remark }, value) => {
    remark('yamlencode() became toYaml(), which writes the same data with other quotes.');
    return call('toYaml', STRING, asData(value));
  }),
  // A spec cannot take the mark off, so the value stays hidden.
  nonsensitive: define([ANY], (value) => value),
  jsonencode: define([ANY], (value) => call('toJson', STRING, asData(value))),
  jsondecode: asCall('fromJson', ANY),
  yamldecode: asCall('fromYaml', ANY),
  base64encode: asCall('base64', STRING),
  base64decode: asCall('fromBase64', STRING),
  tostring: define([ANY], (value) =>
    value.type === ANY ? choose(isNull(value), constant(null), asText(value)) : asText(value),
  ),
  tonumber: define([ANY], (value) => coerce(value.type === ANY ? asText(value) : value, NUMBER)),
  tobool: define([ANY], (value) => coerce(value.type === ANY ? asText(value) : value, BOOL)),
  sensitive: define([ANY], (value) => asSensitive(asData(value))),
};
