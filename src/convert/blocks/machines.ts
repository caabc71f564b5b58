import { refuse } from '../diagnostics/refusal.ts';
import { blocksOf, descendantsOf, expressionsOf, type HclBlock, pathOf, wordOf } from '../hcl/syntax.ts';

/**
 * All the scripts of a resource run in one place, so a block whose provisioners run in several becomes a chain of
 * resources. This gives a copy of the block for each link, with just that link's provisioners.
 */
export function splitByMachine(resource: HclBlock): HclBlock[] {
  const provisioners = blocksOf(resource, 'provisioner');
  // A chain is deleted from its end, so that is where the first destroy provisioner must be.
  const ordered = [...provisioners.filter((each) => !isDestroy(each)), ...provisioners.filter(isDestroy).reverse()];
  const groups: HclBlock[][] = [];
  for (const provisioner of ordered) {
    const group = groups.at(-1);
    if (group?.[0] && machineOf(resource, group[0]) === machineOf(resource, provisioner)) group.push(provisioner);
    else groups.push([provisioner]);
  }
  if (groups.length < 2) return [resource];
  const ownId = expressionsOf(resource)
    .flatMap(descendantsOf)
    .find((expr) => pathOf(expr).join('.') === 'self.id');
  if (ownId) refuse('it uses self.id on more than one machine, and each would get another', ownId.location);
  return groups.map((group) => ({
    ...resource,
    blocks: resource.blocks.filter((block) => block.type !== 'provisioner' || group.includes(block)),
  }));
}

export function isDestroy(provisioner: HclBlock): boolean {
  return wordOf(provisioner.attributes.get('when')) === 'destroy';
}

/** The settings of a remote provisioner's connection. Its own block overrides the resource's, argument by argument. */
export function connectionOf(resource: HclBlock, provisioner: HclBlock): HclBlock | undefined {
  if (!['remote-exec', 'file'].includes(provisioner.labels[0] ?? '')) return undefined;
  const blocks = [resource, provisioner].flatMap((body) => blocksOf(body, 'connection'));
  const [first = refuse('it has a remote provisioner and no connection', provisioner.location)] = blocks;
  return { ...first, attributes: new Map(blocks.flatMap(({ attributes }) => [...attributes])) };
}

/** The same text for connections that are written the same way. */
function machineOf(resource: HclBlock, provisioner: HclBlock): string {
  const settings = [...(connectionOf(resource, provisioner)?.attributes ?? [])].filter(([name]) => name !== 'timeout');
  const spell = (key: string, value: unknown): unknown =>
    key === 'location' ? undefined : typeof value === 'bigint' ? `${value}` : value;
  return settings
    .map((setting) => JSON.stringify(setting, spell))
    .sort()
    .join();
}
