// The commands that look at records or edit them. None runs a script.

import { applyMoves, editsBetween } from '../../decide/graph/moves.ts';
import { type Records, without } from '../../decide/graph/record-graph.ts';
import { isCovered } from '../../decide/graph/targeting.ts';
import { recordedOutputs } from '../../engine/plan/outputs.ts';
import { recordView } from '../../engine/plan/views.ts';
import { type Address, formatAddress, normalizeAddress, parseAddress } from '../../model/address.ts';
import { UserError } from '../../model/diagnostic.ts';
import { sortNaturally } from '../../model/util/natural-order.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import { listSome } from '../../model/util/text.ts';
import type { Value, ValueMap } from '../../model/value.ts';
import type { Context } from '../context.ts';
import { locateState } from '../project/locate.ts';
import { withState } from '../session.ts';
import { noState } from './store.ts';

export const NO_OUTPUTS = 'Outputs are stored by "shellform apply", from the "outputs" of the spec.';

export async function readOutputs(context: Context): Promise<ValueMap> {
  const location = locateState(context);
  return withState(context, location, { access: 'peek' }, async ({ current, exists }) => {
    if (!exists) context.view.emit({ type: 'warning', diagnostic: noState(location) });
    return recordedOutputs(current.outputs);
  });
}

export async function readOutput(context: Context, name: string): Promise<Value> {
  const outputs = await readOutputs(context);
  const value = outputs.get(name);
  if (value !== undefined) return value;
  const others = outputs.size > 0 ? `The outputs are ${listSome([...outputs.keys()], 20)}.` : NO_OUTPUTS;
  const hint = didYouMean(name, outputs.keys()) ?? others;
  throw new UserError({ code: 'not_found', message: `There is no output "${name}" on record.`, hint });
}

/** With no patterns, every address. */
export async function listRecords(context: Context, typed: readonly string[]): Promise<string[]> {
  const patterns = typed.map(parseAddress);
  return withState(context, locateState(context), { access: 'peek' }, async ({ current: { resources } }) =>
    patterns.length > 0 ? matchAll(resources, patterns) : sortNaturally(resources.keys()),
  );
}

export async function showRecord(context: Context, typed: string): Promise<ValueMap> {
  const address = normalizeAddress(typed);
  return withState(context, locateState(context), { access: 'peek' }, async ({ current: { resources } }) => {
    const record = resources.get(address);
    if (!record) {
      const instances = match(resources, parseAddress(address));
      throw new UserError({ message: `${address} is not one instance.`, hint: `Name one of ${listSome(instances)}.` });
    }
    const cause = record.cause ? [['cause', record.cause] as const] : [];
    return new Map([['address', address], ...recordView(record, undefined), ...cause]);
  });
}

/** Gives the addresses that it forgot. */
export async function forgetRecords(context: Context, typed: readonly string[]): Promise<string[]> {
  const patterns = typed.map(parseAddress);
  return withState(context, locateState(context), { access: 'write' }, async (state) => {
    const { resources } = state.current;
    const addresses = matchAll(resources, patterns);
    for (const address of addresses) state.history.note({ address, action: 'forget', reasons: [] });
    await state.commit(editsBetween(resources, without(resources, new Set(addresses))));
    return addresses;
  });
}

/** Gives each old address with its new one. */
export async function moveRecords(context: Context, source: string, target: string): Promise<Map<string, string>> {
  const [from, to] = [parseAddress(source), parseAddress(target)];
  return withState(context, locateState(context), { access: 'write' }, async (state) => {
    const { resources } = state.current;
    const moves = new Map(match(resources, from).map((each) => [each, destination(parseAddress(each), from, to)]));
    const targets = [...moves.values()];
    const taken = targets.find((address) => resources.has(address));
    if (taken) {
      throw new UserError({ message: `${taken} is already on record.`, hint: 'Move or remove that one first.' });
    }
    if (new Set(targets).size < targets.length) {
      const message = `${source} has several instances, and ${target} is one.`;
      throw new UserError({ message, hint: 'Move them one by one.' });
    }
    for (const [old, address] of moves) {
      state.history.note({ address, action: 'move', reasons: [`moved from ${old}`], moved_from: old });
    }
    await state.commit(editsBetween(resources, applyMoves(resources, moves)));
    return moves;
  });
}

/** A key that neither address gives is kept. A resource moved to a module keeps its name. */
function destination(address: Address, from: Address, to: Address): string {
  if (to.block?.kind === 'data' || (to.block && !from.block)) {
    const what = from.block ? 'a resource' : 'a module';
    const message = `${formatAddress(from)} is ${what}, and ${formatAddress(to)} is not.`;
    throw new UserError({ message, hint: `Move it to ${what}.` });
  }
  if (from.block) {
    const key = to.block?.key ?? (from.block.key === undefined || !to.block ? address.block?.key : undefined);
    return formatAddress({ modules: to.modules, block: { ...(to.block ?? from.block), key } });
  }
  const depth = from.modules.length;
  const kept = from.modules.at(-1)?.key === undefined ? address.modules[depth - 1]?.key : undefined;
  const modules = to.modules.map((step, index) =>
    index === to.modules.length - 1 ? { ...step, key: step.key ?? kept } : step,
  );
  return formatAddress({ modules: [...modules, ...address.modules.slice(depth)], block: address.block });
}

function matchAll(records: Records, patterns: readonly Address[]): string[] {
  return sortNaturally(new Set(patterns.flatMap((pattern) => match(records, pattern))));
}

function match(records: Records, pattern: Address): string[] {
  const addresses = sortNaturally([...records.keys()].filter((address) => isCovered([pattern], address)));
  if (addresses.length > 0) return addresses;
  const text = formatAddress(pattern);
  const hint = didYouMean(text, records.keys()) ?? '"shellform state list" shows what is.';
  throw new UserError({ code: 'not_found', message: `${text} is not on record.`, hint });
}
