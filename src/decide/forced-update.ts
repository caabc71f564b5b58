import type { Address } from '../model/address.ts';
import type { Desired } from '../model/desired.ts';
import { UserError } from '../model/diagnostic.ts';
import { shellQuote } from '../model/util/text.ts';
import { isCovered } from './graph/targeting.ts';
import { updaterOf } from './scripts.ts';

/** `--update` never replaces. A resource that cannot be updated is passed over in a module, and is an error if named. */
export function isUpdateForced(patterns: readonly Address[] | undefined, desired: Desired): boolean {
  const { address, location } = desired;
  if (!patterns || !isCovered(patterns, address)) return false;
  if (updaterOf(desired) || desired.always) return true;
  const namingBlocks = patterns.filter(({ block }) => block);
  if (!isCovered(namingBlocks, address)) return false;
  throw new UserError({
    code: 'usage',
    message: `--update names ${address}, which has no script that updates.`,
    hint: `Add "update", or "idempotent: true" if "create" is safe to repeat. Or pass --replace ${shellQuote(address)}.`,
    address,
    location,
  });
}
