import type { JsonObject } from '../../model/util/json.ts';
import { at, textAt } from '../json.ts';
import { type Identity, isPermanent } from './identity.ts';
import { ownerOf } from './ownership.ts';
import type { Found, ObjectScript } from './script.ts';

/** False if the instance on record never came to own an object, or has one that cannot be deleted. */
export function mayHaveObject(identity: Identity, outputs: JsonObject | undefined): boolean {
  return outputs?.phase !== 'unsent' && outputs?.phase !== 'adopting' && !isPermanent(identity);
}

/** The `delete` script. `beforeDelete` may still refuse. It ends once the object's finalizers have let it go. */
export async function deleteObject(
  script: ObjectScript,
  { endpoint, live }: Found,
  beforeDelete: () => void,
): Promise<void> {
  const { job, identity } = script;
  const owner = ownerOf(live);
  if (owner ? owner !== job.id : job.outputs?.phase !== 'applied') {
    return script.log(`${identity.label} stays, since it is now someone else's.`);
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
      script.log(`Waiting for ${identity.label} to go${finalizers && `. Its finalizers are ${finalizers}`}`);
    }
    lastFinalizers = finalizers;
    await script.whileIdle(() => endpoint.pause(count));
  }
}
