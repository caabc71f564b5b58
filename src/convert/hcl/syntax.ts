import type { Location } from '../../model/diagnostic.ts';
import type { Json } from '../../model/util/json.ts';

/** In the `each` of a splat, the name that stands for one item. No HCL name can equal it. */
export const SPLAT_ITEM = '*';

export type Expr = { readonly location: Location } & (
  | { readonly kind: 'literal'; readonly value: null | boolean | number | bigint | string }
  | { readonly kind: 'name'; readonly name: string }
  /** Both `a.b` and `a[b]`. */
  | { readonly kind: 'index'; readonly target: Expr; readonly key: Expr }
  | { readonly kind: 'call'; readonly name: string; readonly args: readonly Expr[]; readonly expands: boolean }
  | { readonly kind: 'operation'; readonly operator: string; readonly operands: readonly Expr[] }
  | { readonly kind: 'list'; readonly items: readonly Expr[] }
  | { readonly kind: 'object'; readonly entries: readonly (readonly [Expr, Expr])[] }
  | { readonly kind: 'template'; readonly parts: readonly Expr[] }
  | { readonly kind: 'conditional'; readonly test: Expr; readonly whenTrue: Expr; readonly whenFalse: Expr }
  | { readonly kind: 'splat'; readonly source: Expr; readonly each: Expr }
  | ({ readonly kind: 'for' } & Loop)
);

export interface Loop {
  readonly keyName?: string;
  readonly valueName: string;
  readonly collection: Expr;
  /** Present if the loop builds a map. */
  readonly key?: Expr;
  readonly value: Expr;
  readonly filter?: Expr;
  readonly groups?: boolean;
}

export interface Body {
  readonly attributes: ReadonlyMap<string, Expr>;
  readonly blocks: readonly HclBlock[];
}

export interface HclBlock extends Body {
  readonly type: string;
  readonly labels: readonly string[];
  /** Of the header. */
  readonly location: Location;
}

/** How many labels each top-level block takes. */
export const LABEL_COUNTS = new Map(
  Object.entries({ resource: 2, data: 2, module: 1, variable: 1, output: 1, provider: 1 }),
);

export function blocksOf(body: Body, type: string): HclBlock[] {
  return body.blocks.filter((block) => block.type === type);
}

/** The value of a literal, or the name of a keyword such as `destroy`. */
export function wordOf(expr: Expr | undefined): string | undefined {
  if (expr?.kind === 'name') return expr.name;
  return expr?.kind === 'literal' && expr.value !== null ? String(expr.value) : undefined;
}

/** The steps of `a.b[c]`, with undefined for a computed one. Empty for any other kind of expression. */
export function pathOf(expr: Expr): (string | undefined)[] {
  if (expr.kind === 'name') return [expr.name];
  if (expr.kind !== 'index') return [];
  const path = pathOf(expr.target);
  return path.length === 0 ? [] : [...path, expr.key.kind === 'literal' ? wordOf(expr.key) : undefined];
}

export function childrenOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case 'index':
      return [expr.target, expr.key];
    case 'call':
      return expr.args;
    case 'operation':
      return expr.operands;
    case 'list':
      return expr.items;
    case 'object':
      return expr.entries.flat();
    case 'template':
      return expr.parts;
    case 'conditional':
      return [expr.test, expr.whenTrue, expr.whenFalse];
    case 'splat':
      return [expr.source, expr.each];
    case 'for':
      return [expr.collection, expr.key, expr.value, expr.filter].filter((child) => child !== undefined);
    default:
      return [];
  }
}

/** The expression and all that it holds, outermost first. */
export function descendantsOf(expr: Expr): Expr[] {
  return [expr, ...childrenOf(expr).flatMap(descendantsOf)];
}

export function expressionsOf(body: Body): Expr[] {
  return [...body.attributes.values(), ...body.blocks.flatMap(expressionsOf)];
}

/** Text or a number as HCL writes it. */
export function hclString(value: Json): string {
  return JSON.stringify(value).replace(/([$%])\{/g, '$1$1{');
}
