import { listSome } from '../../model/util/text.ts';
import { isConvertible } from '../blocks/convert-block.ts';
import type { HclBlock } from '../hcl/syntax.ts';
import type { ModuleConverter } from './converter.ts';
import {
  blocksIn,
  declarationIn,
  dependenciesOf,
  type Edges,
  type Item,
  isMoved,
  reachable,
  remains,
  titleOf,
} from './graph.ts';

/** Works out what moves to the spec and what stays in Terraform, and keeps the order between the blocks that move. */
export function splitConfiguration(root: ModuleConverter): void {
  const { findings } = root.context;
  const blocks = blocksIn(root);
  const moved = blocks.filter(isMoved);
  const outputs = [...root.module.outputs.keys()].map((name) => ({ converter: root, address: `output.${name}` }));
  const staying = outputs.filter((output) => {
    const sources = nearestBlocks(output, 'values');
    return moved.length > 0 && sources.some(remains) && !sources.some(isMoved);
  });
  const starts = [...moved, ...moved.flatMap(shellProvidersOf), ...outputs.filter((each) => !staying.includes(each))];
  for (const { converter, address } of reachable(starts, 'values', remains)) converter.needed.add(address);
  for (const title of [...othersIn(root), ...staying.map(titleOf)]) findings.remaining.add(title);

  const waiting = moved.filter((item) => {
    const between = nearestBlocks(item, 'order').filter(remains);
    for (const source of reachable(between, 'order', isMoved).filter(isMoved)) addDependency(item, source);
    return between.length > 0;
  });
  if (waiting.length > 0)
    findings.remark(
      `Apply Terraform before the spec, because what stays there comes before ${listSome(waiting.map(titleOf))}.`,
    );

  for (const item of blocks.filter(remains)) {
    const sources = nearestBlocks(item, 'order').filter(isMoved).map(titleOf);
    if (sources.length === 0) continue;
    findings.warn({
      message: `${titleOf(item)} stays in Terraform, but depends on ${listSome(sources)}, which ${sources.length === 1 ? 'moves' : 'move'} to the spec.`,
      hint: 'Before you delete what moves, replace those references with a variable, or keep those blocks in Terraform.',
      location: declarationIn(item)?.location,
    });
  }
}

/** What an item depends on through locals, variables and outputs, up to the first block on each way. */
function nearestBlocks(item: Item, edges: Edges): Item[] {
  return reachable(dependenciesOf(item, edges), edges, (each) => isMoved(each) || remains(each));
}

/** A `shell_script` also uses the settings of its provider, which may stand in any module above it. */
function shellProvidersOf({ converter }: Item): Item[] {
  const own = { converter, address: 'provider.shell' };
  return [
    ...dependenciesOf(own, 'values'),
    ...(converter.parent ? shellProvidersOf({ ...own, converter: converter.parent }) : []),
  ];
}

/** The blocks of other providers, and the modules of which nothing moves. */
function othersIn(converter: ModuleConverter): string[] {
  const { resources, calls } = converter.module;
  const title = (address: string): string => titleOf({ converter, address });
  return [
    ...[...resources].filter(([, block]) => !isConvertible(block)).map(([address]) => title(address)),
    ...[...calls.keys()].flatMap((name) => {
      const child = converter.childOf(name);
      return child && converter.needed.has(`module.${name}`) ? othersIn(child) : title(`module.${name}`);
    }),
  ];
}

/**
 * Orders two scripts that had a block between them which stays in Terraform.
 * `depends_on` names only neighbours, so the entry goes into the innermost module that holds both blocks.
 */
function addDependency(dependent: Item, source: Item): void {
  const { calls } = source.converter;
  let from = dependent;
  while (from.converter.parent && !from.converter.calls.every((name, at) => name === calls[at]))
    from = { converter: from.converter.parent, address: `module.${from.converter.calls.at(-1)}` };
  const { converter } = from;
  const call = calls[converter.calls.length];
  const prefix = source.address.startsWith('data.') ? 'data.' : '';
  const block = declarationIn(from) as HclBlock;
  const name = call === undefined ? prefix + converter.nameOf(source.address) : `module.${call}`;
  converter.indirectDependencies.set(block, [...(converter.indirectDependencies.get(block) ?? []), name]);
}
