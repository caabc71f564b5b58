import { isCovered } from '../../decide/graph/targeting.ts';
import { parseAddress, tryParseAddress } from '../../model/address.ts';
import type { PastRun } from '../../model/history.ts';
import type { Context } from '../context.ts';
import { locateState } from '../project/locate.ts';
import { withState } from '../session.ts';
import { noState } from './store.ts';

export interface HistoryRequest {
  readonly address?: string;
  /** In milliseconds before now. */
  readonly since?: number;
}

/** Newest first. With an address, only the runs that touched it, each with only those changes. */
export async function readHistory(context: Context, { address, since }: HistoryRequest): Promise<PastRun[]> {
  const { machine, view } = context;
  const patterns = address === undefined ? [] : [parseAddress(address)];
  const from = new Date(Math.max(0, machine.now() - (since ?? Number.POSITIVE_INFINITY))).toISOString();
  const location = locateState(context);
  const runs = await withState(context, location, { access: 'peek' }, async (state) => {
    if (!state.exists) view.emit({ type: 'warning', diagnostic: noState(location) });
    return state.readHistory(from);
  });
  if (address === undefined) return runs;
  const matches = (each = ''): boolean => tryParseAddress(each) !== undefined && isCovered(patterns, each);
  return runs
    .map((run) => ({
      ...run,
      changes: run.changes.filter((each) => matches(each.address) || matches(each.moved_from)),
    }))
    .filter(({ changes }) => changes.length > 0);
}
