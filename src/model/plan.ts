import type { Diagnostic } from './diagnostic.ts';
import type { Value, ValueMap } from './value.ts';

export type Action = 'create' | 'update' | 'replace' | 'delete' | 'forget' | 'move' | 'import' | 'record' | 'wait';

/** Two values to show side by side. Either may hold unknown and sensitive parts. */
export interface Difference {
  readonly before: Value;
  readonly after: Value;
}

export interface Change {
  readonly address: string;
  readonly action: Action;
  /** The action is the strongest possible: apply decides again once it knows more. */
  readonly conditional: boolean;
  /** Short phrases such as "environment.TAG changed". They name values and never quote them. */
  readonly reasons: readonly string[];
  /**
   * Views of the instance; null where there is none. Each key is optional: `environment`, `files`,
   * `watch` (path to hash), `triggers`, `update_triggers`, `scripts`, `settings`, `dependencies`,
   * and in `before` alone `id`, `status`, `outputs` and `text`.
   */
  readonly before: ValueMap | null;
  readonly after: ValueMap | null;
  readonly movedFrom?: string;
  /** The built-in module that its scripts come from, such as `shellform:file`. */
  readonly builtIn?: string;
  /** The baseline and what `read` saw instead: the keys that differ, or the two texts. */
  readonly drift?: Difference;
}

/** Something that differs but that no script will change until the user chooses how. */
export interface Notice {
  readonly address: string;
  readonly kind: 'drift' | 'script' | 'unfinished' | 'expired';
  /** Ends with the choices. */
  readonly message: string;
  readonly difference?: Difference;
}

/** A block or module whose instances are known only during the apply. */
export interface Deferral {
  readonly address: string;
  readonly reason: string;
  /** Instances on record that may change or go. */
  readonly recorded: readonly string[];
}

export interface Skip {
  readonly address: string;
  readonly reason: string;
}

export interface PlannedOutput {
  readonly name: string;
  /** Undefined where the output is new. */
  readonly before?: Value;
  /** Undefined where the output goes. */
  readonly after?: Value;
  readonly changed: boolean;
}

/** Lists are sorted by address or name. Unchanged instances are left out. */
export interface Plan {
  /** Where its state is, with no credentials. This and `stage` are added when it is shown. */
  readonly state?: string;
  readonly stage?: string;
  readonly destroy: boolean;
  readonly changes: readonly Change[];
  readonly deferred: readonly Deferral[];
  /** Data sources that run during the apply, and why. */
  readonly laterReads: readonly Skip[];
  readonly notices: readonly Notice[];
  readonly outputs: readonly PlannedOutput[];
  /** Left out by `--exclude`, or by an error in something it depends on. */
  readonly skipped: readonly Skip[];
  readonly unchanged: number;
  readonly warnings: readonly Diagnostic[];
  /** With any of these the plan may be incomplete, and is not applied. */
  readonly errors: readonly Diagnostic[];
  /** Failed instances that stay on record. The rest is applied, and then the run ends in these. */
  readonly unresolved: readonly Diagnostic[];
}

export function hasChanges(plan: Plan): boolean {
  return plan.changes.length > 0 || plan.deferred.length > 0 || plan.outputs.some((output) => output.changed);
}

/** Whether something is not as the spec wants it, even if no change can mend that. */
export function differsFromSpec(plan: Plan): boolean {
  return hasChanges(plan) || plan.notices.some(({ kind }) => kind === 'drift' || kind === 'expired');
}

export interface ApplySummary {
  readonly destroy: boolean;
  readonly done: readonly { readonly address: string; readonly action: Action }[];
  /** Each names its address where it has one. */
  readonly failures: readonly Diagnostic[];
  readonly skipped: readonly Skip[];
  /** Conditional changes that turned out to be no change. */
  readonly unneeded: readonly string[];
  readonly outputs: ValueMap;
  readonly interrupted: boolean;
  readonly elapsedMs: number;
}
