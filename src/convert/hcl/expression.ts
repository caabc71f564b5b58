import { getExpressionAst } from '@cdktn/hcl2json';
import type { Location, SourceFile } from '../../model/diagnostic.ts';
import { literalTexts, type ScannedTemplate, scanTemplate, skipBlank, type TemplateToken } from './scan.ts';
import { type Expr, SPLAT_ITEM } from './syntax.ts';

/** The library's tree. Its own types leave out the nodes that have no `type`. */
interface Node {
  readonly type: string;
  readonly children?: readonly Node[] | null;
  readonly range: { readonly start: { readonly byte: number }; readonly end: { readonly byte: number } };
  readonly meta?: {
    readonly value?: string;
    readonly name?: string;
    readonly operator?: string;
    readonly expandedFinalArgument?: boolean;
    readonly traversal?: readonly { readonly type: string; readonly segment?: string }[];
    readonly keyVar?: string;
    readonly valVar?: string;
    readonly keyExpression?: string;
    readonly groupedValue?: boolean;
  };
}

export async function parseExpression(span: Location): Promise<Expr> {
  const { file, end } = span;
  const start = skipBlank(file.text, span.start);
  const template = scanTemplate(file.text, start);
  if (template && skipBlank(file.text, template.end) >= end) return buildTemplate({ file, start, end }, template);
  const source = file.text.slice(start, end);
  const tree = (await getExpressionAst(file.name, `${source}\n`)) as unknown as Node;
  return readNode({ file, offset: start, bytes: Buffer.from(source) }, tree);
}

/** The part of a file that the library parsed. */
interface Snippet {
  readonly file: SourceFile;
  readonly offset: number;
  readonly bytes: Buffer;
}

/** A node's range is that of one of its tokens, in bytes. Its text, where it has one, gives the rest. */
function locate({ file, offset, bytes }: Snippet, { range, meta }: Node): Location {
  const position = (byte: number): number => offset + bytes.toString('utf8', 0, byte).length;
  const token = { file, start: position(range.start.byte), end: position(range.end.byte) };
  const start = meta?.value ? file.text.lastIndexOf(meta.value, token.start) : -1;
  return start < offset ? token : { file, start, end: start + (meta?.value?.length ?? 0) };
}

async function readNode(snippet: Snippet, node: Node): Promise<Expr> {
  const location = locate(snippet, node);
  const { meta = {} } = node;
  if (node.type === 'template' || node.type === 'templateWrap') return parseExpression(location);
  if (node.type === 'object') return readObject(snippet, node, location);
  const children: Expr[] = [];
  for (const child of node.children ?? []) children.push(await readNode(snippet, child));
  const [first, second, third] = children as [Expr, Expr, Expr];
  switch (node.type) {
    case 'literalValue':
      return { kind: 'literal', value: literalValue(meta.value ?? ''), location };
    case 'scopeTraversal': {
      const [root, ...steps] = meta.traversal ?? [];
      return traverse({ kind: 'name', name: root?.segment ?? '', location }, steps, location);
    }
    case 'relativeTraversal':
      return traverse(first, meta.traversal ?? [], location);
    case 'index':
      return { kind: 'index', target: first, key: second, location };
    case 'function':
      return { kind: 'call', name: meta.name ?? '', args: children, expands: !!meta.expandedFinalArgument, location };
    case 'tuple':
      return { kind: 'list', items: children, location };
    case 'conditional':
      return { kind: 'conditional', test: first, whenTrue: second, whenFalse: third, location };
    case 'unaryOp':
    case 'binaryOp':
      return { kind: 'operation', operator: meta.operator ?? '', operands: children, location };
    case 'splat':
      return { kind: 'splat', source: first, each: second, location };
    case 'for': {
      const key = meta.keyExpression ? second : undefined;
      const [value, filter] = children.slice(key ? 2 : 1) as [Expr, Expr?];
      const names = { keyName: meta.keyVar || undefined, valueName: meta.valVar ?? '' };
      return { kind: 'for', ...names, collection: first, key, value, filter, groups: meta.groupedValue, location };
    }
    default:
      // Parentheses have one child, and the item of a splat has none.
      return first ?? { kind: 'name', name: SPLAT_ITEM, location };
  }
}

async function readObject(snippet: Snippet, { children }: Node, location: Location): Promise<Expr> {
  const entries: [Expr, Expr][] = [];
  for (let at = 0; children && at < children.length; at += 2) {
    const [key, value] = children.slice(at, at + 2) as [Node, Node];
    const word = locate(snippet, key);
    const bare = textExpr(snippet.file.text.slice(word.start, word.end), word);
    entries.push([key.children?.length ? await readNode(snippet, key) : bare, await readNode(snippet, value)]);
  }
  return { kind: 'object', entries, location };
}

function literalValue(source: string): null | boolean | number | bigint {
  if (/^\d+$/.test(source) && !Number.isSafeInteger(Number(source))) return BigInt(source);
  return /^\d/.test(source) ? Number(source) : JSON.parse(source);
}

function traverse(start: Expr, steps: NonNullable<NonNullable<Node['meta']>['traversal']>, location: Location): Expr {
  return steps.reduce<Expr>((target, { type, segment }) => {
    // The library drops a literal `true` or `false` here; a null key is refused later.
    let value: string | number | null = segment ?? null;
    if (type === 'indexTraversal' && segment) value = segment.startsWith('"') ? segment.slice(1, -1) : Number(segment);
    return { kind: 'index', target, key: { kind: 'literal', value, location }, location };
  }, start);
}

const DIRECTIVE = /^\s*(?:for\s+(?:([^\s,]+)\s*,\s*)?(\S+)\s+in\b|(if|else|endif|endfor)\b)/;

/** Directives become the conditionals and loops that they stand for. */
export async function buildTemplate(location: Location, template: ScannedTemplate): Promise<Expr> {
  const { file } = location;
  const texts = literalTexts(file.text, template);
  let next = 0;

  /** Reads up to the end of the template or of the enclosing directive, and says which word closed it. */
  async function readParts(): Promise<[Expr, string?]> {
    const parts: Expr[] = [];
    while (next < template.tokens.length) {
      const { kind, start, end } = template.tokens[next++] as TemplateToken;
      const span = { file, start, end };
      if (kind !== '%') {
        parts.push(kind === '$' ? await parseExpression(span) : textExpr(texts[next - 1] ?? '', span));
        continue;
      }
      const [head = '', keyName, valueName, word] = DIRECTIVE.exec(file.text.slice(start, end)) ?? [];
      if (word !== undefined && word !== 'if') return [{ kind: 'template', parts, location }, word];
      const subject = await parseExpression({ file, start: start + head.length, end });
      const [body, closer] = await readParts();
      if (valueName === undefined) {
        const [whenFalse] = closer === 'else' ? await readParts() : [textExpr('', span)];
        parts.push({ kind: 'conditional', test: subject, whenTrue: body, whenFalse, location: span });
      } else {
        const loop: Expr = { kind: 'for', keyName, valueName, collection: subject, value: body, location: span };
        parts.push({ kind: 'call', name: 'join', args: [textExpr('', span), loop], expands: false, location: span });
      }
    }
    return [{ kind: 'template', parts, location }];
  }

  if (template.tokens.every(({ kind }) => kind === 'text')) return textExpr(texts.join(''), location);
  const [whole] = await readParts();
  // A string that is one interpolation keeps the type of its value.
  const isLone = template.tokens.length === 1 && whole.kind === 'template';
  return (isLone ? whole.parts[0] : undefined) ?? whole;
}

export function textExpr(value: string, location: Location): Expr {
  return { kind: 'literal', value, location };
}
