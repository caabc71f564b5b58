// Runs a script from `tasks` for instances on record. It changes no record.

import { judgeExit } from '../decide/conclude.ts';
import { describeBlocker } from '../decide/graph/blockers.ts';
import type { Records } from '../decide/graph/record-graph.ts';
import { SCRIPT_SETTINGS } from '../decide/scripts.ts';
import { type Address, covers, formatAddress, parseAddress, withoutKeys } from '../model/address.ts';
import { type Diagnostic, diagnosticsOf, UserError, withoutRepeats } from '../model/diagnostic.ts';
import type { RunHistory } from '../model/history.ts';
import type { InstanceRecord } from '../model/record.ts';
import { sortNaturally } from '../model/util/natural-order.ts';
import { didYouMean } from '../model/util/suggest.ts';
import { listSome } from '../model/util/text.ts';
import type { ModuleDeclaration } from '../spec/declarations.ts';
import { callOnRecord, type ScriptCall } from './execution/calls.ts';
import { recoverRecords } from './execution/crash-recovery.ts';
import { startExecution } from './execution/execution.ts';
import { type ScriptExecutor, scriptError } from './execution/executor.ts';
import { inRolloutOrder } from './rollout/in-order.ts';
import type { Run } from './run.ts';
import { blockIn, declaredAddresses, isDeclared, moduleAt } from './walk/lookup.ts';
import { RecordedView } from './walk/recorded-view.ts';
import { locate } from './walk/traversal.ts';

export interface TaskRequest {
  /** An instance, a block or a module. */
  readonly pattern: Address;
  readonly name: string;
  readonly args: readonly string[];
}

export interface DeclaredTask {
  /** Of the resource, without keys. */
  readonly address: string;
  readonly name: string;
}

/** The tasks in the spec, or those within an address that it declares. */
export function declaredTasks(root: ModuleDeclaration, within?: Address): DeclaredTask[] {
  const addresses = sortNaturally(declaredAddresses(root));
  if (within && !isDeclared(root, within)) {
    const typed = formatAddress(within);
    const hint = didYouMean(typed, addresses) ?? 'A task is taken from the spec. "shellform run" lists them.';
    throw new UserError({ code: 'usage', message: `${typed} is not in the spec.`, hint });
  }
  const scope = within && withoutKeys(within);
  return addresses.flatMap((address) => {
    const parsed = parseAddress(address);
    const names = scope && !covers(scope, parsed) ? [] : (tasksOf(root, parsed)?.keys() ?? []);
    return Array.from(names, (name) => ({ address, name }));
  });
}

/** Throws unless the spec has this task. It needs no state, so that a typo does not wait for the lock. */
export function checkTask(root: ModuleDeclaration, { pattern, name }: TaskRequest): void {
  const names = [...new Set(declaredTasks(root, pattern).map((task) => task.name))];
  if (names.includes(name)) return;
  const known = names.length > 0 ? `It has ${listSome(names)}.` : 'Add one under "tasks", or use "shellform exec".';
  const message = `${formatAddress(pattern)} has no task "${name}".`;
  throw new UserError({ code: 'usage', message, hint: didYouMean(name, names) ?? known });
}

/** Gives the failures. */
export async function runTask(run: Run, history: RunHistory, request: TaskRequest): Promise<Diagnostic[]> {
  const records = recoverRecords(run);
  const { limiter, executor, dataSources } = startExecution(run, records);
  const view = new RecordedView(run, records, dataSources.valueFor);
  const calls = await findCalls(view, records, request);
  const failures = new Map<string, readonly Diagnostic[]>();

  const runNoted = async (call: ScriptCall): Promise<void> => {
    const change = { address: call.address, action: 'run', reasons: [`task ${request.name}`] } as const;
    history.note({ ...change, outcome: 'unfinished' });
    await history.save();
    try {
      await runScript(executor, call, request);
      history.note(change);
    } catch (error) {
      history.note({ ...change, outcome: 'failed' });
      throw error;
    }
  };
  const skipped = await inRolloutOrder(view.walk.rollouts, [...calls.keys()], async (address) => {
    const call = calls.get(address) as ScriptCall;
    try {
      await limiter.run(call.settings.mutex, () => runNoted(call));
    } catch (error) {
      failures.set(address, diagnosticsOf(error));
    }
    return !failures.has(address);
  });
  for (const address of calls.keys()) {
    const blocker = skipped.get(address);
    if (blocker) run.observer.emit({ type: 'change-skipped', address, reason: describeBlocker(blocker, address) });
  }
  return withoutRepeats([...calls.keys()].flatMap((address) => failures.get(address) ?? []));
}

/** An instance that has left the spec counts only if it is named in full. */
async function findCalls(
  view: RecordedView,
  records: Records,
  { pattern, name }: TaskRequest,
): Promise<Map<string, ScriptCall>> {
  const typed = formatAddress(pattern);
  const calls = new Map<string, ScriptCall>();
  for (const address of sortNaturally(records.keys())) {
    const parsed = parseAddress(address);
    const script = covers(pattern, parsed) ? tasksOf(view.walk.root.module, parsed)?.get(name) : undefined;
    const found = script === undefined ? undefined : await locate(view.walk, parsed);
    if (view.problems.length > 0) throw new UserError(withoutRepeats(view.problems));
    if (script === undefined || !found || (!found.inSpec && address !== typed)) continue;
    const desired = found.node.evaluate('lenient');
    // A task needs no asset or watched file, but a helper that is missing must be reported.
    if (desired.unknownSettings.some((setting) => SCRIPT_SETTINGS.includes(setting))) found.node.evaluate();
    // The script is the spec's, so it gets the spec's helpers and interpreter.
    const withSpecScripts = { ...desired, ignoreChanges: ['scripts'] };
    calls.set(address, callOnRecord('read', script, address, records.get(address) as InstanceRecord, withSpecScripts));
  }
  if (calls.size > 0) return calls;
  const hint = 'Apply it first. "shellform state list" shows what is on record.';
  throw new UserError({ code: 'usage', message: `No instance of ${typed} is on record.`, hint });
}

/** A task starts as `read` does. It has no result to wait for, and is neither timed out nor repeated. */
async function runScript(executor: ScriptExecutor, call: ScriptCall, { name, args }: TaskRequest): Promise<void> {
  const unset = { timeoutMs: undefined, capture: undefined, concealResult: undefined };
  const attempt = await executor.runOnce(
    call,
    (code) => judgeExit('read', code, undefined),
    (job) => ({ ...job, ...unset, action: 'task', args }),
  );
  if (attempt.failure === undefined) return;
  const message = `The task ${name} of ${call.address} ${attempt.failure}.`;
  throw new UserError(scriptError(attempt).diagnostics.map((problem) => ({ ...problem, message })));
}

function tasksOf(root: ModuleDeclaration, { modules, block }: Address): ReadonlyMap<string, string> | undefined {
  return blockIn(moduleAt(root, modules), block)?.tasks;
}
