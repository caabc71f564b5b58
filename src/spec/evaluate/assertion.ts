import type { Scope } from '../../expr/expression.ts';
import { diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import { holdsSensitive, holdsUnknown } from '../../model/value.ts';
import type { Assertion, Term } from '../declarations.ts';
import { evaluateField } from './terms.ts';

/**
 * Throws a UserError if the assertion is false, or cannot be evaluated. `owner` is the instance or the module
 * instance that has it, and is empty for the root spec.
 */
export function checkAssertion({ that, message }: Assertion, scope: Scope, owner: string): 'holds' | 'unknown' {
  const condition = evaluateField('that', that, scope);
  if (holdsUnknown(condition.value)) return 'unknown';
  if (condition.boolean()) return 'holds';
  throw new UserError({
    code: 'assertion',
    message: `An assertion${owner && ` of ${owner}`} is false: ${textOf(message, scope)}`,
    address: owner || undefined,
    location: that.location,
  });
}

/** Evaluated only for a false assertion, so a message may use what exists only then. */
function textOf(message: Term, scope: Scope): string {
  try {
    const text = evaluateField('message', message, scope);
    if (holdsUnknown(text.value)) return '(its message is known only after apply)';
    return holdsSensitive(text.value) ? '(its message is sensitive)' : text.text().trim();
  } catch (error) {
    return `(its message cannot be evaluated: ${diagnosticsOf(error)[0]?.message})`;
  }
}
