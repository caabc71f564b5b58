import { CEL_STRING, findClose } from '../yaml/braces.ts';
import { ROOTS } from './expression.ts';
import { Failure, type Span } from './failure.ts';

/** The CEL between `${{` and `}}`. */
export interface Slot extends Span {
  readonly source: string;
}

export function unclosed(span?: Span): Failure {
  return new Failure('This "${{" has no closing "}}".', 'For a literal "${{", write "$${{".', span);
}

/** Literal texts, none of them empty, and the expressions between them. */
export function splitText(text: string): (string | Slot)[] {
  const parts: (string | Slot)[] = [];
  let literal = '';
  let at = 0;
  for (let open = text.indexOf('${{'); open >= 0; open = text.indexOf('${{', at)) {
    const start = open + 3;
    if (text[open - 1] === '$') {
      literal += `${text.slice(at, open)}{{`;
      at = start;
      continue;
    }
    const end = findClose(text, start);
    if (end < 0) throw unclosed({ start: open, end: start });
    parts.push(literal + text.slice(at, open), { start, end, source: text.slice(start, end) });
    literal = '';
    at = end + 2;
  }
  parts.push(literal + text.slice(at));
  return parts.filter((part) => part !== '');
}

const STRINGS = new RegExp(CEL_STRING, 'g');
const USES_ROOT = usesOneOf(ROOTS);
/** Other template languages have a `stage` too, and a script may write their files. */
const USES_ROOT_BUT_STAGE = usesOneOf(ROOTS.filter((root) => root !== 'stage'));

function usesOneOf(roots: readonly string[]): RegExp {
  return new RegExp(String.raw`(?<![\w.-])(?:${roots.join('|')})\s*[.[]`);
}

/** The first `${{ … }}` that uses one of our roots. The span covers the braces; `source` is the CEL, trimmed. */
export function findExpressionInScript(script: string, hasStages = false): Slot | undefined {
  const usesRoot = hasStages ? USES_ROOT : USES_ROOT_BUT_STAGE;
  for (let open = script.indexOf('${{'); open >= 0; open = script.indexOf('${{', open + 3)) {
    if (script[open - 1] === '$') continue;
    const close = findClose(script, open + 3);
    if (close < 0) return undefined;
    const source = script.slice(open + 3, close).trim();
    if (usesRoot.test(source.replace(STRINGS, '""'))) return { start: open, end: close + 2, source };
  }
  return undefined;
}
