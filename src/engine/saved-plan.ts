import { createHash } from 'node:crypto';
import type { MarkedResult, Reading } from '../decide/facts.ts';
import { dependencyNames } from '../decide/graph/dependencies.ts';
import { blockOf, declarationOf, formatAddress, parseAddress } from '../model/address.ts';
import { UserError } from '../model/diagnostic.ts';
import type { Guard } from '../model/guard.ts';
import type { Plan } from '../model/plan.ts';
import { type ProjectMark, type RecordedOutput, type State, secretReferencesOf } from '../model/record.ts';
import { compareText, type Dict } from '../model/util/dict.ts';
import { isJsonObject, type Json, stringifyJson, tryParseJson } from '../model/util/json.ts';
import { append, mapValues, remember } from '../model/util/maps.ts';
import { listSome } from '../model/util/text.ts';
import { isList, isMap, UNKNOWN, unwrap, type Value } from '../model/value.ts';
import { declaredSecrets } from './configuration/declared-secrets.ts';
import type { SavedFiles } from './configuration/files.ts';
import { toRecorded } from './plan/outputs.ts';
import { makePlan } from './plan/plan.ts';
import type { Planned } from './plan/planned.ts';
import type { Run } from './run.ts';

const FORMAT_VERSION = 2;

/** All that a plan was made from. Applying it plans again from these, so there is one way to apply. */
export interface SavedPlan {
  readonly shellform_plan: number;
  /** Relative to the folder in which it was made. */
  readonly spec: { readonly path: string; readonly exists: boolean };
  /** Absent in format 1. */
  readonly project?: ProjectMark;
  /** `location` holds no credentials. A path is relative to the spec's folder. */
  readonly state: { readonly location: string; readonly lineage?: string; readonly serial: number };
  readonly options: {
    readonly destroy: boolean;
    readonly refresh: boolean;
    readonly delete_failed: boolean;
    readonly targets: readonly string[];
    readonly excludes: readonly string[];
    readonly replace: readonly string[];
    readonly update?: readonly string[];
    readonly time?: number;
    /** From the command line. The spec's own guard is among the files. */
    readonly guard?: Guard;
    readonly override_guard?: boolean;
  };
  readonly stage?: string;
  readonly vars: Dict<RecordedOutput>;
  readonly env: Dict<string | null>;
  readonly files: SavedFiles;
  readonly readings: Dict<Reading | null>;
  readonly data: Dict<MarkedResult>;
  /** Of the changes that it showed. */
  readonly digest: string;
  /** The plan as it was shown, masked. Only `show` uses it. */
  readonly shown?: Json;
}

export function serializePlan(
  planned: Planned,
  run: Run,
  origin: { spec: SavedPlan['spec']; project: ProjectMark; location: string; shown: Json | undefined },
): string {
  const { options, answers } = planned;
  const secretSources = dataUsedAsSecrets(run);
  const { vars, environment, files } = run.configuration;
  const { lineage, serial } = run.state.current;
  const saved: SavedPlan = {
    shellform_plan: FORMAT_VERSION,
    spec: origin.spec,
    project: origin.project,
    state: { location: origin.location, lineage, serial },
    options: {
      destroy: options.destroy,
      refresh: options.refresh,
      delete_failed: options.deleteFailed,
      targets: options.targets.map(formatAddress),
      excludes: options.excludes.map(formatAddress),
      replace: options.replace.map(formatAddress),
      update: options.update?.map(formatAddress),
      time: options.time,
      guard: options.guard,
      override_guard: options.overrideGuard,
    },
    vars: Object.fromEntries(mapValues(vars, toRecorded)),
    stage: environment.stage,
    shown: origin.shown,
    env: environment.save(),
    files: files.save(),
    readings: Object.fromEntries(answers.readings),
    data: Object.fromEntries([...answers.data].filter(([address]) => !secretSources.has(declarationOf(address)))),
    digest: digestOf(planned.plan),
  };
  return `${stringifyJson({ ...saved, checksum: sha256(stringifyJson(saved)) }, 2)}\n`;
}

/** These are left out of a saved plan, and read again when it is applied. */
function dataUsedAsSecrets({ configuration, state }: Run): Set<string> {
  const { dataSources } = declaredSecrets(configuration.spec.root);
  for (const { settings } of state.current.resources.values()) {
    for (const secret of secretReferencesOf(settings)) {
      if ('from' in secret) dataSources.add(declarationOf(secret.from));
    }
  }
  return dataSources;
}

