import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../model/diagnostic.ts';
import type { RunEvent } from '../model/events.ts';
import { formatDuration } from '../model/util/duration.ts';
import { monotonicNow } from '../platform/machine.ts';
import { newHolder } from './holder.ts';
import type { Store } from './stores/store.ts';

export interface LockOptions {
  /** What a run that is refused is told about this one, such as `apply`. */
  readonly operation: string;
  readonly lockTimeoutMs: number;
  /** Ends the wait for the lock. */
  readonly signal: AbortSignal;
  emit(event: RunEvent): void;
}

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

export async function acquireLock(store: Store, options: LockOptions, onLost: (error: Error) => void): Promise<void> {
  const { operation, lockTimeoutMs, signal } = options;
  const name = store.nameOf('snapshot');
  const deadline = monotonicNow() + lockTimeoutMs;
  let announced: string | undefined;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const other = await store.tryLock(newHolder(operation), onLost);
    if (other === undefined) return;
    const left = deadline - monotonicNow();
    if (left <= 0) {
      const waited = lockTimeoutMs > 0 ? ` Gave up after ${formatDuration(lockTimeoutMs)}.` : '';
      throw new UserError({
        code: 'locked',
        message: `The state ${name} is locked by ${other}.${waited}`,
        hint: 'Wait for that run, as with --lock-timeout 5m. If you are sure that it has ended, run `shellform force-unlock`.',
      });
    }
    if (other !== announced) {
      options.emit({ type: 'note', message: `Waiting for the lock on ${name}, held by ${other}.` });
    }
    announced = other;
    await sleep(Math.min(left, pause), undefined, { signal }).catch(() => {
      throw new UserError({ code: 'interrupted', message: `Interrupted while waiting for the lock on ${name}.` });
    });
  }
}
