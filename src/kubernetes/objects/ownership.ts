// The server notes in `metadata.managedFields` who set each field. A field goes only when its last owner drops it.
import { keysOfBoth } from '../../model/util/dict.ts';
import { type JsonObject, sameJson, stringifyJson } from '../../model/util/json.ts';
import { FIELD_MANAGER, PATCH_MANAGER } from '../api/channel.ts';
import { at, itemsAt, objectAt, textAt } from '../json.ts';
import { ID_ANNOTATION } from './manifest.ts';

/** These wrote the whole object from a manifest, which shellform's now succeeds. */
const PREDECESSORS: readonly unknown[] = ['kubectl-client-side-apply', 'helm', PATCH_MANAGER];
/** These may have written only a part of it, so they give up only the fields that shellform sets too. */
const CO_OWNERS: readonly unknown[] = ['kubectl', 'kubectl-create', 'before-first-apply', ...PREDECESSORS];

export function ownerOf(live: JsonObject | undefined): string | undefined {
  return textAt(live, 'metadata', 'annotations', ID_ANNOTATION);
}

/**
 * Whoever changes or removes a field takes it from its manager, so an unchanged fingerprint means no drift.
 * States hold it, so it stays what version 0.1 computed: `cksum` of the owner and of shellform's entries.
 */
export function fingerprintOf(live: JsonObject): string {
  const entries = itemsAt(live, 'metadata', 'managedFields').filter(({ manager }) => manager === FIELD_MANAGER);
  const bytes = Buffer.from((ownerOf(live) ?? '') + entries.map((entry) => stringifyJson(entry)).join(' '));
  let sum = 0;
  const add = (byte: number): void => {
    sum ^= byte << 24;
    for (let bit = 0; bit < 8; bit++) sum = sum < 0 ? (sum << 1) ^ 0x04c11db7 : sum << 1;
  };
  bytes.forEach(add);
  for (let length = bytes.length; length > 0; length >>>= 8) add(length & 0xff);
  return `${~sum >>> 0}-${bytes.length}`;
}

/**
 * The object's `managedFields` once earlier tools have handed their fields to shellform, or undefined if there is
 * nothing to hand over. A Secret keeps the keys that only Helm set, since a chart may have generated them.
 */
export function afterHandOver(live: JsonObject, isSecret: boolean): JsonObject[] | undefined {
  const entries = itemsAt(live, 'metadata', 'managedFields');
  const ours = entries.find(({ manager, operation }) => manager === FIELD_MANAGER && operation === 'Apply');
  if (!ours) return undefined;
  let fields = objectAt(ours, 'fieldsV1');
  const others = entries.flatMap((entry) => {
    if (entry === ours) return [];
    if (entry.subresource || !CO_OWNERS.includes(entry.manager)) return [entry];
    if (PREDECESSORS.includes(entry.manager) && !(isSecret && entry.manager === 'helm')) {
      fields = union(fields, objectAt(entry, 'fieldsV1'));
      return [];
    }
    return [{ ...entry, fieldsV1: subtract(objectAt(entry, 'fieldsV1'), objectAt(ours, 'fieldsV1')) }];
  });
  const before = entries.filter((entry) => entry !== ours);
  return sameJson(others, before) ? undefined : [{ ...ours, fieldsV1: fields }, ...others];
}

function union(left: JsonObject, right: JsonObject): JsonObject {
  return Object.fromEntries(
    keysOfBoth(left, right).map((key) => [key, union(objectAt(left, key), objectAt(right, key))]),
  );
}

/** In a set of fields, `{}` stands for a single field. */
function subtract(theirs: JsonObject, ours: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.keys(theirs).flatMap((key) => {
      if (at(ours, key) === undefined) return [[key, objectAt(theirs, key)]];
      const rest = subtract(objectAt(theirs, key), objectAt(ours, key));
      return Object.keys(rest).length > 0 ? [[key, rest]] : [];
    }),
  );
}
