import { compareWithBaseline, describeDrift } from '../decide/drift.ts';
import type { Reading } from '../decide/facts.ts';
import { keepIgnored, sameInputNames } from '../decide/inputs.ts';
import { editsBetween } from '../decide/moves.ts';
import { without } from '../decide/record-graph.ts';
import { withBaseline } from '../decide/records.ts';
import { withoutRepeats } from '../decide/refusals.ts';
import { awaitsChoice, isSameRead, pick, recipeFor, SCRIPT_SETTINGS } from '../decide/scripts.ts';
import type { Desired } from '../model/desired.ts';
import { type Diagnostic, diagnosticsOf, UserError } from '../model/diagnostic.ts';
import { sameJson } from '../model/json.ts';
import type { InstanceRecord } from '../model/record.ts';
import { UNKNOWN } from '../model/value.ts';
import { storeOutputs } from './apply/apply.ts';
import { read, recordedCall } from './execution/calls.ts';
import { recoverRecords } from './execution/crash-recovery.ts';
import { Tools } from './execution/data-sources.ts';
import { checkPatterns } from './plan/patterns.ts';
import type { Run } from './run.ts';
import { RecordedView } from './walk/recorded-view.ts';
import { isCovered, type Selection } from './walk/selection.ts';
import { walkOutputs } from './walk/traversal.ts';

export interface Refreshed {
  /** What was found or accepted, sorted by address. */
  readonly findings: readonly { readonly address: string; readonly finding: string }[];
  readonly errors: readonly Diagnostic[];
}

/** Accepts what `read` sees as the new baseline. It changes the state and no object. */
export async function refresh(run: Run, { targets, excludes }: Selection): Promise<Refreshed> {
  const { configuration, state, observer } = run;
  const records = recoverRecords(run);
  const mistakes = checkPatterns({ targets, excludes, replace: [] }, configuration.spec.root, records);
  if (mistakes.length > 0) throw new UserError(mistakes);
  const tools = new Tools(run, records);
  const view = new RecordedView(configuration, new Map(records));
  tools.concealRecords();
  const isSelected = (address: string): boolean =>
    (targets.length === 0 || isCovered(targets, address)) && !isCovered(excludes, address);
  const chosen = [...records].filter(([address, { status }]) => status === 'ready' && isSelected(address));
  const findings = new Map<string, string>();
  const gone = new Set<string>();
  const errors: Diagnostic[] = [];

  const refreshOne = async (address: string, before: InstanceRecord): Promise<void> => {
    const desired = await view.desiredFor(address);
    tools.conceal(desired, before);
    const record = acceptEditedCreate(before, desired);
    const call = recordedCall('read', address, record, desired);
    const reading = call && (await tools.gate.pass(call.settings.mutex, () => read(tools.scripts, call)));
    const { next, finding } = accept(record, desired, reading);
    if (!next) gone.add(address);
    else if (!sameJson(next, before)) records.set(address, next);
    const told = [...(record === before ? [] : ['accepted the edited create script']), ...(finding ? [finding] : [])];
    if (told.length > 0) findings.set(address, told.join('; '));
  };

  observer.emit({
    type: 'phase-started',
    phase: 'refresh',
    total: chosen.filter(([, { scripts }]) => scripts.read).length,
  });
  try {
    await Promise.all(
      chosen.map((entry) => refreshOne(...entry).catch((error: unknown) => errors.push(...diagnosticsOf(error)))),
    );
    const edits = editsBetween(state.current.resources, without(records, gone));
    if (edits.length > 0) await state.commit(edits);
    run.leftovers.discard();
    errors.push(...(await refreshOutputs(tools, state.current.resources)));
  } finally {
    observer.emit({ type: 'phase-finished', phase: 'refresh' });
  }
  const addresses = [...findings.keys()].sort();
  return {
    findings: addresses.map((address) => ({ address, finding: findings.get(address) ?? '' })),
    errors: withoutRepeats(errors),
  };
}

/** With other input names, the new scripts would be given inputs that they were not written for. */
function acceptEditedCreate(record: InstanceRecord, desired: Desired | undefined): InstanceRecord {
  if (!desired || !awaitsChoice(desired, record)) return record;
  if (!sameInputNames(keepIgnored(desired, record).inputs, record.inputs)) return record;
  const next = {
    ...record,
    scripts: desired.scripts,
    settings: { ...record.settings, ...pick(desired.settings, SCRIPT_SETTINGS) },
  };
  return isSameRead(next, record) ? next : { ...next, baseline: undefined };
}

function accept(
  record: InstanceRecord,
  desired: Desired | undefined,
  reading: Reading | undefined,
): { next?: InstanceRecord; finding?: string } {
  if (!reading) return { next: record };
  if (reading.answer === 'gone') return { finding: 'read says it is gone, so it is no longer on record' };
  if (reading.answer === 'stale') {
    return { next: record, finding: 'read says it is stale, which only an apply can mend' };
  }
  const recipe = recipeFor(record, desired);
  const drift = isSameRead(recipe, record) ? compareWithBaseline(record, reading.result) : undefined;
  // A baseline is only good for the read that gave it.
  const next = {
    ...withBaseline(record, reading.result),
    scripts: { ...record.scripts, read: recipe.scripts.read },
    settings: { ...record.settings, ...pick(recipe.settings, ['capture', 'sensitive']) },
  };
  return { next, finding: drift && `accepted that ${describeDrift(drift, recipe.settings.sensitive === true)}` };
}

/** Only outputs on record are brought up to date: adding and dropping them is the apply's business. */
async function refreshOutputs(tools: Tools, records: ReadonlyMap<string, InstanceRecord>): Promise<Diagnostic[]> {
  const { configuration, state } = tools.run;
  const names = Object.keys(state.current.outputs);
  if (names.length === 0) return [];
  const view = new RecordedView(configuration, records, tools.readData);
  const { values } = await walkOutputs(view.walk);
  await storeOutputs(
    state,
    new Map(names.map((name) => [name, values.has(name) ? (values.get(name) ?? null) : UNKNOWN])),
  );
  return view.problems;
}
