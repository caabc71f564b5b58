import { LIMITS } from '../../model/limits.ts';
import { toText, type Value, type ValueList } from '../../model/value.ts';
import { checkLength, checkSize } from '../evaluate/budget.ts';
import { Failure } from '../failure.ts';
import { type CallContext, define, SHALLOW, wrongType } from './builtin.ts';
import { format } from './format.ts';
import { findMatches, matches, replaceMatches } from './regex.ts';
import { indexOf, lastIndexOf, splitAt } from './search.ts';

/** CEL counts code points, where JavaScript counts UTF-16 units. */
export function characters({ evaluator }: CallContext, text: string): string | string[] {
  const hasPairs = /[\uD800-\uDFFF]/.test(text);
  evaluator.budget.spendOnText(text, hasPairs ? 'loop' : 'search');
  return hasPairs ? [...text] : text;
}

function substring(call: CallContext, text: string, start: number, end?: number): string {
  const all = characters(call, text);
  const stop = end ?? all.length;
  if (start < 0 || start > stop || stop > all.length) throw new Failure('This position lies outside the text.');
  const part = all.slice(start, stop);
  return typeof part === 'string' ? part : part.join('');
}

function charAt(call: CallContext, text: string, index: number): string {
  const [first = ''] = substring(call, text, index);
  return first;
}

function searchWith(find: typeof indexOf) {
  return (call: CallContext, text: string, part: string, from?: number): Value => {
    call.evaluator.budget.spendOnText(text, find === indexOf ? 'search' : 'copy');
    const found = find(text, part, from === undefined ? undefined : substring(call, text, 0, from).length);
    return BigInt(found < 0 ? found : characters(call, text.slice(0, found)).length);
  };
}

function hasAffix(method: 'startsWith' | 'endsWith') {
  return ({ evaluator }: CallContext, text: string, part: string): Value => {
    evaluator.budget.spendOnText(part, 'search');
    return text[method](part);
  };
}

function cut({ evaluator }: CallContext, text: string, separator: string): string[] {
  const pieces = splitAt(text, separator, LIMITS.yamlNodes + 1);
  checkSize(pieces.length);
  evaluator.budget.spendOnComparing(pieces.length);
  return separator === '' ? [...text] : pieces;
}

/** At most `most` pieces, the last of which holds the rest. Negative means no limit. */
function split(call: CallContext, text: string, separator: string, most = -1): string[] {
  const pieces = cut(call, text, separator);
  if (most < 0 || pieces.length <= most) return pieces;
  return most === 0 ? [] : [...pieces.slice(0, most - 1), pieces.slice(most - 1).join(separator)];
}

function joinTexts(texts: readonly string[], separator: string): string {
  checkLength(texts.reduce((length, text) => length + text.length + separator.length, -separator.length));
  return texts.join(separator);
}

function join(_: CallContext, list: ValueList, separator = ''): Value {
  const other = list.find((item) => typeof item === 'object');
  if (other !== undefined) throw wrongType('join', 'items that are text, numbers or booleans', other);
  return joinTexts(list.map(toText), separator);
}

function replace(call: CallContext, text: string, old: string, replacement: string, most = -1): Value {
  const pieces = old === '' ? ['', ...cut(call, text, ''), ''] : cut(call, text, old);
  if (most < 0 || pieces.length <= most + 1) return joinTexts(pieces, replacement);
  return joinTexts([...pieces.slice(0, most), pieces.slice(most).join(old)], replacement);
}

/** Unicode's white space, as in CEL. JavaScript's own `trim` keeps U+0085 and takes U+FEFF. */
function trim({ evaluator }: CallContext, text: string): string {
  const isSpace = (index: number): boolean => /\p{White_Space}/u.test(text.charAt(index));
  let [start, end] = [0, text.length];
  while (start < end && isSpace(start)) start++;
  while (end > start && isSpace(end - 1)) end--;
  evaluator.budget.spendOnComparing(text.length - (end - start));
  return text.slice(start, end);
}

function changeCase(letters: RegExp, method: 'toLowerCase' | 'toUpperCase') {
  return ({ evaluator }: CallContext, text: string): Value => {
    evaluator.budget.spendOnText(text, 'loop');
    return text.replace(letters, (found) => found[method]());
  };
}

export const TEXT_FUNCTIONS = {
  startsWith: define(['text', 'text'], hasAffix('startsWith'), SHALLOW),
  endsWith: define(['text', 'text'], hasAffix('endsWith'), SHALLOW),
  matches: define(['text', 'text'], matches, SHALLOW),
  findMatches: define(['text', 'text'], findMatches),
  replaceMatches: define(['text', 'text', 'text'], replaceMatches),
  indexOf: define(['text', 'text', 'int?'], searchWith(indexOf), SHALLOW),
  lastIndexOf: define(['text', 'text', 'int?'], searchWith(lastIndexOf), SHALLOW),
  substring: define(['text', 'int', 'int?'], substring, SHALLOW),
  charAt: define(['text', 'int'], charAt, SHALLOW),
  split: define(['text', 'text', 'int?'], split),
  join: define(['list', 'text?'], join),
  replace: define(['text', 'text', 'text', 'int?'], replace),
  trim: define(['text'], trim),
  lowerAscii: define(['text'], changeCase(/[A-Z]+/g, 'toLowerCase')),
  upperAscii: define(['text'], changeCase(/[a-z]+/g, 'toUpperCase')),
  format: define(['text', 'list'], format),
};
