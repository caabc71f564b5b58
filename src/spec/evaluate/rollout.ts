import { withKey } from '../../model/address.ts';
import { LIMITS } from '../../model/limits.ts';
import type { Rollout } from '../../model/rollout.ts';
import { sortNaturallyBy } from '../../model/util/natural-order.ts';
import { UNKNOWN, type Unknown, type Value } from '../../model/value.ts';
import type { Term } from '../declarations.ts';
import { FieldValue } from '../fields/field-value.ts';
import type { Instance } from './expand.ts';

/** Null stands for no rollout. */
export function rolloutLimit(term: Term, value: Value): number | null | Unknown {
  const field = new FieldValue('rollout', value, term, { dir: '.', prefix: '' });
  return field.plain === null || field.plain === UNKNOWN ? field.plain : field.integer(1, LIMITS.instances);
}

/** `value` is that of the `rollout` term of the block or module call at `address`. */
export function rolloutOf(
  address: string,
  term: Term,
  value: Value,
  instances: Iterable<Instance>,
): Rollout | undefined {
  const limit = rolloutLimit(term, value);
  if (limit === null) return undefined;
  // The entries of a map have no position, and so keep the natural order of their keys.
  const ordered = sortNaturallyBy(instances, ({ key = '' }) => key).sort(
    (left, right) => (left.position ?? 0) - (right.position ?? 0),
  );
  const units = ordered.map(({ key }) => withKey(address, key));
  return { limit: limit === UNKNOWN ? undefined : limit, units, location: term.location };
}
