// How the change of one instance keeps to the rollouts that it lies in. `engine/rollout/` gives out the turns.
import type { Blocker } from '../../decide/graph/blockers.ts';
import { afterFailedTurn, heldUp } from '../../decide/graph/rollout.ts';
import type { Desired } from '../../model/desired.ts';
import { type ConcurrencyLimiter, type Slot, Stopped } from '../execution/limiter.ts';
import type { Rollouts } from '../rollout/rollouts.ts';
import type { Progress } from './progress.ts';
import type { RecordStore } from './record-store.ts';

export interface TurnParts {
  readonly limiter: ConcurrencyLimiter;
  readonly store: RecordStore;
  readonly progress: Progress;
  readonly rollouts: Rollouts;
}

/** Makes the change in its turn. A failure is noted on the record, so that the next run starts there. */
export async function changeInTurn(parts: TurnParts, desired: Desired, change: () => Promise<void>): Promise<void> {
  const { rollouts, store, progress } = parts;
  const { address } = desired;
  if (!rollouts.covers(address)) return change();
  await awaitTurn(parts, desired);
  await change().catch((error: unknown) => progress.failWith(address, error));
  const marked = progress.asBlocker(address)?.kind === 'failed' && afterFailedTurn(store.get(address));
  if (marked) await store.put(address, marked);
}

/** Throws if a rollout that the instance lies in has stopped. */
export async function awaitTurn(
  { rollouts, store, progress }: TurnParts,
  { address, location }: Desired,
): Promise<void> {
  if (!rollouts.covers(address)) return;
  const blocker = await rollouts.turn(address);
  // With no failure at all, the run would seem to have succeeded.
  if (blocker?.kind === 'holds-up-rollout' && blocker.address && progress.failures.length === 0) {
    progress.fail(address, [{ ...heldUp(address, blocker.address, store.get(blocker.address)), location }]);
  }
  skipIfBlocked(progress, address, blocker);
}

/** A slot whose `take` throws if a rollout has stopped while the instance waited for it. */
export function slotFor({ limiter, rollouts, progress }: TurnParts, { address, settings }: Desired): Slot {
  const slot = limiter.slot(settings.mutex);
  if (!rollouts.covers(address)) return slot;
  return { ...slot, take: () => slot.take().then(() => skipIfBlocked(progress, address, rollouts.blockerOf(address))) };
}

function skipIfBlocked(progress: Progress, address: string, blocker: Blocker | undefined): void {
  if (!blocker) return;
  progress.skip(address, blocker);
  throw new Stopped();
}
