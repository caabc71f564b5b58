// Whether a set of changes keeps to the guards of a run.
import type { Diagnostic } from '../../model/diagnostic.ts';
import {
  GUARDED_ACTIONS,
  type Guard,
  type GuardedAction,
  isGuardedAction,
  type RecordedGuard,
} from '../../model/guard.ts';
import { sortNaturally } from '../../model/util/natural-order.ts';
import { listSome, plural } from '../../model/util/text.ts';
import type { Decision } from '../decide.ts';

export interface GuardedChange {
  readonly address: string;
  readonly action: GuardedAction;
}

/** An instance that is imported and then updated or replaced needs both actions. */
export function guardedChanges(
  address: string,
  { action, adopts }: Pick<Decision, 'adopts'> & { action: string },
): GuardedChange[] {
  const actions = adopts && action !== 'import' ? ['import', action] : [action];
  return actions.filter(isGuardedAction).map((each) => ({ address, action: each }));
}

export function countsAsDelete({ action }: GuardedChange): boolean {
  return action === 'delete' || action === 'replace';
}

/** Undefined if they limit nothing. */
export function asRecordedGuard(guards: readonly Guard[]): RecordedGuard | undefined {
  const most = Math.min(...guards.map(({ maxDeletes = Infinity }) => maxDeletes));
  const allowed = GUARDED_ACTIONS.filter((action) => guards.every(({ allow }) => allow?.includes(action) ?? true));
  const allow = allowed.length < GUARDED_ACTIONS.length ? allowed : undefined;
  if (most === Infinity) return allow && { allow };
  return { max_deletes: most, allow };
}

/** One error for each limit that the changes break, on top of `earlierDeletes` that were admitted before them. */
export function guardErrors(
  guards: readonly Guard[],
  changes: readonly GuardedChange[],
  earlierDeletes = 0,
): Diagnostic[] {
  const errors: Diagnostic[] = [];
  const refuse = ({ location, isRecorded }: Guard, message: string, breaking: readonly GuardedChange[]): void => {
    const addresses = listSome(sortNaturally(breaking.map(({ address }) => address)));
    const origin = isRecorded ? 'The last apply left this guard in the state. ' : '';
    const hint = `${origin}If that is intended, plan again with --override-guard.`;
    errors.push({ code: 'guard', message: `${message}: ${addresses}.`, hint, location });
  };

  const deletes = changes.filter(countsAsDelete);
  const [strictest] = guards
    .filter(({ maxDeletes = Infinity }) => deletes.length > 0 && earlierDeletes + deletes.length > maxDeletes)
    .sort((left, right) => (left.maxDeletes ?? 0) - (right.maxDeletes ?? 0));
  if (strictest) {
    const limit = `${isFromFlags(strictest) ? '--max-deletes' : 'max_deletes'} is ${strictest.maxDeletes}`;
    const earlier = earlierDeletes > 0 ? `, on top of ${earlierDeletes} already admitted` : '';
    const what = `${plural(deletes.length, 'instance')} would be deleted or replaced${earlier}`;
    refuse(strictest, `The guard's ${limit}, but ${what}`, deletes);
  }

  for (const action of GUARDED_ACTIONS) {
    const forbidding = guards.find(({ allow }) => allow && !allow.includes(action));
    const breaking = forbidding ? changes.filter((change) => change.action === action) : [];
    if (!forbidding || breaking.length === 0) continue;
    const list = isFromFlags(forbidding) ? '--allow' : '"allow"';
    refuse(forbidding, `The guard's ${list} lacks ${action}, but this run would ${action}`, breaking);
  }
  return errors;
}

function isFromFlags({ location, isRecorded }: Guard): boolean {
  return !location && !isRecorded;
}
