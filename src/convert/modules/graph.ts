import { type Expr, expressionsOf, type HclBlock } from '../hcl/syntax.ts';
import { addressOf, referencesOf } from '../terraform/references.ts';
import type { ModuleConverter } from './converter.ts';

// What refers to what in a Terraform configuration, across its modules.

/** A resource, a local, a variable, an output or a module call, in one called module. */
export interface Item {
  readonly converter: ModuleConverter;
  /** As Terraform refers to it: `aws_vpc.net`, `local.x`, `module.x`. An output is `output.x`. */
  readonly address: string;
}

/** Resources, data sources, providers' settings and the calls of modules that are not converted, at any depth. */
export function blocksIn(converter: ModuleConverter): Item[] {
  const { resources, calls, blocks } = converter.module;
  const providers = blocks.filter(({ type, labels }) => type === 'provider' && labels[0] !== 'shell');
  const own = [...resources.keys(), ...new Set(providers.map(({ labels }) => `provider.${labels[0]}`))];
  return [
    ...own.map((address) => ({ converter, address })),
    ...[...calls.keys()].flatMap((name) => {
      const child = converter.childOf(name);
      return child ? blocksIn(child) : { converter, address: `module.${name}` };
    }),
  ];
}

export function isMoved({ converter, address }: Item): boolean {
  return converter.nameOf(address) !== undefined;
}

export function titleOf({ converter, address }: Item): string {
  return [...converter.calls.map((name) => `module.${name}`), address].join('.');
}

export function declarationIn({ converter: { module }, address }: Item): HclBlock | undefined {
  const [kind, name = ''] = address.split('.');
  if (kind === 'provider') return module.blocks.find(({ type, labels }) => type === kind && labels[0] === name);
  return kind === 'module' ? module.calls.get(name) : module.resources.get(address);
}

export function remains(item: Item): boolean {
  const { converter, address } = item;
  return !!declarationIn(item) && !isMoved(item) && !converter.childOf(address.replace(/^module\./, ''));
}

/** What a block takes values from, and with `order` also what it only waits for. */
export type Edges = 'values' | 'order';

export function dependenciesOf(item: Item, edges: Edges): Item[] {
  const { converter, address } = item;
  const { module, parent } = converter;
  const [kind, name = ''] = address.split('.');
  if (kind === 'var') return parent ? itemsNamedIn([module.caller?.block.attributes.get(name)], parent, edges) : [];
  if (kind === 'local') return itemsNamedIn([module.locals.get(name)], converter, edges);
  const block = kind === 'output' ? module.outputs.get(name) : declarationIn(item);
  if (!block) return [];
  // The other arguments of a converted call reach only the blocks that use those variables.
  const isConvertedCall = kind === 'module' && converter.childOf(name);
  const expressions = isConvertedCall
    ? ['count', 'for_each', 'depends_on'].map((each) => block.attributes.get(each))
    : expressionsOf(block);
  const call = parent ? [{ converter: parent, address: `module.${converter.calls.at(-1)}` }] : [];
  const followed = expressions.filter((expr) => edges === 'order' || expr !== block.attributes.get('depends_on'));
  return [...itemsNamedIn(followed, converter, edges), ...call];
}

function itemsNamedIn(expressions: readonly (Expr | undefined)[], converter: ModuleConverter, edges: Edges): Item[] {
  return expressions.flatMap(referencesOf).flatMap((path): Item[] => {
    const child = path[0] === 'module' && converter.childOf(path[1] ?? '');
    if (!child) return [{ converter, address: addressOf(path) }];
    const outputs = [...child.module.outputs.keys()];
    const output = path.slice(2, 4).find((step) => outputs.includes(step ?? ''));
    const read = (output ? [output] : outputs).map((each) => ({ converter: child, address: `output.${each}` }));
    return output || edges === 'values' ? read : [...read, ...blocksIn(child)];
  });
}

/** All that `starts` lead to, themselves included. What `isEnd` accepts is listed, but not followed. */
export function reachable(starts: readonly Item[], edges: Edges, isEnd: (item: Item) => boolean): Item[] {
  const found = new Map(starts.map((item) => [titleOf(item), item]));
  // A map's iterator also visits the entries that are added on the way.
  for (const item of found.values())
    for (const next of isEnd(item) ? [] : dependenciesOf(item, edges)) found.set(titleOf(next), next);
  return [...found.values()];
}
