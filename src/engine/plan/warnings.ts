// Plans that do as the spec says, but perhaps not as the user means.

import type { Decision } from '../../decide/decide.ts';
import type { Records } from '../../decide/graph/record-graph.ts';
import type { Removal } from '../../decide/graph/removal.ts';
import type { LeftOut } from '../../decide/graph/targeting.ts';
import { hostCauses } from '../../decide/inputs.ts';
import { declarationOf, formatAddress } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { Change } from '../../model/plan.ts';
import type { InstanceRecord, Settings } from '../../model/record.ts';
import { keysWhere } from '../../model/util/maps.ts';
import { compareNaturally, sortNaturally } from '../../model/util/natural-order.ts';
import { listSome, shellQuote } from '../../model/util/text.ts';
import { resolvePath } from '../../platform/machine.ts';
import type { BlockDeclaration } from '../../spec/declarations.ts';
import type { Run } from '../run.ts';
import { levelsOf } from '../walk/levels.ts';
import type { Unmatched } from './former-addresses.ts';
import type { PlannedInstance } from './planned.ts';

export function leftOutWarnings(leftOut: readonly LeftOut[]): Diagnostic[] {
  if (leftOut.length === 0) return [];
  const addresses = listSome(sortNaturally(leftOut.map(({ address }) => address)));
  const hint =
    'A later run deletes them. If something made now takes over the same object, that delete will remove it.';
  return [{ message: `No longer in the spec, but left out of this run: ${addresses}.`, hint }];
}

/** `import` is an easy mistake for `moved_from`. */
export function importWarnings(
  instances: ReadonlyMap<string, PlannedInstance>,
  removals: ReadonlyMap<string, Removal>,
  records: Records,
): Diagnostic[] {
  const deletes = keysWhere(removals, ({ action }) => action === 'delete');
  const byScript = (name: 'create' | 'read'): Map<string | undefined, string> =>
    new Map(deletes.map((address) => [records.get(address)?.scripts[name], address]));
  const [byCreate, byRead] = [byScript('create'), byScript('read')];
  return [...instances].flatMap(([address, { decision, desired }]) => {
    const twin = decision.adopts && (byRead.get(desired?.scripts.read) ?? byCreate.get(desired?.scripts.create));
    if (!twin) return [];
    return {
      message: `${address} is to be imported, and ${twin}, which shares a script with it, is to be deleted first.`,
      hint: `If they are the same object, use "moved_from: ${twin}" in place of import.`,
      location: desired?.location,
    };
  });
}

/** A changed host is taken for another machine. The spec alone cannot show that only the address is new. */
export function hostWarnings(instances: ReadonlyMap<string, PlannedInstance>, records: Records): Diagnostic[] {
  const moves = [...instances].flatMap(([address, { decision, desired }]) => {
    const record = records.get(address);
    const [from, to] = [record?.settings.connection?.host, desired?.host];
    if (decision.action !== 'replace' || !desired || !record || from === undefined || typeof to !== 'string') return [];
    return hostCauses(desired, record).length > 0 ? { address, from, to, location: desired.location } : [];
  });
  const [first] = moves.sort((left, right) => compareNaturally(left.address, right.address));
  if (!first) return [];
  return [
    {
      message: `connection.host changed, so these are deleted on the old host and made on the new one: ${listSome(moves.map(({ address }) => address))}.`,
      hint: `If it is the same machine at a new address, keep "host: ${first.from}" and add "options: {HostName: ${first.to}}". That replaces nothing, and after that apply "host" can take the new address too.`,
      location: first.location,
    },
  ];
}

/** A `moved_from` that matches nothing is usually one that has done its work. Beside a create and a delete, it may be mistyped. */
export function unmatchedMoveWarnings(
  unmatched: readonly Unmatched[],
  changes: ReadonlyMap<string, Change>,
  records: Records,
): Diagnostic[] {
  const deleted = unmatched.length > 0 ? sortNaturally(keysWhere(changes, ({ action }) => action === 'delete')) : [];
  if (deleted.length === 0) return [];
  const created = declarationsAround(keysWhere(changes, ({ action }) => action === 'create'));
  const recorded = declarationsAround(records.keys());
  return unmatched.flatMap(({ from, to, location }) => {
    const source = formatAddress(from);
    if (!created.has(to) || (recorded.has(to) && !source.includes('['))) return [];
    return {
      message: `moved_from names ${source}, which is not on record, so ${to} is created anew. This plan deletes ${listSome(deleted)}.`,
      hint: 'If one of those was meant, correct moved_from. Its addresses start from the file that holds it.',
      location,
    };
  });
}

/** The blocks and module calls that hold these instances, as addresses with no keys. */
function declarationsAround(instances: Iterable<string>): Set<string> {
  return new Set([...instances].flatMap((instance) => levelsOf(declarationOf(instance)).map(({ address }) => address)));
}

/** If the old folder is gone, it was renamed and took its contents along. If it is still there, it may hold the object. */
export function folderWarnings(run: Run, desired: Desired, record: InstanceRecord, { action }: Decision): Diagnostic[] {
  const { machine, configuration } = run;
  if ((action !== 'record' && action !== 'update') || desired.unknownSettings.includes('working_directory')) return [];
  const [before, after] = [folderOf(record.settings), folderOf(desired.settings)];
  if (before === after) return [];
  if (!record.settings.connection && !machine.exists(resolvePath(machine, configuration.root, before))) return [];
  const { address, location } = desired;
  const message = `From now on the scripts of ${address} run in ${after}, and its delete too. What they made in ${before} stays there.`;
  const hint = `If the folder decides which object it is, pass --replace ${shellQuote(address)}.`;
  return [{ message, hint, address, location }];
}

function folderOf({ working_directory: named, connection, dir }: Settings): string {
  return named ?? (connection ? '~' : (dir ?? '.'));
}

/** A mistyped pattern would mean that no edit is ever applied. */
export function watchWarnings({ fields }: BlockDeclaration, { inputs }: Desired): Diagnostic[] {
  const watch = fields.get('watch');
  const [first] = watch?.kind === 'list' ? watch.items : [watch];
  if (!watch || inputs.watch !== undefined || first?.kind !== 'literal' || typeof first.value !== 'string') return [];
  const hint = 'Its patterns start from the folder of this spec.';
  return [{ message: '"watch" matches no file.', hint, location: watch.location }];
}
