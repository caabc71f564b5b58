import type { Desired } from '../model/desired.ts';
import type { InstanceRecord, Scripts, Settings } from '../model/record.ts';
import { keysOfBoth, own } from '../model/util/dict.ts';
import { sameJson } from '../model/util/json.ts';
import { keysWhere } from '../model/util/maps.ts';
import { listSome } from '../model/util/text.ts';
import { SETTING_FIELDS } from '../spec/fields/table.ts';
import { takesOverAddress } from './connections.ts';
import { type Cause, certainly, possibly } from './facts.ts';
import { keepIgnored, sameInputNames } from './inputs.ts';

/** The settings that belong with the text of a script. */
export const SCRIPT_SETTINGS = keysWhere(SETTING_FIELDS, ({ afterEdit }) => afterEdit === 'with-scripts');

/** The settings whose edits apply at once, even to a recorded script. */
const IMMEDIATE_SETTINGS = keysWhere(SETTING_FIELDS, ({ afterEdit }) => afterEdit === 'edited');

/** The script that can bring an existing object in line with new inputs. */
export function updaterOf({ scripts, settings }: Desired): 'update' | 'create' | undefined {
  if (scripts.update !== undefined) return 'update';
  return settings.idempotent ? 'create' : undefined;
}

export function isEdited(name: 'create' | 'update', desired: Desired, record: InstanceRecord): boolean {
  if (desired.ignoreChanges.includes('scripts')) return false;
  const [now, before] = [desired.scripts[name], record.scripts[name]];
  // Adding an `update`, or removing either script, is no edit: it only changes what can be done later.
  return now !== before && now !== undefined && (before !== undefined || name === 'create');
}

/** These update a resource that can be updated. They never replace one: a helper is shared, and its edit may be for another. */
export function helperCauses({ settings, unknownSettings, ignoreChanges }: Desired, record: InstanceRecord): Cause[] {
  if (ignoreChanges.includes('scripts')) return [];
  if (unknownSettings.includes('helpers')) return [possibly('helpers may change')];
  if (settings.helpers === record.settings.helpers) return [];
  const [now = {}, before = {}] = [settings.helpers, record.settings.helpers];
  const edited = keysOfBoth(now, before).filter((path) => own(now, path) !== own(before, path));
  return edited.length > 0 ? [certainly(`helpers changed: ${listSome(edited)}`)] : [];
}

/** Whether its `create` was edited and no rule acts on that. The plan then shows a notice until the user chooses. */
export function awaitsChoice(desired: Desired, record: InstanceRecord): boolean {
  const isActedOn = updaterOf(desired) !== undefined || desired.always || desired.replaceOn.includes('scripts');
  return !isActedOn && isEdited('create', desired, record);
}

/** How to read or delete an instance on record. Its inputs are always the recorded ones. */
export interface Recipe {
  readonly scripts: Scripts;
  readonly settings: Settings;
  readonly fromSpec: boolean;
}

/**
 * Uses the spec's `read` and `delete` only if `create` and the names of the inputs are as on record.
 * Otherwise they may be written for a different object than the one that was made.
 */
export function recipeFor(record: InstanceRecord, desired: Desired | undefined): Recipe {
  const recorded = record.settings;
  if (!desired) return { scripts: record.scripts, settings: recorded, fromSpec: false };
  const fromSpec =
    desired.ignoreChanges.includes('scripts') ||
    (desired.scripts.create === record.scripts.create &&
      sameInputNames(keepIgnored(desired, record).inputs, record.inputs));
  const wanted = knownSettings(desired, recorded);
  const isSameHost =
    wanted.connection?.host === recorded.connection?.host || takesOverAddress(wanted.connection, recorded.connection);
  const settings: Settings = {
    ...recorded,
    ...(fromSpec ? pick(wanted, SCRIPT_SETTINGS) : {}),
    ...pick(wanted, IMMEDIATE_SETTINGS),
    // The settings that the field table marks as `combined`:
    secrets: fromSpec ? wanted.secrets : { ...recorded.secrets, ...wanted.secrets },
    connection: isSameHost ? wanted.connection : recorded.connection,
    sensitive: eitherSensitive(recorded.sensitive, wanted.sensitive),
    prevent_destroy: desired.liftsProtection ? undefined : (wanted.prevent_destroy ?? recorded.prevent_destroy),
    delete_last: wanted.delete_last ?? recorded.delete_last,
  };
  return { scripts: fromSpec ? desired.scripts : record.scripts, settings, fromSpec };
}

/** Whether the instance's recipe has this script. Without `delete`, deleting it only drops its record. */
export function hasScript(name: 'read' | 'delete', record: InstanceRecord, desired: Desired | undefined): boolean {
  // Spares working out a recipe for each of the many instances that have no such script.
  if ((record.scripts[name] ?? desired?.scripts[name]) === undefined) return false;
  return recipeFor(record, desired).scripts[name] !== undefined;
}

/** Whether the baseline came from the `read` that this recipe runs. */
export function isSameRead({ scripts, settings }: Omit<Recipe, 'fromSpec'>, record: InstanceRecord): boolean {
  const { capture, helpers } = record.settings;
  return scripts.read === record.scripts.read && settings.capture === capture && sameJson(settings.helpers, helpers);
}

/** The spec's settings, with the recorded ones standing in for those not known yet. */
export function knownSettings(desired: Desired, recorded: Settings): Settings {
  if (desired.unknownSettings.length === 0) return desired.settings;
  return { ...desired.settings, ...pick(recorded, desired.unknownSettings) };
}

/** Names that are absent come out undefined, so that spreading the result clears them. */
export function pick(settings: Settings, names: readonly (keyof Settings)[]): Settings {
  return Object.fromEntries(names.map((name) => [name, settings[name]]));
}

function eitherSensitive(left: Settings['sensitive'], right: Settings['sensitive']): Settings['sensitive'] {
  if (left === true || right === true) return true;
  return left && right ? [...new Set([...left, ...right])] : (left ?? right);
}
