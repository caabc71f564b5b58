// Runs the user's own command where an instance's `read` runs, with all that it gets.

import type { Records } from '../decide/graph/record-graph.ts';
import { isKnown } from '../decide/inputs.ts';
import { type Address, covers, formatAddress, parseAddress } from '../model/address.ts';
import { UserError } from '../model/diagnostic.ts';
import type { InstanceRecord } from '../model/record.ts';
import { sortNaturally } from '../model/util/natural-order.ts';
import { didYouMean } from '../model/util/suggest.ts';
import { listSome, shellQuote } from '../model/util/text.ts';
import type { Terminal } from '../script/runner.ts';
import { callOnRecord, type ScriptCall, specCall } from './execution/calls.ts';
import { recoverRecords } from './execution/crash-recovery.ts';
import { startExecution } from './execution/execution.ts';
import type { Run } from './run.ts';
import { RecordedView } from './walk/recorded-view.ts';
import { locate } from './walk/traversal.ts';

/** Gives the command's exit code. */
export async function execIn(run: Run, pattern: Address, terminal: Terminal): Promise<number> {
  const records = recoverRecords(run);
  const { executor, dataSources } = startExecution(run, records);
  const view = new RecordedView(run, records, dataSources.valueFor);
  const call = await (pattern.block?.kind === 'data' ? dataCall(view, pattern) : resourceCall(view, records, pattern));
  const { job } = await executor.prepare(call);
  const unset = { timeoutMs: undefined, interpreter: undefined, capture: undefined, concealResult: undefined };
  const { ending, release } = await run.runner.run({ ...job, ...unset, terminal, log() {} });
  release();
  if (ending.kind === 'exit') return ending.code;
  const problem = ending.kind === 'not-started' ? ending.problem : { message: 'the connection was lost' };
  const message = `Nothing could be run for ${call.address}: ${problem.message.trim().replace(/\.$/, '')}.`;
  throw new UserError({ ...problem, message, address: call.address });
}

async function resourceCall(view: RecordedView, records: Records, pattern: Address): Promise<ScriptCall> {
  const typed = formatAddress(pattern);
  const covered = [...records.keys()].filter((address) => covers(pattern, parseAddress(address)));
  const [address, ...others] = records.has(typed) ? [typed] : sortNaturally(covered);
  if (address === undefined) {
    const hint = didYouMean(typed, [...records.keys()]) ?? '"shellform state list" shows what is on record.';
    throw new UserError({ code: 'usage', message: `${typed} is not on record.`, hint });
  }
  if (others.length > 0) {
    const message = `${typed} has several instances: ${listSome([address, ...others])}.`;
    throw new UserError({ code: 'usage', message, hint: `Name one, as in "shellform exec ${shellQuote(address)}".` });
  }
  return callOnRecord('read', '', address, records.get(address) as InstanceRecord, await view.desiredFor(address));
}

async function dataCall(view: RecordedView, address: Address): Promise<ScriptCall> {
  const typed = formatAddress(address);
  const found = await locate(view.walk, address);
  if (view.problems.length > 0) throw new UserError(view.problems);
  const desired = found?.inSpec ? found.node.evaluate() : undefined;
  if (desired && isKnown(desired)) return specCall('read', '', desired);
  const [problem, hint] = desired
    ? ['has inputs that are not known yet', 'Apply what it depends on first.']
    : ['is not an instance in the spec', 'Check its name, and its key if it has for_each.'];
  throw new UserError({ code: 'usage', message: `${typed} ${problem}.`, hint });
}
