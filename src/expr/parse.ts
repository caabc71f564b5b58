import type { Value } from '../model/value.ts';
import { compile } from './compile/compile.ts';
import { findUses } from './compile/references.ts';
import { concatenate, refuseNull } from './evaluate/sensitivity.ts';
import { Evaluation } from './evaluation.ts';
import type { Expression, ParseContext, Reference, Scope } from './expression.ts';
import { type Locate, located, locateWithin, type Span } from './failure.ts';
import { type Slot, splitText } from './split.ts';
import type { Node } from './tree.ts';

type Part = string | (Span & { readonly node: Node });

/** A string if the text holds no expression, with `$${{` unescaped. Throws a UserError with a location. */
export function parseText(text: string, context: ParseContext): Expression | string {
  if (!text.includes('${{')) return text;
  const parts = located({ start: 0, end: text.length }, context.locate, () => splitText(text));
  if (parts.every((part) => typeof part === 'string')) return parts.join('');
  return compileParts(parts, text.length, context);
}

/** CEL without the `${{ }}`. */
export function parseBare(text: string, context: ParseContext): Expression {
  return compileParts([{ start: 0, end: text.length, source: text }], text.length, context);
}

function compileParts(written: readonly (string | Slot)[], length: number, context: ParseContext): Expression {
  const { locate } = context;
  const references: Reference[] = [];
  const literalPaths: string[] = [];
  const parts = written.map((slot): Part => {
    if (typeof slot === 'string') return slot;
    const node = located(slot, locate, () => compile(slot.source, { kind: 'spec', declared: context.declared }));
    const uses = findUses(node, { references: [], literalPaths });
    for (const { root, name, path, span } of uses.references) {
      references.push({ root, name, path, location: locateWithin(slot, span, locate) });
    }
    return { start: slot.start, end: slot.end, node };
  });
  return { references, literalPaths, evaluate: (scope) => evaluateParts(parts, length, locate, scope) };
}

function evaluateParts(parts: readonly Part[], length: number, locate: Locate, scope: Scope): Value {
  const evaluation = new Evaluation(scope);
  const isMixed = parts.length > 1;
  const values = parts.map((part) => {
    if (typeof part === 'string') return part;
    return located(part, locate, () => {
      const value = evaluation.evaluate(part.node, undefined);
      return isMixed ? refuseNull(value) : value;
    });
  });
  return isMixed ? located({ start: 0, end: length }, locate, () => concatenate(values)) : (values[0] ?? null);
}
