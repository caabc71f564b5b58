import { setTimeout as sleep } from 'node:timers/promises';
import { signalGroup } from '../platform/process.ts';

/** How long a script that timed out has between SIGTERM and SIGKILL. */
export const GRACE_MS = 5000;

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
