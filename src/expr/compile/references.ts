import type { Reference, Root } from '../expression.ts';
import type { Span } from '../failure.ts';
import type { Node } from '../tree.ts';
import { BUILTINS } from './functions.ts';

/** What an expression refers to, known without evaluating it. */
export interface Uses {
  readonly references: (Omit<Reference, 'location'> & { readonly span: Span })[];
  readonly literalPaths: string[];
}

export function findUses(node: Node, uses: Uses): Uses {
  if (node.kind === 'root') addReference(uses, node.root, [], node);
  if ((node.kind === 'access' || node.kind === 'has') && node.target.kind === 'root') {
    addReference(uses, node.target.root, node.keys, node.kind === 'has' ? (node.keys[0] ?? node) : node);
    for (const key of node.keys) findUses(key, uses);
    return uses;
  }
  if (node.kind === 'call') {
    const paths = BUILTINS.get(node.name)?.paths?.(node.args.map(literalTexts)) ?? [];
    for (const path of paths) if (!path.startsWith('!')) uses.literalPaths.push(path);
  }
  for (const child of children(node)) findUses(child, uses);
  return uses;
}

function addReference(uses: Uses, root: Root, keys: readonly Node[], span: Span): void {
  const [name, ...path] = keys.map((key) => (key.kind === 'literal' ? String(key.value) : undefined));
  uses.references.push({ root, name, path, span });
}

function literalTexts(node: Node): string[] {
  if (node.kind === 'list') return node.items.flatMap(literalTexts);
  if (node.kind === 'conditional') return [node.yes, node.no].flatMap(literalTexts);
  return node.kind === 'literal' && typeof node.value === 'string' ? [node.value] : [];
}

function children(node: Node): readonly Node[] {
  switch (node.kind) {
    case 'literal':
    case 'variable':
    case 'given':
    case 'root':
      return [];
    case 'access':
    case 'has':
      return [node.target, ...node.keys];
    case 'list':
      return node.items;
    case 'map':
      return node.entries.flat();
    case 'not':
    case 'negate':
      return [node.operand];
    case 'binary':
      return [node.left, node.right];
    case 'conditional':
      return [node.condition, node.yes, node.no];
    case 'call':
      return node.args;
    case 'bind':
      return [node.value, node.body];
    case 'comprehension':
      return node.filter ? [node.range, node.filter, node.body] : [node.range, node.body];
    default:
      return node.operands;
  }
}
