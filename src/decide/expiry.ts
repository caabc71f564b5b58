// `expires_after`. The clock starts at a create or an import, and again at the update that renews the instance.
import type { Desired } from '../model/desired.ts';
import type { InstanceRecord } from '../model/record.ts';
import { recipeFor, updaterOf } from './scripts.ts';

/** `protected`: only a replacement could renew it, and `prevent_destroy` forbids that. */
export type Expiry = 'fresh' | 'expired' | 'protected';

export function expiryOf(desired: Desired, record: InstanceRecord, now: number): Expiry {
  const { expiresAfter } = desired;
  if (expiresAfter === undefined || record.renewed_at === undefined) return 'fresh';
  if (now < Date.parse(record.renewed_at) + expiresAfter) return 'fresh';
  return !updaterOf(desired) && recipeFor(record, desired).settings.prevent_destroy ? 'protected' : 'expired';
}

/** A record from format 1, or from another tool, has no time to count from. */
export function lacksClock(desired: Desired, record: InstanceRecord): boolean {
  return desired.expiresAfter !== undefined && record.renewed_at === undefined;
}

export function renewed(record: InstanceRecord, now: number): InstanceRecord {
  return { ...record, renewed_at: new Date(now).toISOString() };
}
