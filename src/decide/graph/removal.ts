import type { Desired } from '../../model/desired.ts';
import type { Status } from '../../model/record.ts';
import type { Reading } from '../facts.ts';

/** An instance on record that is to go. */
export interface Removal {
  readonly action: 'delete' | 'forget';
  readonly reasons: readonly string[];
  /** What the spec can still tell about it. */
  readonly desired: Desired | undefined;
  /** It waits until everything else has succeeded. */
  readonly last: boolean;
}

export interface RemovalFacts {
  readonly status: Status;
  readonly hasDelete: boolean;
  /** A replacement has deleted its object already. */
  readonly isDeleted?: boolean;
  /** The spec lists it under `forget`. */
  readonly listed: boolean;
}

export interface RemovalDecision {
  /** `keep`: its create failed, so it is neither deleted nor forgotten on a guess. */
  readonly action: 'delete' | 'forget' | 'keep';
  readonly reason?: string;
}

/** Whether the answer of `read` could change the decision. One that is half made or not ready may only seem gone. */
export function removalAsksRead({ status, hasDelete, listed }: RemovalFacts): boolean {
  return hasDelete && !listed && status !== 'tainted' && status !== 'waiting';
}

/** The decision table for an instance that is on record and no longer wanted. */
export function decideRemoval(facts: RemovalFacts, reading: Reading | undefined): RemovalDecision {
  if (facts.listed) return { action: 'forget', reason: 'it is listed under forget' };
  if (facts.isDeleted) return { action: 'forget' };
  if (!facts.hasDelete) return { action: 'forget', reason: 'it has no delete script' };
  if (reading?.answer === 'gone') return { action: 'forget', reason: 'read says it is gone' };
  return { action: facts.status === 'failed' ? 'keep' : 'delete' };
}
