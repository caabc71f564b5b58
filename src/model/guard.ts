import type { Location } from './diagnostic.ts';

/** The actions that a guard can forbid. The others change no object, and are always permitted. */
export const GUARDED_ACTIONS = ['create', 'update', 'replace', 'delete', 'forget', 'import'] as const;
export type GuardedAction = (typeof GUARDED_ACTIONS)[number];

export function isGuardedAction(word: unknown): word is GuardedAction {
  return GUARDED_ACTIONS.some((action) => action === word);
}

/** Limits on what one run may do. A run must keep to every guard that it has. */
export interface Guard {
  readonly maxDeletes?: number;
  readonly allow?: readonly GuardedAction[];
  /** Where the spec declares it. Absent for one from the command line or the state. */
  readonly location?: Location;
  readonly isRecorded?: boolean;
}

/** The guards of a spec in one, as its state keeps them for a destroy that has no spec. */
export interface RecordedGuard {
  readonly max_deletes?: number;
  readonly allow?: readonly GuardedAction[];
}
