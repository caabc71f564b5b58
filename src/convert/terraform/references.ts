import { childrenOf, type Expr, expressionsOf, pathOf } from '../hcl/syntax.ts';
import type { TerraformModule } from './configuration.ts';

/**
 * A module's resources and locals, each after those that it refers to. Converting them in this order keeps a long
 * chain from overflowing the stack.
 */
export function inDependencyOrder({ resources, locals }: TerraformModule): string[] {
  const waiting = new Map<string, readonly Expr[]>([
    ...[...resources].map(([address, block]) => [address, expressionsOf(block)] as const),
    ...[...locals].map(([name, expr]) => [`local.${name}`, [expr]] as const),
  ]);
  const order: string[] = [];
  const stack = [...waiting.keys()].reverse().map((address) => ({ address, isReady: false }));
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { address, isReady } = next;
    if (isReady) order.push(address);
    const expressions = waiting.get(address);
    if (!expressions) continue;
    waiting.delete(address);
    stack.push({ address, isReady: true });
    for (const path of expressions.flatMap(referencesOf)) stack.push({ address: addressOf(path), isReady: false });
  }
  return order;
}

/** The longest paths that start with a name, such as `aws_vpc.net.id`. A computed step is undefined. */
export function referencesOf(expr: Expr | undefined): (string | undefined)[][] {
  if (!expr) return [];
  const path = pathOf(expr);
  const inner = childrenOf(expr).flatMap(referencesOf);
  // The first inner reference of a path is only its own beginning.
  return path.length > 0 ? [path, ...inner.slice(1)] : inner;
}

/** The declaration that a path starts with: `aws_vpc.net`, `data.external.x` or `local.x`. */
export function addressOf(path: readonly (string | undefined)[]): string {
  return path.slice(0, path[0] === 'data' ? 3 : 2).join('.');
}

/** What the module's expressions take a value from. An entry of `depends_on` takes none. */
export function addressesRead({ blocks }: TerraformModule): Set<string> {
  const expressions = blocks.flatMap((block) =>
    expressionsOf(block).filter((expr) => expr !== block.attributes.get('depends_on')),
  );
  return new Set(expressions.flatMap(referencesOf).map(addressOf));
}
