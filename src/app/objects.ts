// The commands that run `read` scripts outside a plan. They change no object.

import { evaluateExpression } from '../engine/evaluate.ts';
import { type ImportAnswer, importInstance } from '../engine/import.ts';
import { type Refreshed, refresh as refreshRecords } from '../engine/refresh.ts';
import { formatAddress, parseAddress } from '../model/address.ts';
import { UserError } from '../model/diagnostic.ts';
import type { JsonObject } from '../model/util/json.ts';
import type { Value } from '../model/value.ts';
import type { Context } from './context.ts';
import { noteDifferences } from './history-notes.ts';
import { type PlanRequest, selectionOf } from './plan.ts';
import { locateProject, locateProjectOrState } from './project/locate.ts';
import { withRun } from './session.ts';

export async function refresh(context: Context, request: PlanRequest): Promise<Refreshed & { interrupted: boolean }> {
  const selection = selectionOf(request);
  return withRun(context, locateProjectOrState(context), { access: 'write' }, async (run, history) => {
    const before = new Map(run.state.current.resources);
    const refreshed = await refreshRecords(run, selection);
    const findings = new Map(refreshed.findings.map(({ address, finding }) => [address, [finding]]));
    noteDifferences(history, before, run.state.current.resources, (address) => findings.get(address) ?? []);
    if (refreshed.errors.length > 0) history.markFailed();
    return { ...refreshed, interrupted: run.signal.aborted };
  });
}

/** `outputs` are what `read` needs to find the object. Gives the address in its stored spelling, and what `read` said. */
export async function importObject(
  context: Context,
  typed: string,
  outputs: JsonObject,
): Promise<{ address: string; answer: ImportAnswer }> {
  const parsed = parseAddress(typed);
  const address = formatAddress(parsed);
  if (parsed.block?.kind !== 'resource') {
    throw new UserError({
      code: 'usage',
      message: `${address} is ${parsed.block ? 'a data source' : 'a module'}, and only a resource can be imported.`,
      hint: parsed.block
        ? 'A data source is read afresh in each run.'
        : `Name a resource in it, as in ${address}.NAME.`,
    });
  }
  return withRun(context, locateProject(context), { access: 'write' }, async (run, history) => {
    const answer = await importInstance(run, address, outputs);
    history.note({ address, action: 'import', reasons: [] });
    return { address, answer };
  });
}

export async function evaluate(context: Context, expression: string): Promise<Value> {
  // It runs only this spec's data sources and no recorded script, so any project's state will do.
  const project = { ...locateProjectOrState(context), ownsState: true, hasSpec: true };
  return withRun(context, project, { access: 'peek' }, (run) => evaluateExpression(run, expression));
}
