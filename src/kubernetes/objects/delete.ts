import type { JsonObject } from '../../model/json.ts';
import { isPermanent } from './identity.ts';
import { at, textAt } from './json.ts';
import { ownerOf } from './ownership.ts';
import type { Found, Task } from './task.ts';

/** False if the instance never came to own an object, so that the cluster need not be asked. */
export function mayHaveObject({ job, identity }: Task): boolean {
  return job.outputs?.phase !== 'unsent' && job.outputs?.phase !== 'adopting' && !isPermanent(identity);
}

/** The `delete` script. `beforeDelete` may still refuse. It ends once the object's finalizers have let it go. */
export async function deleteObject(task: Task, { endpoint, live }: Found, beforeDelete: () => void): Promise<void> {
  const { job, identity } = task;
  const owner = ownerOf(live);
  if (owner ? owner !== job.id : job.outputs?.phase !== 'applied') {
    return task.log(`${identity.label} stays, since it is now someone else's.`);
  }
  beforeDelete();
  const uid = textAt(live, 'metadata', 'uid') ?? '';
  const isOurs = (now: JsonObject | undefined): boolean => textAt(now, 'metadata', 'uid') === uid;
  await endpoint.retryingConflicts(async (isRetry) => {
    if (!isRetry || isOurs(await endpoint.get('metadata'))) await endpoint.delete(uid);
  });
  let lastFinalizers = '';
  for (let count = 0; ; count++) {
    const now = await endpoint.get('metadata');
    if (!isOurs(now)) return;
    const finalizers = String(at(now, 'metadata', 'finalizers') ?? '');
    if (count === 0 || finalizers !== lastFinalizers) {
      task.log(`Waiting for ${identity.label} to go${finalizers && `. Its finalizers are ${finalizers}`}`);
    }
    lastFinalizers = finalizers;
    await task.whileIdle(() => endpoint.pause(count));
  }
}
