// `retry`: which failed attempts of a script are followed by another, and after how long.
import type { Retry } from '../model/record.ts';

export interface FailedAttempt {
  /** How it ended. There is a code only if the script exited by itself. */
  readonly ending: { readonly kind: string; readonly code?: number };
  /** Its result is still on disk, for a later run to read. */
  readonly isUnreadable: boolean;
  /** It is a `read`, or its resource is idempotent. */
  readonly isRepeatable: boolean;
}

const LONGEST_DELAY_MS = 60_000;

export function isRetried({ ending, isUnreadable, isRepeatable }: FailedAttempt, { on_exit: codes }: Retry): boolean {
  if (ending.kind === 'killed') return false;
  // Another attempt would take its place on record, and its result would never be read.
  if (isUnreadable) return false;
  // It may still be running on the host.
  if (ending.kind === 'lost' && !isRepeatable) return false;
  if (ending.code === undefined) return codes === undefined;
  // A script that exits with 0 has done its work, however wrong its result. Another attempt could do it twice.
  return ending.code !== 0 && (codes?.includes(ending.code) ?? true);
}

/** It doubles with each attempt, up to a limit that never shortens the delay asked for. */
export function delayAfter(attempts: number, { delay_ms: first }: Retry): number {
  return Math.min(first * 2 ** Math.min(attempts - 1, 30), Math.max(LONGEST_DELAY_MS, first));
}
