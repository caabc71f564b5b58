import type { JsonObject } from '../../model/json.ts';
import { Refusal } from '../api/channel.ts';
import type { Api } from '../api/clusters.ts';
import { parse } from '../api/discovery.ts';
import { bodyFor } from './body.ts';
import { type Difference, describeDrift, differences } from './differences.ts';
import type { Endpoint } from './endpoint.ts';
import { JOB } from './identity.ts';
import { at, textAt } from './json.ts';
import { expiresWhenFinished } from './manifest.ts';
import { fingerprintOf } from './ownership.ts';
import type { Found, Task } from './task.ts';

export type Answer = 'present' | 'gone' | 'stale';

const COMPARE_ATTEMPTS = 5;

/** The `read` script. Its result is empty unless the object has drifted. */
export async function readObject(api: Api, task: Task, found: Found | undefined): Promise<Answer> {
  if (!found) return (await hasExpired(api, task)) ? 'present' : 'gone';
  const fingerprint = textAt(task.job.outputs, 'fingerprint');
  // With no fingerprint it was imported, and has yet to be applied.
  if (!fingerprint || at(found.live, 'metadata', 'deletionTimestamp')) return 'stale';
  if (fingerprintOf(found.live) === fingerprint) return 'present';
  const drift = await compare(found.endpoint, task);
  if (!drift) return 'gone';
  const isSecret = task.identity.type === 'Secret';
  task.output(describeDrift(drift, (path) => !task.isSensitive && !(isSecret && !path.startsWith('metadata.labels.'))));
  return 'present';
}

/** A dry run shows exactly what an apply would change. If the server refuses one, the manifest must do. */
async function compare(endpoint: Endpoint, task: Task): Promise<Difference[] | undefined> {
  const versionOf = (object: JsonObject): unknown => at(object, 'metadata', 'resourceVersion');
  for (let count = 1; ; count++) {
    const live = await endpoint.get('whole');
    if (!live) return undefined;
    const body = bodyFor(endpoint, task, live);
    try {
      const wanted = await endpoint.write({ verb: 'apply', body, dryRun: true });
      // Another version means that someone wrote between the two requests.
      if (versionOf(wanted) === versionOf(live) || count === COMPARE_ATTEMPTS) return differences(wanted, live, true);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status !== 409 || count === COMPARE_ATTEMPTS) return differences(body, live, false);
    }
  }
}

/**
 * Whether a missing object is a Job that its TTL has removed, and so must not run again. If its namespace or its
 * cluster is new, whatever the Job made is gone too, and it has to run.
 */
export async function hasExpired(api: Api, task: Task): Promise<boolean> {
  const { identity, job } = task;
  if (identity.type !== JOB || job.outputs?.phase !== 'applied' || !expiresWhenFinished(task.manifest())) return false;
  if (job.outputs.server !== (await api.cluster.server())) return false;
  const [before, now] = [job.outputs.namespace_uid, await namespaceUid(api, task)];
  return now !== null && (!before || !now || before === now);
}

/** Null if there is no such namespace, and empty if the user may not see it. */
export async function namespaceUid({ cluster }: Api, task: Task): Promise<string | null> {
  const path = `/api/v1/namespaces/${encodeURIComponent(task.identity.namespace ?? 'default')}`;
  try {
    return textAt(parse(await cluster.send({ verb: 'get', path }, task)), 'metadata', 'uid') ?? null;
  } catch (error) {
    if (error instanceof Refusal && error.status === 403) return '';
    throw error;
  }
}
