import type { Desired, DesiredInputs } from '../model/desired.ts';
import { INPUT_KINDS, type InputKind, type Inputs, type InstanceRecord } from '../model/record.ts';
import { type Dict, filterDict, keysOfBoth, own } from '../model/util/dict.ts';
import { remember } from '../model/util/maps.ts';
import { listSome } from '../model/util/text.ts';
import { UNKNOWN } from '../model/value.ts';
import { takesOverAddress } from './connections.ts';
import { type Cause, certainly, possibly } from './facts.ts';

const NAMED_KINDS = ['environment', 'files', 'assets', 'triggers', 'update_triggers'] as const;
const NONE: Dict<never> = {};

// Many instances may share one long list of watched files, so each list is looked through only once.
const watchComparisons = new WeakMap<object, WeakMap<object, Cause[]>>();
const knownInputs = new WeakMap<object, boolean>();

/** The spec as it applies to an existing instance: an ignored input keeps its recorded value. */
export function keepIgnored(desired: Desired, record: InstanceRecord): Desired {
  if (desired.ignoreChanges.length === 0) return desired;
  const inputs = { ...desired.inputs };
  const sensitivePaths = [...desired.sensitivePaths];
  for (const kind of NAMED_KINDS) {
    const wanted = inputs[kind] ?? {};
    if (wanted === UNKNOWN) continue;
    const field = kind === 'update_triggers' ? 'triggers' : kind;
    const isIgnored = (name: string): boolean => desired.ignoreChanges.includes(`${field}.${name}`);
    const kept = filterDict(record.inputs[kind] ?? {}, (_, name) => isIgnored(name));
    const merged = { ...filterDict(wanted, (_, name) => !isIgnored(name)), ...kept };
    inputs[kind] = Object.keys(merged).length > 0 ? merged : undefined;
    const keptPaths = Object.keys(kept).map((name) => `${kind}.${name}`);
    sensitivePaths.push(...keptPaths.filter((path) => record.sensitive_paths?.includes(path)));
  }
  return { ...desired, inputs, sensitivePaths };
}

/** A null input and an absent one are alike: neither gives the script a value. */
export function inputCauses(desired: Desired, record: InstanceRecord, kinds: readonly InputKind[]): Cause[] {
  return kinds.flatMap((kind) => {
    const wanted = desired.inputs[kind] ?? NONE;
    const recorded = record.inputs[kind] ?? NONE;
    if (wanted === UNKNOWN) {
      return [possibly(kind === 'watch' ? 'watched files may change during the apply' : `${kind} may change`)];
    }
    if (kind === 'watch') {
      if (wanted === recorded) return [];
      const known = remember(watchComparisons, wanted, () => new WeakMap());
      return remember(known, recorded, () => watchCauses(wanted, recorded));
    }
    return differing(wanted, recorded).map((name) =>
      own(wanted, name) !== UNKNOWN ? certainly(`${kind}.${name} changed`) : possibly(`${kind}.${name} may change`),
    );
  });
}

function differing(wanted: Dict<unknown>, recorded: Dict<unknown>): string[] {
  const differs = (name: string): boolean => (own(wanted, name) ?? null) !== (own(recorded, name) ?? null);
  return keysOfBoth(wanted, recorded).filter(differs);
}

function watchCauses(wanted: Dict<unknown>, recorded: Dict<unknown>): Cause[] {
  const paths = differing(wanted, recorded);
  const changed = paths.filter((path) => own(wanted, path) !== UNKNOWN);
  const unknown = paths.filter((path) => own(wanted, path) === UNKNOWN);
  return [
    ...(changed.length > 0 ? [certainly(`watched files changed: ${listSome(changed)}`)] : []),
    ...(unknown.length > 0 ? [possibly(`watched files may change: ${listSome(unknown)}`)] : []),
  ];
}

export function hostCauses({ host, settings }: Desired, record: InstanceRecord): Cause[] {
  const recorded = record.settings.connection;
  if (host === recorded?.host || takesOverAddress(settings.connection, recorded)) return [];
  return [host === UNKNOWN ? possibly('connection.host may change') : certainly('connection.host changed')];
}

/** Names that are not known yet count as changed. */
export function sameInputNames(wanted: DesiredInputs, recorded: Inputs): boolean {
  return NAMED_KINDS.every((kind) => {
    const now = wanted[kind] ?? {};
    return now !== UNKNOWN && sameKeys(now, recorded[kind] ?? {});
  });
}

function sameKeys(left: Dict<unknown>, right: Dict<unknown>): boolean {
  const keys = Object.keys(left);
  return keys.length === Object.keys(right).length && keys.every((key) => Object.hasOwn(right, key));
}

/** Whether all its inputs and settings are known, so that its scripts could run now. */
export function isKnown(desired: Desired): boolean {
  return (
    desired.unknownSettings.length === 0 &&
    desired.shellform !== UNKNOWN &&
    desired.terraform !== UNKNOWN &&
    INPUT_KINDS.every((kind) => {
      const values = desired.inputs[kind] ?? NONE;
      return values !== UNKNOWN && remember(knownInputs, values, () => !Object.values(values).includes(UNKNOWN));
    })
  );
}
