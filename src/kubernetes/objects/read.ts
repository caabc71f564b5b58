import type { JsonObject } from '../../model/util/json.ts';
import { Refusal } from '../api/channel.ts';
import type { Api } from '../api/clusters.ts';
import { parseReply } from '../api/discovery.ts';
import { at, textAt } from '../json.ts';
import { bodyFor } from './body.ts';
import { describeDrift, differences, type FieldDifference } from './differences.ts';
import type { Endpoint } from './endpoint.ts';
import { JOB } from './identity.ts';
import { expiresWhenFinished } from './manifest.ts';
import { fingerprintOf } from './ownership.ts';
import type { Found, ObjectScript } from './script.ts';

export type Answer = 'present' | 'gone' | 'stale';

const COMPARE_ATTEMPTS = 5;

/** The `read` script. Its result is empty unless the object has drifted. */
export async function readObject(api: Api, script: ObjectScript, found: Found | undefined): Promise<Answer> {
  if (!found) return (await hasExpired(api, script)) ? 'present' : 'gone';
  const fingerprint = textAt(script.job.outputs, 'fingerprint');
  // With no fingerprint it was imported, and has yet to be applied.
  if (!fingerprint || at(found.live, 'metadata', 'deletionTimestamp')) return 'stale';
  if (fingerprintOf(found.live) === fingerprint) return 'present';
  const drift = await compare(found.endpoint, script);
  if (!drift) return 'gone';
  const isSecret = script.identity.type === 'Secret';
  script.output(
    describeDrift(drift, (path) => !script.isSensitive && !(isSecret && !path.startsWith('metadata.labels.'))),
  );
  return 'present';
}

/** A dry run shows exactly what an apply would change. If the server refuses one, the manifest must do. */
async function compare(endpoint: Endpoint, script: ObjectScript): Promise<FieldDifference[] | undefined> {
  const versionOf = (object: JsonObject): unknown => at(object, 'metadata', 'resourceVersion');
  for (let count = 1; ; count++) {
    const live = await endpoint.get('whole');
    if (!live) return undefined;
    const body = bodyFor(endpoint, script, live);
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
export async function hasExpired(api: Api, script: ObjectScript): Promise<boolean> {
  const { identity, job } = script;
  if (identity.type !== JOB || job.outputs?.phase !== 'applied' || !expiresWhenFinished(script.manifest()))
    return false;
  if (job.outputs.server !== (await api.cluster.server())) return false;
  const [before, now] = [job.outputs.namespace_uid, await namespaceUid(api, script)];
  return now !== null && (!before || !now || before === now);
}

/** Null if there is no such namespace, and empty if the user may not see it. */
export async function namespaceUid({ cluster }: Api, script: ObjectScript): Promise<string | null> {
  const path = `/api/v1/namespaces/${encodeURIComponent(script.identity.namespace ?? 'default')}`;
  try {
    return textAt(parseReply(await cluster.send({ verb: 'get', path }, script)), 'metadata', 'uid') ?? null;
  } catch (error) {
    if (error instanceof Refusal && error.status === 403) return '';
    throw error;
  }
}
