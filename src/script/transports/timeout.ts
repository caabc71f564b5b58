// Ends a script that has run for too long.

import { setTimeout as sleep } from 'node:timers/promises';
import { LONGEST_TIMER_MS } from '../../model/util/duration.ts';
import { signalGroup } from '../../platform/process.ts';
import type { Job } from '../runner.ts';

/** How long a script that timed out has between SIGTERM and SIGKILL. */
export const GRACE_MS = 5000;

/** Calls `expire` once the job's timeout has passed, if it has one. */
export function startTimeout({ timeoutMs }: Job, expire: () => void): NodeJS.Timeout | undefined {
  return timeoutMs === undefined ? undefined : setTimeout(expire, Math.min(timeoutMs, LONGEST_TIMER_MS));
}

/** SIGTERM, then SIGKILL for whatever is left after the grace period. */
export async function terminateGroup(leader: number): Promise<void> {
  const deadline = performance.now() + GRACE_MS;
  signalGroup(leader, 'SIGTERM');
  signalGroup(leader, 'SIGCONT');
  while (performance.now() < deadline) {
    await sleep(20);
    if (!signalGroup(leader, 0)) return;
  }
  signalGroup(leader, 'SIGKILL');
}
