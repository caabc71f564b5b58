import { listSome } from '../../model/text.ts';
import type { Block, Expr } from '../hcl/syntax.ts';
import { expressionsOf } from '../hcl/syntax.ts';
import { addressOf, referencesOf } from '../terraform/references.ts';
import type { ModuleConverter } from './converter.ts';

/** A resource, a local, a variable, an output or a module call, in one called module. */
interface Item {
  readonly converter: ModuleConverter;
  /** As Terraform refers to it: `aws_vpc.net`, `local.x`, `module.x`. An output is `output.x`. */
  readonly address: string;
}

/**
 * A script may depend on another through a block that stays in Terraform. The spec has no such block, so the second
 * script gets a `depends_on` for the first. And a block that stays will miss the one that moved, which is a warning.
 */
export function keepOrderAcrossSplit(root: ModuleConverter): void {
  const blocks = blocksIn(root);
  if (blocks.every(isMoved)) return;
  for (const item of blocks) {
    const sources = movedSources(item, isMoved(item));
    if (isMoved(item)) for (const source of sources) addDependency(item, source);
    else if (sources.length > 0) {
      root.context.findings.warn({
        message: `${titleOf(item)} stays in Terraform, but depends on ${listSome(sources.map(titleOf))}, which ${sources.length === 1 ? 'moves' : 'move'} to the spec.`,
        hint: 'Before you delete what moves, replace those references with a variable, or keep those blocks in Terraform.',
        location: declarationIn(item)?.location,
      });
    }
  }
}

/** Resources, data sources, providers' settings and the calls of modules that are not converted, at any depth. */
function blocksIn(converter: ModuleConverter): Item[] {
  const { resources, calls, blocks } = converter.module;
  const providers = blocks.filter(({ type, labels }) => type === 'provider' && labels[0] !== 'shell');
  return [
    ...[...resources.keys(), ...new Set(providers.map(({ labels }) => `provider.${labels[0]}`))].map((address) => ({
      converter,
      address,
    })),
    ...[...calls.keys()].flatMap((name) => {
      const child = converter.childOf(name);
      return child ? blocksIn(child) : { converter, address: `module.${name}` };
    }),
  ];
}

function isMoved({ converter, address }: Item): boolean {
  return converter.nameOf(address) !== undefined;
}

function titleOf({ converter, address }: Item): string {
  return [...converter.calls.map((name) => `module.${name}`), address].join('.');
}

function declarationIn({ converter: { module }, address }: Item): Block | undefined {
  const [kind, name = ''] = address.split('.');
  if (kind === 'provider') return module.blocks.find(({ type, labels }) => type === kind && labels[0] === name);
  return kind === 'module' ? module.calls.get(name) : module.resources.get(address);
}

function remains(item: Item): boolean {
  const { converter, address } = item;
  return !!declarationIn(item) && !isMoved(item) && !converter.childOf(address.replace(/^module\./, ''));
}

/** The moved blocks that `start` depends on: through blocks that stay, or else without any such block between. */
function movedSources(start: Item, throughRemaining: boolean): Item[] {
  const found = new Map<string, Item>();
  const seen = new Set<string>();
  const waiting = dependenciesOf(start).map((item) => ({ item, crossed: false }));
  for (const { item, crossed } of waiting) {
    if (seen.size === seen.add(`${crossed} ${titleOf(item)}`).size) continue;
    if (isMoved(item)) {
      if (crossed === throughRemaining) found.set(titleOf(item), item);
    } else if (throughRemaining || !remains(item)) {
      for (const next of dependenciesOf(item)) waiting.push({ item: next, crossed: crossed || remains(item) });
    }
  }
  return [...found.values()];
}

function dependenciesOf(item: Item): Item[] {
  const { converter, address } = item;
  const { module, parent } = converter;
  const [kind, name = ''] = address.split('.');
  if (kind === 'var') return parent ? itemsNamedIn([module.caller?.block.attributes.get(name)], parent) : [];
  if (kind === 'local') return itemsNamedIn([module.locals.get(name)], converter);
  const block = kind === 'output' ? module.outputs.get(name) : declarationIn(item);
  if (!block) return [];
  // The other arguments of a converted call reach only the blocks that use those variables.
  const isConvertedCall = kind === 'module' && converter.childOf(name);
  const expressions = isConvertedCall
    ? ['count', 'for_each', 'depends_on'].map((each) => block.attributes.get(each))
    : expressionsOf(block);
  const call = parent ? [{ converter: parent, address: `module.${converter.calls.at(-1)}` }] : [];
  return [...itemsNamedIn(expressions, converter), ...call];
}

function itemsNamedIn(expressions: readonly (Expr | undefined)[], converter: ModuleConverter): Item[] {
  return expressions.flatMap(referencesOf).flatMap((path): Item[] => {
    const child = path[0] === 'module' && converter.childOf(path[1] ?? '');
    if (!child) return [{ converter, address: addressOf(path) }];
    const outputs = [...child.module.outputs.keys()];
    const output = path.slice(2, 4).find((step) => outputs.includes(step ?? ''));
    const read = (output ? [output] : outputs).map((each) => ({ converter: child, address: `output.${each}` }));
    return output ? read : [...read, ...blocksIn(child)];
  });
}

/** `depends_on` names only neighbours, so the entry goes into the innermost module that holds both blocks. */
function addDependency(dependent: Item, source: Item): void {
  const { calls } = source.converter;
  let from = dependent;
  while (from.converter.parent && !from.converter.calls.every((name, at) => name === calls[at]))
    from = { converter: from.converter.parent, address: `module.${from.converter.calls.at(-1)}` };
  const { converter } = from;
  const call = calls[converter.calls.length];
  const prefix = source.address.startsWith('data.') ? 'data.' : '';
  const block = declarationIn(from) as Block;
  const name = call === undefined ? prefix + converter.nameOf(source.address) : `module.${call}`;
  converter.indirectDependencies.set(block, [...(converter.indirectDependencies.get(block) ?? []), name]);
}
