import type { ApplySummary, Change, Notice, Plan } from '../model/plan.ts';
import type { Json } from '../model/util/json.ts';
import type { Comparison } from './comparison.ts';
import type { Problem } from './problem.ts';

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
