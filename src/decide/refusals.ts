// The errors by which shellform declines to guess. Each names the ways out.
import type { Desired } from '../model/desired.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import type { InstanceRecord } from '../model/record.ts';
import { shellQuote } from '../model/text.ts';

export function foundAfterFailure(desired: Desired, record: InstanceRecord | undefined): Diagnostic {
  const { address, location } = desired;
  const word = shellQuote(address);
  return {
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
    message: `${address} stays on record, because ${record.cause ?? 'its create failed'}: what it left may be someone else's.`,
    hint:
      'If it is yours, run again with --delete-failed to run its delete script. ' +
      `If it is not, or nothing was made, forget it with "shellform state rm ${word}". ` +
      `To keep it, leave it in the spec and run "shellform import ${word}".`,
    address,
  };
}

export function protectedFrom(action: 'delete' | 'replace', address: string, desired: Desired | undefined): Diagnostic {
  const lift = desired
    ? 'set "prevent_destroy: false" on it'
    : 'put it back in the spec with "prevent_destroy: false" and "enabled: false"';
  const other =
    action === 'delete'
      ? 'To keep the object and stop managing it, list it under "forget".'
      : 'Or undo what replaces it.';
  return {
    message: `${address} would be ${action}d, but it has prevent_destroy.`,
    hint: `To go ahead, ${lift}. ${other}`,
    address,
    location: desired?.location,
  };
}

/** A field shared by many instances fails alike in each: one of them tells it all. */
export function withoutRepeats(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = new Map<string, Diagnostic>();
  for (const diagnostic of diagnostics) {
    const { location, message, job } = diagnostic;
    const key = JSON.stringify([location?.file.name, location?.start, message, job]);
    if (!distinct.has(key)) distinct.set(key, diagnostic);
  }
  return [...distinct.values()];
}
