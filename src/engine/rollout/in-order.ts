import type { Blocker } from '../../decide/graph/blockers.ts';
import { possibleUnits, type Rollout } from '../../model/rollout.ts';
import { Rollouts } from './rollouts.ts';

/** Does some work for each instance, within the rollouts that it lies in. `work` gives false for a failure. */
export async function inRolloutOrder(
  all: ReadonlyMap<string, Rollout>,
  addresses: readonly string[],
  work: (address: string) => Promise<boolean>,
): Promise<Map<string, Blocker>> {
  const rollouts = new Rollouts();
  for (const rollout of all.values()) rollouts.add(rollout);
  const skipped = new Map<string, Blocker>();
  const runOne = async (address: string): Promise<void> => {
    const leaves = possibleUnits(address).map((unit) => rollouts.enter(unit));
    let succeeded = false;
    try {
      const blocker = await rollouts.turn(address);
      if (blocker) skipped.set(address, blocker);
      else succeeded = await work(address);
    } finally {
      if (!succeeded) rollouts.stoppedAt(address);
      for (const leave of leaves) leave?.();
    }
  };
  await Promise.all(addresses.map(runOne));
  return skipped;
}
