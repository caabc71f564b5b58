import { refuse } from '../../diagnostics/refusal.ts';
import { binary, call, choose, constant, fixedText, isNull, list, method, size, unary } from '../build.ts';
import { asData, asSensitive, asText, coerce, concatenate } from '../coerce.ts';
import type { Cel } from '../types.ts';
import { ANY, BOOL, listType, NUMBER, STRING, type Type } from '../types.ts';
import { define, type TerraformFunction } from './signature.ts';

function asMethod(name: string, result: Type, count = 1): TerraformFunction {
  return define(Array(count).fill(STRING), (text, ...rest) => method(text, name, result, ...rest));
}

function asCall(name: string, result: Type): TerraformFunction {
  return define([STRING], (text) => call(name, result, text));
}

function replace(text: Cel, search: Cel, replacement: Cel): Cel {
  const pattern =
    fixedText(search) ?? refuse('the text that replace() looks for is computed, and may be a regular expression');
  if (/^\/.*\/$/s.test(pattern)) refuse('it calls replace() with a regular expression');
  return method(text, 'replace', STRING, search, replacement);
}

function substr(text: Cel, offset: Cel, length: Cel): Cel {
  const [start, count] = [offset.constant, length.constant];
  if (typeof start !== 'number' || typeof count !== 'number') refuse('the bounds of its substr() are computed');
  const cut = (value: Cel, needed: number, short: Cel, ...bounds: Cel[]): Cel =>
    choose(binary(size(value), '>', constant(needed)), method(value, 'substring', STRING, ...bounds), short);
  let rest = text;
  if (start > 0) rest = cut(text, start, constant(''), offset);
  if (start < 0) rest = cut(text, -start, text, binary(size(text), '-', constant(-start)));
  if (count < 0) return rest;
  const isHash = start === 0 && count <= 32 && /^(md5|sha\d+)\(/.test(text.code) && text.precedence === undefined;
  return isHash ? method(text, 'substring', STRING, offset, length) : cut(rest, count, rest, constant(0), length);
}

const CLAUSE = /(%[^a-zA-Z%]*[a-zA-Z%])/;

/** Plain clauses become a template, which reads better and lets a script take the values apart. */
function format(pattern: Cel, ...values: Cel[]): Cel {
  const pieces = (fixedText(pattern) ?? refuse('the pattern of its format() is computed')).split(CLAUSE);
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
  replace: define([STRING, STRING, STRING], replace),
  substr: define([STRING, NUMBER, NUMBER], substr),
  split: define([STRING, STRING], (separator, text) => method(text, 'split', listType(STRING), separator)),
  join: {
    parameters: [STRING, ANY],
    optional: 0,
    rest: ANY,
    build: ([separator, ...lists]) =>
      method(
        lists.map(asData).reduce((all, next) => binary(all, '+', next)),
        'join',
        STRING,
        separator as Cel,
      ),
  },
  format: { ...define([STRING], format), rest: ANY },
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
  abs: define([NUMBER], (value) => choose(binary(value, '<', constant(0)), unary('-', value), value)),
  sensitive: define([ANY], (value) => asSensitive(asData(value))),
};
