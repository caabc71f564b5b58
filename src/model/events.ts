import type { Diagnostic } from './diagnostic.ts';
import type { Action } from './plan.ts';
import type { ScriptName } from './record.ts';

/** What a running script is: one of the life cycle, or a task. */
export type ScriptKind = ScriptName | 'task';

export type Phase = 'refresh' | 'apply';

/**
 * What happens during a run, unmasked. A refresh has script events only, and its total estimates the
 * reads. In an apply each planned change ends in one of finished, failed, skipped or unneeded; a
 * deferred block adds changes that the total did not count. A replacement whose delete runs ahead
 * starts at that delete.
 */
export type RunEvent =
  | { readonly type: 'phase-started'; readonly phase: Phase; readonly total: number }
  | { readonly type: 'phase-finished'; readonly phase: Phase }
  | { readonly type: 'change-started'; readonly address: string; readonly action: Action }
  | {
      readonly type: 'change-finished';
      readonly address: string;
      readonly action: Action;
      readonly elapsedMs: number;
    }
  | { readonly type: 'change-failed'; readonly address: string; readonly diagnostic: Diagnostic }
  | { readonly type: 'change-skipped'; readonly address: string; readonly reason: string }
  | { readonly type: 'change-unneeded'; readonly address: string }
  | { readonly type: 'script-started'; readonly job: number; readonly address: string; readonly script: ScriptKind }
  /** Any piece of the log: it may end inside a line or inside a secret. */
  | { readonly type: 'script-log'; readonly job: number; readonly text: string }
  /** `ok` is false only where a diagnostic may later point at the job. */
  | { readonly type: 'script-finished'; readonly job: number; readonly ok: boolean }
  | {
      readonly type: 'script-retrying';
      readonly address: string;
      readonly script: ScriptName;
      readonly cause: string;
      readonly nextAttempt: number;
      readonly attempts: number;
      readonly delayMs: number;
    }
  /** Something the user waits on, such as a lock. */
  | { readonly type: 'note'; readonly message: string }
  | { readonly type: 'warning'; readonly diagnostic: Diagnostic };

export interface Observer {
  emit(event: RunEvent): void;
  /** From now on this text is masked wherever shellform prints. */
  conceal(text: string): void;
}
