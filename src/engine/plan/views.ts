// Instances and their differences as a plan shows them.
import type { Decision } from '../../decide/decide.ts';
import type { Drift } from '../../decide/drift.ts';
import { expiryOf } from '../../decide/expiry.ts';
import { keepIgnored } from '../../decide/inputs.ts';
import { awaitsChoice, recipeFor, updaterOf } from '../../decide/scripts.ts';
import type { GraphFacts } from '../../decide/triggers.ts';
import type { Desired, DesiredInputs } from '../../model/desired.ts';
import { filterDict } from '../../model/dict.ts';
import type { Json } from '../../model/json.ts';
import { remember } from '../../model/maps.ts';
import type { Change, Difference, Notice } from '../../model/plan.ts';
import {
  INPUT_KINDS,
  type InstanceRecord,
  type Result,
  SCRIPT_NAMES,
  type Scripts,
  type Settings,
} from '../../model/record.ts';
import { shellQuote } from '../../model/text.ts';
import { fromJson, sensitiveIf, UNKNOWN, type Value, type ValueMap } from '../../model/value.ts';
import { outputsValue, type Secrecy, textValue } from '../walk/values.ts';

interface Subject {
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

function viewOf(
  { inputs, scripts, settings, dependencies, unknownSettings = [] }: Subject,
  { paths }: Secrecy,
): Map<string, Value> {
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
    ...Object.entries(settings).map(
      ([name, value]) => [name, value === undefined ? value : settingValue(value)] as const,
    ),
    ...unknownSettings.map((name) => [name, UNKNOWN] as const),
  ]);
  if (dependencies.length > 0) view.set('dependencies', dependencies);
  return view;
}

/** Instances share their helpers, which may be large, so their views share them too. */
const settingValues = new WeakMap<object, Value>();

function settingValue(setting: unknown): Value {
  if (typeof setting !== 'object' || setting === null) return fromJson(setting as Json);
  // The round trip drops undefined properties.
  const value = settingValues.get(setting) ?? fromJson(JSON.parse(JSON.stringify(setting)));
  settingValues.set(setting, value);
  return value;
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

function driftDifference(
  { baseline, seen, keys }: Drift,
  record: InstanceRecord,
  desired: Desired | undefined,
): Difference {
  const { sensitive, paths } = secrecyAcross(record, desired);
  const secrecy = { sensitive, paths: [...paths, ...seen.marks] };
  const shown = (result: Result): Value =>
    keys.length === 0
      ? textValue(result, secrecy)
      : outputsValue({ text: '', outputs: filterDict(result.outputs, (_, key) => keys.includes(key)) }, secrecy);
  return { before: shown(baseline), after: shown(seen) };
}

/** Differences that no script acts on until the user chooses how. */
export function noticesFor(
  desired: Desired,
  record: InstanceRecord,
  { action, conditional, drift }: Decision,
  now: number,
): Notice[] {
  const isNew = (action === 'replace' || action === 'create') && !conditional;
  if (isNew || updaterOf(desired)) return [];
  const { address } = desired;
  const choices = (replaceOn: string, ignored: string): string =>
    `Replace it once with --replace ${shellQuote(address)}, or each time with "replace_on: [${replaceOn}]"; ` +
    `set "idempotent: true" to run create again; add "ignore_changes: [${ignored}]"; or accept it with "shellform refresh".`;
  const notices: Notice[] = [];
  if (expiryOf(desired, record, now) === 'protected') {
    const message =
      'It has expired, but has no update script, and prevent_destroy forbids its replacement. ' +
      'Give it an update script, or set "prevent_destroy: false" for one apply.';
    notices.push({ address, kind: 'expired', message });
  }
  if (desired.always) return notices;
  if (drift) {
    const message = `It has drifted, and has no update script. ${choices('drift', 'outputs')}`;
    notices.push({ address, kind: 'drift', message, difference: driftDifference(drift, record, desired) });
  }
  if (awaitsChoice(desired, record)) {
    const message = `Its create script was edited, and it has no update script. ${choices('scripts', 'scripts')}`;
    const difference = { before: record.scripts.create ?? '', after: desired.scripts.create ?? '' };
    notices.push({ address, kind: 'script', message, difference });
  }
  if (record.status === 'updating') {
    const ways = `Give it an update script again, or replace it with --replace ${shellQuote(address)}.`;
    notices.push({
      address,
      kind: 'unfinished',
      message: `Its last update did not finish, and it has no update script. ${ways}`,
    });
  }
  return notices;
}
