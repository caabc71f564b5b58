import type { Desired } from '../model/desired.ts';
import { type Inputs, type InstanceRecord, SCRIPT_NAMES } from '../model/record.ts';
import { type Dict, mapDict, own } from '../model/util/dict.ts';
import { sameJson } from '../model/util/json.ts';
import type { Links, MarkedResult, Reading } from './facts.ts';
import { keepIgnored } from './inputs.ts';
import { awaitsChoice, isSameRead, knownSettings, pick, recipeFor, SCRIPT_SETTINGS } from './scripts.ts';

/** An instance as the spec describes it, before any script has written anything. Its inputs must be known. */
export function newRecord(id: string, desired: Desired, links: Links): InstanceRecord {
  return {
    id,
    status: 'ready',
    text: '',
    outputs: {},
    scripts: desired.scripts,
    inputs: desired.inputs as Inputs,
    settings: desired.settings,
    sensitive_paths: sortedPaths(desired.sensitivePaths),
    dependencies: links.dependencies,
    revision: 0,
    seen_revisions: seenRevisions(links, {}),
  };
}

/** The record with all that the spec says, and all that its scripts wrote. Its inputs must be known. */
export function withSpec(record: InstanceRecord, desired: Desired, links: Links): InstanceRecord {
  const staysMarked = (path: string): boolean =>
    isResultPath(path) || desired.unknownSettings.some((name) => path === `settings.${name}`);
  return {
    ...record,
    scripts: desired.scripts,
    inputs: desired.inputs as Inputs,
    settings: knownSettings(desired, record.settings),
    sensitive_paths: sortedPaths([...desired.sensitivePaths, ...(record.sensitive_paths ?? []).filter(staysMarked)]),
    dependencies: links.dependencies,
    seen_revisions: seenRevisions(links, record.seen_revisions ?? {}),
  };
}

/** The record after a `record` action: it follows the spec, and no script runs. */
export function restate(record: InstanceRecord, desired: Desired, links: Links, reading?: Reading): InstanceRecord {
  const next = withSpec(record, keepIgnored(desired, record), links);
  if (awaitsChoice(desired, record)) return withScriptsOf(record, next);
  if (isSameRead(next, record)) return next;
  const ranNewRead = reading?.answer === 'present' && recipeFor(record, desired).fromSpec;
  return ranNewRead ? withBaseline(next, reading.result) : { ...next, baseline: undefined };
}

/** The record with other scripts, and the settings that belong with those. */
export function withScriptsOf({ scripts, settings }: Desired | InstanceRecord, record: InstanceRecord): InstanceRecord {
  return { ...record, scripts, settings: { ...record.settings, ...pick(settings, SCRIPT_SETTINGS) } };
}

/** Why a restated record differs, for the plan. */
export function differences(before: InstanceRecord, after: InstanceRecord): string[] {
  const reasons: string[] = [];
  const compare = (what: string, left: unknown, right: unknown): void => {
    if (!sameJson(left, right)) reasons.push(`${what} changed`);
  };
  for (const name of SCRIPT_NAMES) compare(`the ${name} script`, before.scripts[name], after.scripts[name]);
  for (const name of new Set([...Object.keys(before.settings), ...Object.keys(after.settings)])) {
    const label = name === 'dir' ? 'its folder' : name.replace(/_ms$/, '');
    compare(label, own(before.settings as Dict<unknown>, name), own(after.settings as Dict<unknown>, name));
  }
  compare('its unset inputs', before.inputs, after.inputs);
  compare('what is sensitive', before.sensitive_paths, after.sensitive_paths);
  compare('its dependencies', before.dependencies, after.dependencies);
  compare('what triggers it', before.seen_revisions, after.seen_revisions);
  return reasons;
}

/** Later results are merged over earlier ones, so that what only `create` knew survives. */
export function withResult(record: InstanceRecord, result: MarkedResult | undefined): InstanceRecord {
  if (!result) return record;
  const staysMarked = (path: string): boolean => {
    if (path === 'text') return result.text === record.text;
    const key = path.slice('outputs.'.length);
    const isWritten = isResultPath(path) && Object.hasOwn(result.outputs, key);
    return !isWritten || sameJson(result.outputs[key], own(record.outputs, key));
  };
  return {
    ...record,
    text: result.text,
    outputs: { ...record.outputs, ...result.outputs },
    sensitive_paths: sortedPaths([...(record.sensitive_paths ?? []).filter(staysMarked), ...result.marks]),
  };
}

export function withBaseline(record: InstanceRecord, result: MarkedResult | undefined): InstanceRecord {
  return { ...withResult(record, result), baseline: { text: result?.text ?? '', outputs: result?.outputs ?? {} } };
}

export function asReady(record: InstanceRecord): InstanceRecord {
  return { ...record, status: 'ready', cause: undefined, running: undefined };
}

/** The record of a create or update that has succeeded. If it has a `ready` script, that has yet to succeed. */
export function asChanged(record: InstanceRecord): InstanceRecord {
  if (record.scripts.ready === undefined) return asReady(record);
  return { ...asReady(record), status: 'waiting', cause: 'it has not been ready since its last change' };
}

export function isResultPath(path: string): boolean {
  return path === 'text' || path.startsWith('outputs.');
}

export function sortedPaths(paths: readonly string[]): string[] | undefined {
  return paths.length > 0 ? [...new Set(paths)].sort() : undefined;
}

/** A block's revision falls when its newest instance is deleted. What was seen of it does not, or the record would change. */
function seenRevisions({ revisions }: Links, seen: Dict<number>): Dict<number> | undefined {
  if (Object.keys(revisions).length === 0) return undefined;
  return mapDict(revisions, (revision, block) => Math.max(revision, own(seen, block) ?? 0));
}
