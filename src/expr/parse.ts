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
  return new ParsedText(parts, text.length, context);
}

/** CEL without the `${{ }}`. */
export function parseBare(text: string, context: ParseContext): Expression {
  return new ParsedText([{ start: 0, end: text.length, source: text }], text.length, context);
}

class ParsedText implements Expression {
  readonly references: Reference[] = [];
  readonly literalPaths: string[] = [];
  readonly #parts: readonly Part[];
  readonly #length: number;
  readonly #locate: Locate;

  constructor(parts: readonly (string | Slot)[], length: number, context: ParseContext) {
    this.#length = length;
    this.#locate = context.locate;
    this.#parts = parts.map((part) => (typeof part === 'string' ? part : this.#compile(part, context)));
  }

  #compile(slot: Slot, context: ParseContext): Part {
    const node = located(slot, this.#locate, () =>
      compile(slot.source, { kind: 'spec', declared: (root) => context.declared(root) }),
    );
    const { references, literalPaths } = findUses(node);
    for (const { root, name, path, span } of references) {
      this.references.push({ root, name, path, location: locateWithin(slot, span, this.#locate) });
    }
    for (const path of literalPaths) this.literalPaths.push(path);
    return { start: slot.start, end: slot.end, node };
  }

  evaluate(scope: Scope): Value {
    const evaluation = new Evaluation(scope);
    const isMixed = this.#parts.length > 1;
    const values = this.#parts.map((part) => {
      if (typeof part === 'string') return part;
      return located(part, this.#locate, () => {
        const value = evaluation.evaluate(part.node, undefined);
        return isMixed ? refuseNull(value) : value;
      });
    });
    if (!isMixed) return values[0] ?? null;
    return located({ start: 0, end: this.#length }, this.#locate, () => concatenate(values));
  }
}
