import { without } from '../decide/graph/record-graph.ts';
import { isCovered, isTargeted, type Selection } from '../decide/graph/targeting.ts';
import { acceptEditedCreate, acceptReading } from '../decide/refresh.ts';
import { type Diagnostic, diagnosticsOf, UserError, withoutRepeats } from '../model/diagnostic.ts';
import type { InstanceRecord } from '../model/record.ts';
import { sameJson } from '../model/util/json.ts';
import { sortNaturallyBy } from '../model/util/natural-order.ts';
import { valueOrUnknown } from '../model/value.ts';
import { storeFindings, storeOutputs } from './apply/apply.ts';
import { recordedCall } from './execution/calls.ts';
import { recoverRecords } from './execution/crash-recovery.ts';
import type { DataSources } from './execution/data-sources.ts';
import { startExecution } from './execution/execution.ts';
import { checkPatterns } from './plan/patterns.ts';
import type { Run } from './run.ts';
import { RecordedView } from './walk/recorded-view.ts';
import { walkOutputs } from './walk/traversal.ts';

export interface Refreshed {
  /** What was found or accepted, sorted by address. */
  readonly findings: readonly { readonly address: string; readonly finding: string }[];
  readonly errors: readonly Diagnostic[];
}

/** Accepts what `read` sees as the new baseline. It changes the state and no object. */
export async function refresh(run: Run, selection: Selection): Promise<Refreshed> {
  const { configuration, observer } = run;
  const records = recoverRecords(run);
  const mistakes = checkPatterns({ ...selection, replace: [] }, configuration.spec.root, records);
  if (mistakes.length > 0) throw new UserError(mistakes);
  const { reader, dataSources } = startExecution(run, records);
  const view = new RecordedView(run, new Map(records));
  const isSelected = (address: string): boolean =>
    isTargeted(selection, address) && !isCovered(selection.excludes, address);
  const chosen = [...records].filter(([address, { status }]) => status === 'ready' && isSelected(address));
  const findings: { address: string; finding: string }[] = [];
  const gone = new Set<string>();
  const errors: Diagnostic[] = [];

  const refreshOne = async (address: string, before: InstanceRecord): Promise<void> => {
    const desired = await view.desiredFor(address);
    const record = acceptEditedCreate(before, desired);
    const call = recordedCall('read', address, record, desired);
    const { next, finding } = acceptReading(record, desired, call && (await reader.read(call)));
    if (!next) gone.add(address);
    else if (!sameJson(next, before)) records.set(address, next);
    const told = [...(record === before ? [] : ['accepted the edited create script']), ...(finding ? [finding] : [])];
    if (told.length > 0) findings.push({ address, finding: told.join('; ') });
  };

  const total = chosen.filter(([, { scripts }]) => scripts.read).length;
  observer.emit({ type: 'phase-started', phase: 'refresh', total });
  try {
    await Promise.all(
      chosen.map((entry) => refreshOne(...entry).catch((error: unknown) => errors.push(...diagnosticsOf(error)))),
    );
    await storeFindings(run, { records: without(records, gone) });
    errors.push(...(await refreshOutputs(run, dataSources)));
  } finally {
    observer.emit({ type: 'phase-finished', phase: 'refresh' });
  }
  return { findings: sortNaturallyBy(findings, ({ address }) => address), errors: withoutRepeats(errors) };
}

/** Only outputs on record are brought up to date: only an apply adds or drops one. */
async function refreshOutputs(run: Run, dataSources: DataSources): Promise<Diagnostic[]> {
  const { state } = run;
  const names = Object.keys(state.current.outputs);
  if (names.length === 0) return [];
  const view = new RecordedView(run, state.current.resources, dataSources.valueFor);
  const { values } = await walkOutputs(view.walk);
  await storeOutputs(state, new Map(names.map((name) => [name, valueOrUnknown(values, name)])));
  return view.problems;
}
