import { CEL_STRING } from '../../yaml/braces.ts';
import { ROOTS } from '../expression.ts';

/** The names in reach of an expression: those under our roots, or the keys of a template's values. */
export type Names =
  | { readonly kind: 'spec'; declared(root: 'vars' | 'locals' | 'test'): ReadonlySet<string> }
  | { readonly kind: 'template'; readonly keys: { has(name: string): boolean } };

const WORD = new RegExp(String.raw`${CEL_STRING}|//.*|\d\w*|(\.\s*)?([A-Za-z_]\w*(?:-\w+)*)`, 'g');
const BINDING = /\.\s*(?:all|exists\w*|map|filter|transform\w+|bind)\s*\(\s*(\w+)\s*,(?:\s*(\w+)\s*,)?/g;
const KEYWORD = /^(?:in|true|false|null)$/;
/** Set aside by CEL but not used by it. `namespace` and `package` make natural names. */
const RESERVED =
  /\b(?:as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while|__proto__|prototype)\b/;
const NUMBER = /^(?:\d+(?:e\d*)?|0x[\da-f]+)$/i;

/**
 * CEL reads `a.b-c` as a subtraction and refuses `a.in` and `namespace`. This gives a text of the same length in
 * which such names are identifiers; the real names are then read from the original.
 */
export function rewriteNames(source: string, names: Names): string {
  if (!/\w-\w|\.\s*(?:in|true|false|null)\b/.test(source) && !RESERVED.test(source)) return source;
  const bound = new Set([...source.matchAll(BINDING)].flatMap((match) => match.slice(1)));
  let previous = '';
  return source.replace(WORD, (token: string, dot: string | undefined, word: string | undefined, at: number) => {
    const owner = dot && !bound.has(previous) && source.endsWith(previous, at) ? previous : '';
    previous = word === undefined || (dot && !word.includes('-')) ? '' : word.slice(word.lastIndexOf('-') + 1);
    if (word === undefined) return token;
    if (!dot && names.kind === 'spec') return word.split('-').map(unreserve).join('-');
    const parts = word.split('-');
    const next = source.slice(at + token.length).trimStart()[0];
    const isOperand = (part: string, index: number): boolean => {
      if (NUMBER.test(part) || bound.has(part)) return true;
      const last = index === parts.length - 1;
      if (last && next === '(') return true;
      if (names.kind === 'template') return names.keys.has(part);
      // A stage's name is no number, so `outputs.by-stage.x` is never a subtraction.
      return last && (next === '.' || next === '[') && part !== 'stage' && ROOTS.some((root) => root === part);
    };
    const least = leastParts(parts, dot ? owner : undefined, names, bound);
    // A subtraction needs something to subtract, so anything else can only be part of the name.
    const count = parts.every((part, index) => index < least || isOperand(part, index)) ? least : parts.length;
    if (count === parts.length && dot) previous = '';
    const name = parts.slice(0, count).join('_');
    const first = dot && KEYWORD.test(name) ? name.toUpperCase() : name;
    return (dot ?? '') + [first, ...parts.slice(count)].map(unreserve).join('-');
  });
}

function unreserve(name: string): string {
  return RESERVED.test(name) ? name.toUpperCase() : name;
}

/** How many of the parts surely belong to the name. `owner` is the word before its dot, if it has one. */
function leastParts(parts: readonly string[], owner: string | undefined, names: Names, bound: Set<string>): number {
  const longest = (known: { has(name: string): boolean }): number =>
    parts.findLastIndex((_, index) => known.has(parts.slice(0, index + 1).join('-'))) + 1;
  if (names.kind === 'template') {
    return owner !== undefined ? 1 : longest(names.keys) || longest(bound) || parts.length;
  }
  if (owner === 'vars' || owner === 'locals') return longest(names.declared(owner)) || parts.length;
  // Nothing under these is a number.
  return owner === 'resources' || owner === 'data' || owner === 'modules' || owner === 'env' ? parts.length : 1;
}
