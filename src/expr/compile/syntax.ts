import type { ASTNode, ParseError } from '@marcbachmann/cel-js';
// The package's entry point sets up an evaluator that we never use, which adds 11% to the instructions of a small plan.
// It does not export the parser alone, hence the path, and the exact version in package.json.
// The registry must load first, as the parser's own imports are circular.
import '../../../node_modules/@marcbachmann/cel-js/lib/registry.js';
import { Parser } from '../../../node_modules/@marcbachmann/cel-js/lib/parser.js';
import { LIMITS } from '../../model/limits.ts';
import { Failure, type Span } from '../failure.ts';

const MOST_ITEMS = 100_000;

const parser = new Parser(
  {
    maxDepth: LIMITS.nesting,
    maxAstNodes: MOST_ITEMS,
    maxListElements: MOST_ITEMS,
    maxMapEntries: MOST_ITEMS,
    maxCallArguments: 1000,
  },
  // Macros stay plain calls, which call.ts reads.
  { findMacro: () => undefined },
);

export function tooComplex(span?: Span): Failure {
  return new Failure('This expression is too long or too deeply nested.', 'Split it into locals.', span);
}

/** Parses `rewritten`, which hyphens.ts made. Errors quote `source`, which has the same offsets. */
export function parseCel(rewritten: string, source: string): ASTNode {
  if (source.trim() === '') throw new Failure('This expression is empty.', 'For a literal "${{", write "$${{".');
  try {
    return parser.parse(rewritten);
  } catch (error) {
    if (error instanceof RangeError) throw tooComplex();
    throw error instanceof Error && error.name === 'ParseError' ? explain(error as ParseError, source) : error;
  }
}

const SYMBOLS: Readonly<Record<string, string>> = {
  RPAREN: '")"',
  RBRACKET: '"]"',
  RBRACE: '"}"',
  COLON: '":"',
  IDENTIFIER: 'a name',
};

const HINTS: Readonly<Record<string, string>> = {
  '=': 'Compare with "==".',
  '|': 'There are no pipes: call a function, as in toJson(x). "Or" is "||".',
  '&': '"And" is "&&".',
  $: 'Inside an expression, write names bare and join texts with "+".',
  '?': 'For a value that may be missing, write try(a.b, default).',
  and: 'Write "&&".',
  if: 'Write condition ? a : b.',
  or: 'Write "||".',
};

function explain({ code, summary, range }: ParseError, source: string): Failure {
  if (code === 'limit_exceeded') return tooComplex();
  if (!range || !/^(?:un)?expected_/.test(code)) {
    return new Failure(`Invalid expression: ${summary}.`, undefined, range);
  }
  const found = source.slice(range.start, range.end);
  const expected = SYMBOLS[/^Expected (\w+)/.exec(summary)?.[1] ?? ''];
  const problem = found === '' ? 'it ends too soon' : `unexpected ${JSON.stringify(found)}`;
  const hint = Object.hasOwn(HINTS, found) ? HINTS[found] : expected && `Expected ${expected}.`;
  return new Failure(`Invalid expression: ${problem}.`, hint, range);
}
