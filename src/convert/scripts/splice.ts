/** Where a value stands in a script. `argument` is unquoted; `word` is unquoted and must stay one word. */
export type Quoting = 'argument' | 'word' | 'command' | 'double' | 'single' | 'document' | 'verbatim' | 'comment';

/** Marks the place of each value in the text given to `splice`. No script can hold it. */
export const HOLE = '\0';

const UNQUOTED = /[\n;&|<>()$`\\"']|(^|[\s=:])[~#]|\{.*(,|\.\.).*\}/;
const SYNTAX: Record<Quoting, readonly RegExp[]> = {
  argument: [UNQUOTED],
  word: [UNQUOTED, /\s/],
  command: [UNQUOTED, /^\S*=/],
  double: [/["$`]|\\([\\\n]|$)/],
  single: [/'/],
  document: [/[$`]|\\([\\\n]|$)/],
  verbatim: [],
  comment: [/\n/],
};

/** Whether the shell, given this text pasted into the script, would read some of it as code. */
export function isShellSyntax(text: string, context: Quoting): boolean {
  return SYNTAX[context].some((pattern) => pattern.test(text));
}

export interface Spliced {
  readonly script: string;
  readonly contexts: readonly Quoting[];
}

/**
 * Puts an environment variable in each hole, quoted so that the shell sees what it would have seen with
 * the value pasted there. Undefined if some value stands where only code can.
 */
export function splice(text: string, names: readonly string[]): Spliced | undefined {
  const splicer = new Splicer(text, names, []);
  const script = splicer.commands();
  return splicer.failed ? undefined : { script, contexts: splicer.contexts };
}

interface HereDocument {
  readonly marker: string;
  readonly quoted: boolean;
  readonly stripsTabs: boolean;
}

const HERE_DOCUMENT = /^<<(-?)([ \t]*)((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()])+)/;
const COMMAND_START = /(^|[\n;&|(`{]|(^|\s)(then|do|else|elif|if|while|until|!))\s*(\w+=\S*\s+)*$/;

class Splicer {
  failed = false;
  readonly contexts: Quoting[];
  private rest: string;
  private readonly names: readonly string[];
  private readonly pending: HereDocument[] = [];

  constructor(text: string, names: readonly string[], contexts: Quoting[]) {
    this.rest = text;
    this.names = names;
    this.contexts = contexts;
  }

  /** Reads unquoted text up to and including `closer`. */
  commands(closer?: string): string {
    let out = '';
    let openCases = 0;
    while (this.rest !== '') {
      const char = this.rest.charAt(0);
      const startsWord = /^$|[\s;&|()]/.test(out.slice(-1));
      if (startsWord) openCases += Number(/^case\s/.test(this.rest)) - Number(/^esac\b/.test(this.rest));
      if (char === closer && (char !== ')' || openCases <= 0)) return out + this.take();
      if (char === HOLE) out += this.unquotedValue(out);
      else if (char === '#' && startsWord) out += this.fill(this.take(/^.*/), 'comment');
      else if (char === '\n') out += this.take() + this.documents();
      else if (this.rest.startsWith('((')) out += this.arithmetic();
      else if (char === '(') out += this.take() + this.commands(')');
      else if (this.rest.startsWith('<<')) out += this.take(/^<<</) || this.openDocument();
      else out += this.quotation() ?? this.expansion() ?? this.take();
    }
    if (closer) this.failed = true;
    return out;
  }

  private take(pattern = /^./s): string {
    const [taken = ''] = pattern.exec(this.rest) ?? [];
    this.rest = this.rest.slice(taken.length);
    return taken;
  }

  private value(context: Quoting): string {
    return `\${${this.names[this.contexts.push(context) - 1]}}`;
  }

  private fill(text: string, context: Quoting): string {
    return text.replaceAll(HOLE, () => this.value(context));
  }

  /** Text in which a value would change what the shell reads, and not just what it expands to. */
  private code(text: string): string {
    if (text.includes(HOLE)) this.failed = true;
    return text;
  }

  private unquotedValue(before: string): string {
    this.take();
    const word = /[^\s;&|<>()]*$/.exec(before)?.[0] ?? '';
    const earlier = before.slice(0, before.length - word.length);
    const isAssigned = /^\w+=/.test(word);
    const isCommand = COMMAND_START.test(earlier) && !isAssigned;
    const isWholeCommand = isCommand && word === '' && /^[ \t]*($|[\n;])/.test(this.rest);
    const isName = (isCommand && /^\w*[=(]/.test(this.rest)) || /(^|\s)for\s+$/.test(earlier);
    // Braces and a tilde are expanded before variables are.
    if (isWholeCommand || isName || /(?<!\$)\{[^}]*$|^~\w*$/.test(word)) this.failed = true;
    if (isCommand) return this.value('command');
    return this.value(isAssigned || /[<>]\s*$/.test(earlier) ? 'word' : 'argument');
  }

  private quotation(): string | undefined {
    if (this.rest.startsWith('"')) return this.take() + this.expanded('double', '"');
    if (this.rest.startsWith("$'")) return this.code(this.take(/^\$'(\\.|[^'\\])*'?/s));
    if (!this.rest.startsWith("'")) return undefined;
    const pieces = this.take(/^'[^']*'?/)
      .slice(1, -1)
      .split(HOLE);
    if (pieces.length === 1) return `'${pieces[0]}'`;
    return pieces.map((piece, at) => (at > 0 ? `"${this.value('single')}"` : '') + (piece && `'${piece}'`)).join('');
  }

  /** Reads text in which only `$`, backquotes and backslashes are special, up to and including `closer`. */
  private expanded(context: Quoting, closer?: string): string {
    let out = '';
    while (this.rest !== '') {
      if (this.rest.charAt(0) === closer) return out + this.take();
      const quoted = context === 'word' ? this.quotation() : undefined;
      out += quoted ?? this.expansion(context) ?? this.fill(this.take(), context);
    }
    if (closer) this.failed = true;
    return out;
  }

  private expansion(context: Quoting = 'word'): string | undefined {
    const { rest } = this;
    if (rest.startsWith('\\')) return this.code(this.take(/^\\.?/s));
    if (rest.startsWith('`')) return this.take() + this.commands('`');
    if (!rest.startsWith('$')) return undefined;
    if (rest.startsWith('$((')) return this.take() + this.arithmetic();
    if (rest.startsWith('$(')) return this.take(/^../) + this.commands(')');
    if (rest.startsWith('${')) return this.code(this.take(/^\$\{[#!]?[\w\0]*/)) + this.expanded(context, '}');
    return this.code(this.take(/^\$([$#?!@*\d-]|[\w\0]*)/));
  }

  private arithmetic(): string {
    let out = '';
    let depth = 0;
    do {
      const char = this.take();
      depth += Number(char === '(') - Number(char === ')');
      out += char;
    } while (depth > 0 && this.rest !== '');
    return this.fill(out, 'argument');
  }

  private openDocument(): string {
    const [whole = '<<', dash, space, word = ''] = HERE_DOCUMENT.exec(this.rest) ?? [];
    this.rest = this.rest.slice(whole.length);
    const marker = this.code(word).replace(/['"\\]/g, '');
    const document = { marker, quoted: marker !== word, stripsTabs: dash === '-' };
    // A quoted document expands nothing, so one that holds a value must lose its quotes.
    const bodies = splitDocuments(this.rest.slice(this.rest.indexOf('\n') + 1), [...this.pending, document]).bodies;
    this.pending.push(document);
    if (!document.quoted || !bodies.at(-1)?.includes(HOLE)) return whole;
    if (!/^[\w.-]+$/.test(marker)) this.failed = true;
    return `<<${dash}${space}${marker}`;
  }

  private documents(): string {
    const documents = this.pending.splice(0);
    const { bodies, closers, rest } = splitDocuments(this.rest, documents);
    this.rest = rest;
    return documents.map(({ quoted }, at) => this.documentBody(bodies[at] ?? '', quoted) + closers[at]).join('');
  }

  private documentBody(body: string, quoted: boolean): string {
    if (!body.includes(HOLE)) return body;
    if (quoted) return this.fill(body.replace(/[\\$`]/g, '\\$&'), 'verbatim');
    const inner = new Splicer(body, this.names, this.contexts);
    const out = inner.expanded('document');
    this.failed ||= inner.failed;
    return out;
  }
}

function splitDocuments(
  text: string,
  documents: readonly HereDocument[],
): { bodies: string[]; closers: string[]; rest: string } {
  const split = { bodies: [] as string[], closers: [] as string[], rest: text };
  for (const { marker, stripsTabs } of documents) {
    const lines = split.rest.split(/(?<=\n)/);
    const found = lines.findIndex((line) => line.replace(stripsTabs ? /^\t+|\n$/g : /\n$/, '') === marker);
    const end = found < 0 ? lines.length : found;
    split.bodies.push(lines.slice(0, end).join(''));
    split.closers.push(lines[end] ?? '');
    split.rest = lines.slice(end + 1).join('');
  }
  return split;
}
