import { isDeleted } from '../../decide/conclude.ts';
import { statusOf } from '../../decide/decide.ts';
import { spreadDeleteLast } from '../../decide/graph/order.ts';
import type { Records } from '../../decide/graph/record-graph.ts';
import { decideRemoval, type Removal, removalAsksRead } from '../../decide/graph/removal.ts';
import { removedAfterFailure } from '../../decide/guards/refusals.ts';
import { recipeFor } from '../../decide/scripts.ts';
import { parseAddress } from '../../model/address.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import type { ModuleDeclaration } from '../../spec/declarations.ts';
import { recordedCall } from '../execution/calls.ts';
import type { ObjectReader } from '../execution/object-reader.ts';
import type { Run } from '../run.ts';
import { blockIn, callsTo, diagnosticsAt, moduleAt } from '../walk/lookup.ts';
import { RecordedView } from '../walk/recorded-view.ts';
import type { PlanOptions } from './planned.ts';

export interface RemovalContext {
  readonly run: Run;
  readonly reader: ObjectReader;
  readonly options: PlanOptions;
  readonly records: Records;
}

export interface Removals {
  readonly removals: Map<string, Removal>;
  readonly errors: Diagnostic[];
  readonly unresolved: Diagnostic[];
}

/** Decides what becomes of instances that are on record and no longer wanted. */
export async function planRemovals(
  { run, reader, options, records }: RemovalContext,
  addresses: readonly string[],
  underForget: Pick<Set<string>, 'has'> = new Set(),
): Promise<Removals> {
  const { root } = run.configuration.spec;
  const view = new RecordedView(run, records);
  const found: Removals = { removals: new Map(), errors: [], unresolved: [] };

  const planOne = async (address: string): Promise<void> => {
    const record = records.get(address);
    if (!record) return;
    const desired = await view.desiredFor(address);
    const { scripts, settings } = recipeFor(record, desired);
    const status = statusOf(record, options.deleteFailed);
    const hasDelete = scripts.delete !== undefined;
    const facts = { status, hasDelete, isDeleted: isDeleted(record), listed: underForget.has(address) };
    const call = options.refresh && removalAsksRead(facts) && recordedCall('read', address, record, desired);
    const reading = call ? await reader.readOnce(call, { inputs: 'recorded', mayFail: status === 'failed' }) : null;
    const { action, reason } = decideRemoval(facts, reading ?? undefined);
    if (action === 'keep') {
      found.unresolved.push(removedAfterFailure(address, record));
      return;
    }
    const why = facts.listed ? [] : [options.destroy ? 'destroy asks for it' : whyRemoved(root, address)];
    const reasons = [...why, ...(reason ? [reason] : []), ...(record.cause ? [record.cause] : [])];
    found.removals.set(address, { action, reasons, desired, last: settings.delete_last === true });
  };
  await Promise.all(
    addresses.map((each) => planOne(each).catch((error) => found.errors.push(...diagnosticsAt(root, each, error)))),
  );
  spreadDeleteLast(found.removals, records);
  return found;
}

function whyRemoved(root: ModuleDeclaration, address: string): string {
  const { modules, block } = parseAddress(address);
  const path = [
    ...callsTo(root, modules).map((declaration, depth) => ({ declaration, key: modules[depth]?.key })),
    { declaration: blockIn(moduleAt(root, modules), block), key: block?.key },
  ];
  if (path.some(({ declaration }) => !declaration)) return 'no longer in the spec';
  if (path.some(({ declaration, key }) => (declaration?.forEach === undefined) !== (key === undefined))) {
    return 'for_each was added or taken away, which changes its address; "shellform state mv" would keep it';
  }
  const causes = [
    ...(path.some(({ key }) => key !== undefined) ? ['its key is no longer in for_each'] : []),
    ...(path.some(({ declaration }) => declaration?.enabled) ? ['enabled is false'] : []),
  ];
  return causes.join(', or ');
}
