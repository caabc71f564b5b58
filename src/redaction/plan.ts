import type { Diagnostic } from '../model/diagnostic.ts';
import { type ApplySummary, type Change, hasChanges, type Notice, type Plan } from '../model/plan.ts';
import type { Json } from '../model/util/json.ts';
import { Comparison } from './comparison.ts';
import type { Problem, Severity } from './problem.ts';
import type { ValueMasker } from './values.ts';

// Addresses and reasons pass as they are: they name values, and never quote them.

export interface MaskedChange extends Omit<Change, 'before' | 'after' | 'drift'> {
  readonly instance: Comparison;
  readonly drift: Comparison | undefined;
}

export interface MaskedNotice extends Omit<Notice, 'difference'> {
  readonly difference: Comparison | undefined;
}

export interface MaskedPlan
  extends Omit<Plan, 'changes' | 'notices' | 'outputs' | 'warnings' | 'errors' | 'unresolved'> {
  readonly hasChanges: boolean;
  readonly changes: readonly MaskedChange[];
  readonly notices: readonly MaskedNotice[];
  readonly outputs: readonly { readonly name: string; readonly changed: boolean; readonly value: Comparison }[];
  readonly warnings: readonly Problem[];
  readonly errors: readonly Problem[];
}

export interface MaskedSummary extends Omit<ApplySummary, 'failures' | 'outputs'> {
  readonly failures: readonly Problem[];
  readonly outputs: Record<string, Json>;
}

export function maskPlan(
  plan: Plan,
  masker: ValueMasker,
  toProblem: (severity: Severity, diagnostic: Diagnostic) => Problem,
): MaskedPlan {
  const { changes, notices, outputs, warnings, errors, unresolved: _, ...rest } = plan;
  return {
    ...rest,
    state: plan.state && masker.text(plan.state),
    hasChanges: hasChanges(plan),
    changes: changes.map(({ before, after, drift, ...change }) => ({
      instance: new Comparison(before ?? undefined, after ?? undefined, masker),
      drift: drift && new Comparison(drift.before, drift.after, masker),
      // Last, because on Node 20 an object that starts with a spread and then grows takes several times the memory.
      ...change,
    })),
    notices: notices.map(({ message, difference, ...notice }) => ({
      ...notice,
      message: masker.text(message),
      difference: difference && new Comparison(difference.before, difference.after, masker),
    })),
    outputs: outputs.map(({ before, after, ...output }) => ({
      ...output,
      value: new Comparison(before, after, masker),
    })),
    warnings: warnings.map((warning) => toProblem('warning', warning)),
    errors: errors.map((error) => toProblem('error', error)),
  };
}
