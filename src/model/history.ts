// What the history keeps of a run. These types are the stored format, hence the snake case. They hold no values.
import type { Action } from './plan.ts';

export const RUN_OUTCOMES = ['succeeded', 'failed', 'interrupted', 'unfinished'] as const;
export type RunOutcome = (typeof RUN_OUTCOMES)[number];

/** Who started a run, and from where. */
export interface RunOrigin {
  readonly id: string;
  /** In ISO 8601, in UTC. */
  readonly started: string;
  readonly user: string;
  readonly host: string;
  readonly commit?: string;
  readonly job_url?: string;
  /** Its name alone, such as `state rm`. */
  readonly command: string;
}

export interface PastChange {
  readonly address: string;
  /** `run` is for a task. */
  readonly action: Action | 'run';
  readonly reasons: readonly string[];
  readonly moved_from?: string;
  /** Absent once it has succeeded. */
  readonly outcome?: 'failed' | 'unfinished';
}

export interface PastRun extends RunOrigin {
  readonly outcome: RunOutcome;
  readonly changes: readonly PastChange[];
}

/** This run's entry in the history. A run leaves one only if it changes a record or calls `save`. */
export interface RunHistory {
  /** Replaces what was noted for that address. It is stored with the next commit, or soon after the last one. */
  note(change: PastChange): void;
  /** For a run that commits nothing: stores the entry now, so that it outlasts a kill. It never rejects. */
  save(): Promise<void>;
  /** A run has succeeded, unless a change has not, it was interrupted, or this was called. */
  markFailed(): void;
}
