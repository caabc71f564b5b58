// Registers the secrets that a run meets, so that they are masked before any script can print them.
import type { Records } from '../../decide/graph/record-graph.ts';
import type { Desired } from '../../model/desired.ts';
import { type InstanceRecord, type Settings, secretReferencesOf } from '../../model/record.ts';
import { own } from '../../model/util/dict.ts';
import type { Run } from '../run.ts';
import { hiddenInRecord } from './values.ts';

type RunParts = Pick<Run, 'observer' | 'machine'>;

/** Call for each record when a state is opened. */
export function concealRecord(context: RunParts, record: InstanceRecord): void {
  conceal(context, hiddenInRecord(record), record.settings);
  // An update that was cut off keeps its new inputs and settings apart.
  const target = record.running?.target;
  if (target) concealRecord(context, { ...target, text: '', outputs: {} });
}

/** Gives the function that a walk calls for each resource or data source that it evaluates. */
export function resourceConcealer(run: Run, records: Records): (desired: Desired) => void {
  return ({ address, sensitiveTexts, settings }) => {
    // The spec may call an output sensitive that the record does not yet.
    const record = settings.sensitive && records.get(address);
    conceal(run, [...sensitiveTexts, ...(record ? hiddenInRecord(record, settings.sensitive) : [])], settings);
  };
}

function conceal({ observer, machine }: RunParts, texts: readonly string[], settings: Settings): void {
  // Every script inherits the environment, not only those that name one of its variables as a secret.
  const inherited = secretReferencesOf(settings).flatMap(
    (each) => ('env' in each && own(machine.variables, each.env)) || [],
  );
  for (const text of [...texts, ...inherited]) observer.conceal(text);
}
