// Instances and their differences as a plan shows them.
import type { Decision } from '../../decide/decide.ts';
import type { Drift } from '../../decide/drift.ts';
import type { GraphFacts } from '../../decide/graph/triggers.ts';
import { keepIgnored } from '../../decide/inputs.ts';
import { awaitsChoice, recipeFor } from '../../decide/scripts.ts';
import type { Desired, DesiredInputs } from '../../model/desired.ts';
import type { Change, Difference } from '../../model/plan.ts';
import {
  INPUT_KINDS,
  type InstanceRecord,
  type Result,
  SCRIPT_NAMES,
  type Scripts,
  type Settings,
} from '../../model/record.ts';
import { filterDict } from '../../model/util/dict.ts';
import type { Json } from '../../model/util/json.ts';
import { remember } from '../../model/util/maps.ts';
import { fromJson, sensitiveIf, UNKNOWN, type Value, type ValueMap } from '../../model/value.ts';
import { outputsValue, type Secrecy, textValue } from '../walk/values.ts';

interface Viewable {
  readonly inputs: DesiredInputs;
  readonly scripts: Scripts;
  readonly settings: Settings;
  readonly dependencies: readonly string[];
  readonly unknownSettings?: readonly string[];
}

/** A value that is sensitive in the record or in the spec is hidden both before and after. */
function secrecyAcross(record: InstanceRecord | undefined, desired: Desired | undefined): Secrecy {
  return {
    sensitive: record && recipeFor(record, desired).settings.sensitive,
    paths: [...(record?.sensitive_paths ?? []), ...(desired?.sensitivePaths ?? [])],
  };
}

/** Instances share their watched files, which may be many, and are never sensitive. */
const watchViews = new WeakMap<object, ValueMap>();
/** The same goes for the scripts of a block. */
const scriptViews = new WeakMap<Scripts, ValueMap>();

function viewOfScripts(scripts: Scripts): ValueMap {
  return new Map(SCRIPT_NAMES.flatMap((name) => (scripts[name] === undefined ? [] : [[name, scripts[name]]])));
}

function viewOf(instance: Viewable, { paths }: Secrecy): Map<string, Value> {
  const { inputs, scripts, settings, dependencies, unknownSettings = [] } = instance;
  const view = new Map<string, Value>();
  const section = (name: string, entries: readonly (readonly [string, Value | undefined])[]): void => {
    const present = entries.flatMap(([key, value]) =>
      value === undefined ? [] : [[key, sensitiveIf(paths.includes(`${name}.${key}`), value)] as const],
    );
    if (present.length > 0) view.set(name, new Map(present));
  };
  for (const kind of INPUT_KINDS) {
    const values = inputs[kind];
    if (values === UNKNOWN) view.set(kind, UNKNOWN);
    else if (values && kind === 'watch')
      view.set(
        kind,
        remember(watchViews, values, () => new Map(Object.entries(values))),
      );
    else if (values) section(kind, Object.entries(values));
  }
  const scriptsView = remember(scriptViews, scripts, () => viewOfScripts(scripts));
  if (scriptsView.size > 0) view.set('scripts', scriptsView);
  section('settings', [
    ...Object.entries(settings).map(([name, value]) => [name, settingValue(value)] as const),
    ...unknownSettings.map((name) => [name, UNKNOWN] as const),
  ]);
  if (dependencies.length > 0) view.set('dependencies', dependencies);
  return view;
}

/** Instances share their helpers, which may be large, so their views share them too. */
const settingValues = new WeakMap<object, Value>();

function settingValue(setting: unknown): Value | undefined {
  if (typeof setting !== 'object' || setting === null) return fromJson(setting as Json);
  // The round trip drops undefined properties.
  return remember(settingValues, setting, () => fromJson(JSON.parse(JSON.stringify(setting))));
}

export function recordView(record: InstanceRecord, desired: Desired | undefined): ValueMap {
  const secrecy = secrecyAcross(record, desired);
  return viewOf(record, secrecy)
    .set('id', record.id)
    .set('status', record.status)
    .set('outputs', outputsValue(record, secrecy))
    .set('text', textValue(record, secrecy));
}

export function changeFor(
  desired: Desired,
  record: InstanceRecord | undefined,
  decision: Decision,
  { links }: GraphFacts,
): Omit<Change, 'action'> {
  const isKept = record && ((decision.action !== 'replace' && decision.action !== 'create') || decision.awaitsRead);
  const wanted = isKept ? keepIgnored(desired, record) : desired;
  const scripts = isKept && awaitsChoice(desired, record) ? record.scripts : desired.scripts;
  return {
    address: desired.address,
    builtIn: builtInOf(desired),
    conditional: decision.conditional,
    reasons: decision.reasons,
    before: record ? recordView(record, desired) : null,
    after: viewOf({ ...wanted, scripts, dependencies: links.dependencies }, secrecyAcross(record, desired)),
    drift: record && decision.drift && driftDifference(decision.drift, record, desired),
  };
}

export function builtInOf(desired: Desired | undefined): string | undefined {
  return /^shellform:[a-z]+(?=\/|$)/.exec(desired?.location.file.name ?? '')?.[0];
}

export function driftDifference({ baseline, seen, keys }: Drift, record: InstanceRecord, desired: Desired): Difference {
  const { sensitive, paths } = secrecyAcross(record, desired);
  const secrecy = { sensitive, paths: [...paths, ...seen.marks] };
  const shown = (result: Result): Value =>
    keys.length === 0
      ? textValue(result, secrecy)
      : outputsValue({ text: '', outputs: filterDict(result.outputs, (_, key) => keys.includes(key)) }, secrecy);
  return { before: shown(baseline), after: shown(seen) };
}
