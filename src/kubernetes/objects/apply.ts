import { type JsonObject, sameJson } from '../../model/util/json.ts';
import { Refusal } from '../api/channel.ts';
import type { Api } from '../api/clusters.ts';
import { at, objectAt, textAt } from '../json.ts';
import { bodyFor, leftOverStrategy } from './body.ts';
import { Endpoint } from './endpoint.ts';
import { CRD, JOB } from './identity.ts';
import { expiresWhenFinished } from './manifest.ts';
import { afterHandOver, fingerprintOf, ownerOf } from './ownership.ts';
import { hasExpired, namespaceUid } from './read.ts';
import { checkCluster, ignoredPaths, type ObjectScript } from './script.ts';
import { waitUntilReady } from './wait.ts';

/**
 * The `create` script, which serves as `update` too. Its output `phase` tells `delete` what an unfinished create left:
 * nothing (`unsent`), someone else's object (`adopting`), or its own (`creating`, `applied`).
 */
export async function applyObject(api: Api, script: ObjectScript): Promise<void> {
  const { job, identity } = script;
  if (!job.outputs) script.output({ phase: 'unsent' });
  const manifest = script.manifest();
  const [endpoint, server] = await Promise.all([
    Endpoint.inVersion(api, identity, script, String(manifest.apiVersion)),
    api.cluster.server(),
  ]);
  const live = await findOrAwaitDeletion(endpoint, script);
  const isUnchanged = job.action === 'update' && sameJson(job.previous?.files, job.files);
  if (!live && isUnchanged && (await hasExpired(api, script))) return;

  const isAdopting = job.action === 'create' && live !== undefined && ownerOf(live) !== job.id;
  const phase: JsonObject = isAdopting ? { phase: 'adopting' } : live ? {} : { phase: 'creating' };
  script.output({ server, ...phase, ...(endpoint.served.namespaced ? {} : { scope: 'Cluster' }) }, 'durably');
  let applied: JsonObject;
  try {
    applied = await endpoint.retryingConflicts(() => send(endpoint, script, live !== undefined));
  } catch (error) {
    if (isAdopting && error instanceof Refusal) {
      error.message += `\n${identity.label} was there already, so --replace leaves it alone. To make it anew, delete it with kubectl.`;
    }
    throw error;
  }
  script.output({ fingerprint: fingerprintOf(applied) });
  if (identity.type === JOB && expiresWhenFinished(manifest))
    script.output({ namespace_uid: await namespaceUid(api, script) });
  // The objects of a new kind must wait until it is established.
  if (identity.type !== CRD && isAwaited(script)) script.sent();
  if (isAwaited(script)) await script.whileIdle(() => waitUntilReady(endpoint, applied));
  script.output({ phase: 'applied' });
}

function isAwaited({ identity, job }: ObjectScript): boolean {
  const isWorkload = ['', 'apps', 'batch'].includes(identity.group);
  const hasStatus = /^(Pod|Job|Deployment|StatefulSet|DaemonSet)$/.test(identity.kind);
  return identity.type === CRD || (job.environment.WAIT === 'true' && (hasStatus || !isWorkload));
}

async function findOrAwaitDeletion(endpoint: Endpoint, script: ObjectScript): Promise<JsonObject | undefined> {
  const { job, identity, mayHaveNewCluster } = script;
  let live = await endpoint.get('metadata');
  // If the kubeconfig's path has changed too, the plan has found the object by the old one, and it is still there.
  const isSamePath = !job.previous || job.previous.environment.KUBECONFIG === job.environment.KUBECONFIG;
  if (!mayHaveNewCluster || !isSamePath) await checkCluster(endpoint.api, script, live);
  for (let count = 0; at(live, 'metadata', 'deletionTimestamp'); count++) {
    if (count === 0) script.log(`Waiting for the old ${identity.label} to go`);
    await script.whileIdle(() => endpoint.pause(count));
    live = await endpoint.get('metadata');
  }
  return live;
}

async function send(endpoint: Endpoint, script: ObjectScript, exists: boolean): Promise<JsonObject> {
  const apply = async (): Promise<JsonObject> => {
    const live = exists && ignoredPaths(script).length > 0 ? await endpoint.get('whole') : undefined;
    return endpoint.write({ verb: 'apply', body: bodyFor(endpoint, script, live), metadataOnly: !isAwaited(script) });
  };
  const applied = await apply().catch(async (error: unknown) => {
    const field = leftOverStrategy(error, script.manifest());
    if (!field) throw error;
    const strategy = { ...objectAt(script.manifest(), 'spec', field), rollingUpdate: null };
    await endpoint.write({ verb: 'patch', body: { spec: { [field]: strategy } } });
    return apply();
  });
  // Only now, so that an object whose takeover fails stays as it was.
  const managedFields = afterHandOver(applied, script.identity.type === 'Secret');
  if (!managedFields) return applied;
  const resourceVersion = textAt(applied, 'metadata', 'resourceVersion') ?? '';
  await endpoint.write({ verb: 'patch', body: { metadata: { resourceVersion, managedFields } }, metadataOnly: true });
  return apply();
}