export function parsePlan(text: string, name: string): SavedPlan {
  const json = tryParseJson(text);
  const hint = `Make one with "shellform plan --out FILE".`;
  if (!isJsonObject(json) || typeof json.shellform_plan !== 'number') {
    throw invalid(`${name} is not a saved plan.`, `${hint} To name a spec, use -f.`);
  }
  if (json.shellform_plan > FORMAT_VERSION) {
    throw invalid(`${name} was saved by a newer shellform.`, 'Apply it with the version that made it.');
  }
  const { checksum, ...saved } = json;
  if (checksum !== sha256(stringifyJson(saved))) throw invalid(`${name} is damaged, or was edited.`, hint);
  return saved as unknown as SavedPlan;
}

function invalid(message: string, hint: string): UserError {
  return new UserError({ code: 'invalid_plan', message, hint });
}

/** Plans again from what was saved. Refuses unless that gives the very plan that was reviewed. */
export async function replayPlan(run: Run, saved: SavedPlan): Promise<Planned> {
  checkState(saved, run.state.current);
  const changed = run.configuration.files.changedOnDisk();
  if (changed.length > 0) throw stale(`watched files have changed since it was made: ${listSome(changed)}`);
  const { destroy, refresh, delete_failed: deleteFailed, targets, excludes, replace, time } = saved.options;
  const patterns = {
    targets: targets.map(parseAddress),
    excludes: excludes.map(parseAddress),
    replace: replace.map(parseAddress),
    update: saved.options.update?.map(parseAddress),
  };
  const limits = { guard: saved.options.guard, overrideGuard: saved.options.override_guard };
  const answers = { readings: new Map(Object.entries(saved.readings)), data: new Map(Object.entries(saved.data)) };
  const planned = await makePlan(run, { destroy, refresh, deleteFailed, time, ...patterns, ...limits }, answers);
  if (planned.plan.errors.length > 0) throw new UserError(planned.plan.errors);
  const isOlder = saved.options.time === undefined;
  const digest = isOlder ? digestOf(withModuleKeys(planned), Infinity) : digestOf(planned.plan);
  if (digest !== saved.digest && !run.signal.aborted) {
    throw stale(`it ${isOlder ? 'was saved by an older shellform, and ' : ''}no longer comes to the same changes`);
  }
  return planned;
}

function checkState({ state: then }: SavedPlan, now: State): void {
  if (then.lineage !== undefined && then.lineage !== now.lineage) throw stale('it was made for another state');
  if (then.serial !== now.serial || then.lineage !== now.lineage) {
    throw stale('the state has changed since it was made, perhaps because it has been applied already');
  }
}

function stale(why: string): UserError {
  const hint = 'Nothing was changed. Plan again.';
  return new UserError({ code: 'stale_plan', message: `The saved plan is stale: ${why}.`, hint });
}

/** The plan as an older shellform made it, which listed a dependency on a repeated module key by key. */
function withModuleKeys({ plan, instances }: Planned): Plan {
  const blocks = new Map<string, string[]>();
  for (const block of new Set(Array.from(instances.keys(), blockOf))) {
    for (const name of dependencyNames(block)) append(blocks, name, block);
  }
  const changes = plan.changes.map((change) => {
    const names = change.after?.get('dependencies') ?? null;
    if (!isList(names)) return change;
    const spelled = [...new Set(names.flatMap((name) => blocks.get(String(name)) ?? name))].sort();
    return { ...change, after: new Map(change.after).set('dependencies', spelled) };
  });
  return { ...plan, changes };
}

function digestOf({ changes, deferred, outputs }: Plan, largeMap = LARGE_MAP): string {
  const hash = createHash('sha256');
  for (const { address, action, conditional, after } of changes.toSorted(byAddress)) {
    hash.update(stringifyJson([address, action, conditional, flatten(after, largeMap)]));
  }
  for (const { address, recorded } of deferred.toSorted(byAddress))
    hash.update(stringifyJson([address, recorded.toSorted()]));
  for (const { name, after = null } of outputs) hash.update(stringifyJson([name, flatten(after, largeMap)]));
  return hash.digest('hex');
}

/** Instances may share a map this large, such as their watched files. It is hashed once. */
const LARGE_MAP = 1000;
const digests = new WeakMap<object, string>();

/** The digest of a plan that was saved earlier must not depend on the order in which a plan is shown. */
function byAddress(left: { address: string }, right: { address: string }): number {
  return compareText(left.address, right.address);
}

function flatten(marked: Value, largeMap: number): unknown {
  const value = unwrap(marked);
  if (isList(value)) return value.map((item) => flatten(item, largeMap));
  if (!isMap(value)) return value === UNKNOWN ? '\0unknown' : value;
  const entries = (): object => Object.fromEntries(mapValues(value, (item) => flatten(item, largeMap)));
  return value.size < largeMap ? entries() : remember(digests, value, () => sha256(stringifyJson(entries())));
}

function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
