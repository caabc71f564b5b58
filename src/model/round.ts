/**
 * How a round of `reconcile` ended. `reported`: something differs, and the round was not allowed to repair it.
 * `failed`: an apply failed. `error`: it did not get as far as applying.
 */
export type RoundOutcome = 'unchanged' | 'reported' | 'repaired' | 'failed' | 'error' | 'interrupted';

export interface Round {
  /** Counted from 1. */
  readonly number: number;
  readonly outcome: RoundOutcome;
  readonly elapsedMs: number;
  /** The pause before the next round. Absent after the last. */
  readonly nextInMs?: number;
}
