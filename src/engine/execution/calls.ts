import { randomBytes } from 'node:crypto';
import { recipeFor } from '../../decide/scripts.ts';
import type { Desired } from '../../model/desired.ts';
import type { Connection, Inputs, InstanceRecord, ScriptName, Settings } from '../../model/record.ts';
import type { JsonObject } from '../../model/util/json.ts';
import { shellQuote } from '../../model/util/text.ts';
import { hiddenInRecord } from '../walk/values.ts';

/** A script to run, with its inputs and settings as a record holds them. `jobFor` turns it into a runner's job. */
export interface ScriptCall {
  readonly address: string;
  readonly action: ScriptName;
  readonly script: string;
  readonly id: string;
  readonly inputs: Inputs;
  readonly settings: Settings;
  /** Undefined for a first create. */
  readonly outputs: JsonObject | undefined;
  /** For an update. */
  readonly previous?: Inputs;
  /** The instance in the spec, if it is there. */
  readonly desired: Desired | undefined;
  /** True if the script comes from the state, so that editing the spec does not change it. */
  readonly isRecorded?: boolean;
  /** The connection on record, if the script acts on an instance that has one. */
  readonly recordedConnection?: Connection;
  /** For a `read`: something that it depends on has just changed, and may have made its host anew. */
  readonly mayBeOnNewHost?: boolean;
  /** Sensitive texts that it is given. An output that repeats one is sensitive too. */
  readonly hidden: readonly string[];
}

export function newId(): string {
  return randomBytes(8).toString('hex');
}

/** A script of the spec, with the spec's inputs, which must be known. A data source has no record. */
export function specCall(action: ScriptName, script: string, desired: Desired, record?: InstanceRecord): ScriptCall {
  const { address, settings, sensitiveTexts } = desired;
  const { id = '', outputs = {} } = record ?? {};
  const hidden = record ? [...sensitiveTexts, ...hiddenInRecord(record)] : sensitiveTexts;
  return { address, action, script, id, inputs: desired.inputs as Inputs, settings, outputs, desired, hidden };
}

/** The `read` or `delete` of an instance on record; undefined if it has none. */
export function recordedCall(
  action: 'read' | 'delete',
  address: string,
  record: InstanceRecord,
  desired: Desired | undefined,
): ScriptCall | undefined {
  // Spares working out a recipe for each of the many instances that have no such script.
  if ((record.scripts[action] ?? desired?.scripts[action]) === undefined) return undefined;
  const recipe = recipeFor(record, desired);
  const script = recipe.scripts[action];
  return script === undefined ? undefined : callOnRecord(action, script, address, record, desired, recipe);
}

/** Any script, with the recorded inputs and outputs and the settings that `read` and `delete` get. */
export function callOnRecord(
  action: ScriptName,
  script: string,
  address: string,
  record: InstanceRecord,
  desired: Desired | undefined,
  { settings, fromSpec } = recipeFor(record, desired),
): ScriptCall {
  const { id, inputs, outputs } = record;
  const hidden = [...hiddenInRecord(record), ...(desired?.sensitiveTexts ?? [])];
  const onRecord = { isRecorded: !fromSpec, recordedConnection: record.settings.connection };
  return { address, action, script, id, inputs, settings, outputs, desired, hidden, ...onRecord };
}

/** The hint for a recorded script that fails. */
export function recordedWaysOut(address: string, script: string, desired: Desired | undefined): string {
  const fix = desired
    ? `add "ignore_changes: [scripts]" to use the spec's ${script}`
    : `put the resource back in the spec with a fixed ${script}, "enabled: false" and "ignore_changes: [scripts]"`;
  return `This script comes from the state. Either ${fix}, or give the object up with "shellform state rm ${shellQuote(address)}".`;
}
