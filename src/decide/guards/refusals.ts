// The changes that shellform refuses to make. Each error names the ways out.
import type { Desired } from '../../model/desired.ts';
import type { Diagnostic, Location } from '../../model/diagnostic.ts';
import type { InstanceRecord } from '../../model/record.ts';
import { shellQuote } from '../../model/util/text.ts';
import type { Decision } from '../decide.ts';
import { recipeFor } from '../scripts.ts';

export function foundAfterFailure(desired: Desired, record: InstanceRecord | undefined): Diagnostic {
  const { address, location } = desired;
  const word = shellQuote(address);
  return {
    code: 'unresolved',
    message: `${address} exists, but ${record?.cause ?? 'its create failed'}: the object may be half made, or someone else's.`,
    hint:
      `If it is yours, keep it with "shellform import ${word}", or make it anew with --delete-failed. ` +
      `If it is not, change the spec so that it makes another, and run "shellform state rm ${word}".`,
    address,
    location,
  };
}

export function removedAfterFailure(address: string, record: InstanceRecord): Diagnostic {
  const word = shellQuote(address);
  return {
    code: 'unresolved',
    message: `${address} stays on record, because ${record.cause ?? 'its create failed'}: what it left may be someone else's.`,
    hint:
      'If it is yours, run again with --delete-failed to run its delete script. ' +
      `If it is not, or nothing was made, forget it with "shellform state rm ${word}". ` +
      `To keep it, leave it in the spec and run "shellform import ${word}".`,
    address,
  };
}

/** The error for running an instance's `delete`, if it has `prevent_destroy` on record or in the spec. */
export function protectionErrors(
  action: 'delete' | 'replace',
  address: string,
  record: InstanceRecord | undefined,
  desired: Desired | undefined,
): Diagnostic[] {
  if (!(record ? recipeFor(record, desired) : desired)?.settings.prevent_destroy) return [];
  const lift = desired
    ? 'set "prevent_destroy: false" on it'
    : 'put it back in the spec with "prevent_destroy: false" and "enabled: false"';
  const other =
    action === 'delete'
      ? 'To keep the object and stop managing it, list it under "forget".'
      : 'Or undo what replaces it.';
  const message = `${address} would be ${action}d, but it has prevent_destroy.`;
  const call = address.startsWith('module.') ? ', or do so for the module call if that has it' : '';
  const hint = `To go ahead, ${lift}${call}. ${other}`;
  return [{ code: 'prevent_destroy', message, hint, address, location: desired?.location }];
}

/** `origin` is the address that `moved_from` names, and `address` the one under which the instance is on record. */
export function movedToMissingKey(origin: string, address: string, to: string, location?: Location): Diagnostic {
  return {
    code: 'invalid_spec',
    message: `${origin} would move to ${to}, but the spec has no ${to}, so it would be deleted.`,
    hint:
      `Give it its new key with "moved_from: {NEW_KEY: ${JSON.stringify(origin)}}", or with "shellform state mv ${shellQuote(address)} NEW_ADDRESS". ` +
      'To have it deleted, take it out of moved_from.',
    address,
    location,
  };
}

export function beyondPlan({ address, location }: Desired, { action, reasons }: Decision): Diagnostic {
  const message = `${address} now needs more than the plan showed: ${action} (${reasons.join('; ')}).`;
  const hint = 'It was left as it is. Run apply again to see and approve that.';
  return { code: 'stale_plan', message, hint, address, location };
}
