// Finds the end of a `${{ … }}`. The YAML parser needs it to notice an expression that YAML has cut short.

/** A CEL string, as its parser reads one: a backslash guards the next character in raw strings too. */
export const CEL_STRING = String.raw`"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;

// A comment ends at `}}` as well as at the end of its line.
const BRACE_OR_STRING = new RegExp(String.raw`${CEL_STRING}|//(?:(?!\}\}).)*|[{}"'\\]`, 'g');

/**
 * The offset of the `}}` that ends the expression starting at `from`, or -1. For broken CEL it is
 * the first `}}`, so that CEL's parser gets to say what is wrong.
 */
export function findClose(text: string, from: number): number {
  let depth = 0;
  BRACE_OR_STRING.lastIndex = from;
  for (let match = BRACE_OR_STRING.exec(text); match; match = BRACE_OR_STRING.exec(text)) {
    const token = match[0];
    if (token === '{') depth++;
    else if (token === '}' && depth > 0) depth--;
    else if (token === '}' && text[match.index + 1] === '}') return match.index;
    else if (token.length === 1) break;
  }
  return text.indexOf('}}', from);
}
