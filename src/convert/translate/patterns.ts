import { RE2JS } from 're2js';
import { binary, choose, constant, fixedText, itemAt, method, object, size } from '../cel/build.ts';
import { concatenate } from '../cel/coerce.ts';
import { mapList, withName } from '../cel/loops.ts';
import { BOOL, type Cel, listType, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { define, type TerraformFunction } from './signature.ts';

function replaceMatches(text: Cel, pattern: Cel, replacement: Cel): Cel {
  return method(text, 'replaceMatches', STRING, pattern, replacement);
}

/** Terraform takes the text that it looks for as a pattern if it stands between slashes. */
function replace(text: Cel, search: Cel, replacement: Cel): Cel {
  const plain = method(text, 'replace', STRING, search, replacement);
  const fixed = fixedText(search);
  if (fixed !== undefined)
    return /^\/.*\/$/s.test(fixed) ? replaceMatches(text, constant(fixed.slice(1, -1)), replacement) : plain;
  const inner = method(search, 'substring', STRING, constant(1), binary(size(search), '-', constant(1)));
  const isPattern = method(search, 'matches', BOOL, constant('(?s)^/.*/$'));
  return choose(isPattern, replaceMatches(text, inner, replacement), plain);
}

/** Terraform gives a match as its text if the pattern has no group, else as a list or a map of its groups. */
function shapeOf(pattern: Cel): (match: Cel) => Cel {
  const groups = (match: Cel): Cel => method(match, 'slice', listType(STRING), constant(1), size(match));
  const source = fixedText(pattern);
  if (source === undefined)
    return (match) => choose(binary(size(match), '==', constant(1)), itemAt(match, 0), groups(match));
  const compiled = compile(source);
  const names = Object.entries(compiled.namedGroups());
  if (names.length > 0) return (match) => object(new Map(names.map(([name, at]) => [name, itemAt(match, at)])));
  return compiled.groupCount() === 0 ? (match) => itemAt(match, 0) : groups;
}

function compile(source: string): RE2JS {
  try {
    return RE2JS.compile(source);
  } catch {
    return refuse('its regular expression is not valid');
  }
}

function findMatches(text: Cel, pattern: Cel): Cel {
  return method(text, 'findMatches', listType(listType(STRING)), pattern);
}

function regex(pattern: Cel, text: Cel): Cel {
  const first = itemAt(findMatches(text, pattern), 0);
  return withName(first, 'match', shapeOf(pattern));
}

function trim(text: Cel, characters: Cel): Cel {
  const cutset = fixedText(characters) ?? refuse('the characters that its trim() removes are computed');
  const anyOf = `[${cutset.replace(/[\\\][^-]/g, '\\$&')}]+`;
  return cutset === '' ? text : replaceMatches(text, constant(`^${anyOf}|${anyOf}$`), constant(''));
}

/** A word starts after anything but a letter, a digit or an underscore. */
function title(text: Cel): Cel {
  const capitalized = (word: Cel): Cel => concatenate([method(itemAt(word, 1), 'upperAscii', STRING), itemAt(word, 2)]);
  const words = findMatches(text, constant('(?s)([a-z]?)([\\w\\x{80}-\\x{10ffff}]*.?)'));
  return method(mapList(words, capitalized, 'word'), 'join', STRING);
}

export const PATTERN_FUNCTIONS: Record<string, TerraformFunction> = {
  replace: define([STRING, STRING, STRING], replace),
  regex: define([STRING, STRING], regex),
  regexall: define([STRING, STRING], (pattern, text) => mapList(findMatches(text, pattern), shapeOf(pattern), 'match')),
  chomp: define([STRING], (text) => replaceMatches(text, constant('[\\r\\n]+$'), constant(''))),
  trim: define([STRING, STRING], trim),
  title: define([STRING], title),
};
