// The rules of `reconcile`, which acts with nobody watching.
import { keysWhere } from '../../model/util/maps.ts';
import type { Records } from '../graph/record-graph.ts';

const LONGEST_BACKOFF = 16;

/** Making these again could do a thing twice, or delete what is half made. That is for a person to decide. */
export function needingAPerson(records: Records): string[] {
  return keysWhere(
    records,
    ({ status, settings }) => (status === 'failed' || status === 'tainted') && !settings.idempotent,
  );
}

/** The pause doubles with each failed apply in a row. `chance`, from 0 to 1, keeps many machines out of step. */
export function pauseAfter(failures: number, everyMs: number, chance: number): number {
  if (failures === 0) return everyMs;
  return Math.round(everyMs * Math.min(2 ** failures, LONGEST_BACKOFF) * (0.75 + chance / 4));
}

/** For each instance that this round repaired: in how many rounds in a row that has been needed. */
export function countRepairs(earlier: ReadonlyMap<string, number>, repaired: readonly string[]): Map<string, number> {
  return new Map(repaired.map((address) => [address, (earlier.get(address) ?? 0) + 1]));
}

/** Two repairs in a row may be chance. */
export function keepsDrifting(repairs: number): boolean {
  return repairs >= 3;
}
