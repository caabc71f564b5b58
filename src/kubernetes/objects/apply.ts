import { type JsonObject, sameJson } from '../../model/json.ts';
import { Refusal } from '../api/channel.ts';
import type { Api } from '../api/clusters.ts';
import { bodyFor, leftOverStrategy } from './body.ts';
import { Endpoint } from './endpoint.ts';
import { CRD, JOB } from './identity.ts';
import { at, objectAt, textAt } from './json.ts';
import { expiresWhenFinished } from './manifest.ts';
import { afterHandOver, fingerprintOf, ownerOf } from './ownership.ts';
import { hasExpired, namespaceUid } from './read.ts';
import { checkCluster, ignoredPaths, type Task } from './task.ts';
import { waitUntilReady } from './wait.ts';

/**
 * The `create` script, which serves as `update` too. Its output `phase` tells `delete` what an unfinished create left:
 * nothing (`unsent`), someone else's object (`adopting`), or its own (`creating`, `applied`).
 */
export async function applyObject(api: Api, task: Task): Promise<void> {
  const { job, identity } = task;
  if (!job.outputs) task.output({ phase: 'unsent' });
  const manifest = task.manifest();
  const [endpoint, server] = await Promise.all([
    Endpoint.inVersion(api, identity, task, String(manifest.apiVersion)),
    api.cluster.server(),
  ]);
  const live = await findOrAwaitDeletion(endpoint, task);
  const isUnchanged = job.action === 'update' && sameJson(job.previous?.files, job.files);
  if (!live && isUnchanged && (await hasExpired(api, task))) return;

  const isAdopting = job.action === 'create' && live !== undefined && ownerOf(live) !== job.id;
  const phase: JsonObject = isAdopting ? { phase: 'adopting' } : live ? {} : { phase: 'creating' };
  task.output({ server, ...phase, ...(endpoint.served.namespaced ? {} : { scope: 'Cluster' }) }, 'durably');
  let applied: JsonObject;
  try {
    applied = await endpoint.retryingConflicts(() => send(endpoint, task, live !== undefined));
  } catch (error) {
    if (isAdopting && error instanceof Refusal) {
      error.message += `\n${identity.label} was there already, so --replace leaves it alone. To make it anew, delete it with kubectl.`;
    }
    throw error;
  }
  task.output({ fingerprint: fingerprintOf(applied) });
  if (identity.type === JOB && expiresWhenFinished(manifest))
    task.output({ namespace_uid: await namespaceUid(api, task) });
  // The objects of a new kind must wait until it is established.
  if (identity.type !== CRD && isAwaited(task)) task.sent();
  if (isAwaited(task)) await task.whileIdle(() => waitUntilReady(endpoint, applied));
  task.output({ phase: 'applied' });
}

function isAwaited({ identity, job }: Task): boolean {
  const isWorkload = ['', 'apps', 'batch'].includes(identity.group);
  const hasStatus = /^(Pod|Job|Deployment|StatefulSet|DaemonSet)$/.test(identity.kind);
  return identity.type === CRD || (job.environment.WAIT === 'true' && (hasStatus || !isWorkload));
}

async function findOrAwaitDeletion(endpoint: Endpoint, task: Task): Promise<JsonObject | undefined> {
  const { job, identity, mayHaveNewCluster } = task;
  let live = await endpoint.get('metadata');
  // If the kubeconfig's path has changed too, the plan has found the object by the old one, and it is still there.
  const isSamePath = !job.previous || job.previous.environment.KUBECONFIG === job.environment.KUBECONFIG;
  if (!mayHaveNewCluster || !isSamePath) await checkCluster(endpoint.api, task, live);
  for (let count = 0; at(live, 'metadata', 'deletionTimestamp'); count++) {
    if (count === 0) task.log(`Waiting for the old ${identity.label} to go`);
    await task.whileIdle(() => endpoint.pause(count));
    live = await endpoint.get('metadata');
  }
  return live;
}

async function send(endpoint: Endpoint, task: Task, exists: boolean): Promise<JsonObject> {
  const apply = async (): Promise<JsonObject> => {
    const live = exists && ignoredPaths(task).length > 0 ? await endpoint.get('whole') : undefined;
    return endpoint.write({ verb: 'apply', body: bodyFor(endpoint, task, live), metadataOnly: !isAwaited(task) });
  };
  const applied = await apply().catch(async (error: unknown) => {
    const field = leftOverStrategy(error, task.manifest());
    if (!field) throw error;
    const strategy = { ...objectAt(task.manifest(), 'spec', field), rollingUpdate: null };
    await endpoint.write({ verb: 'patch', body: { spec: { [field]: strategy } } });
    return apply();
  });
  // Only now, so that an object whose takeover fails stays as it was.
  const managedFields = afterHandOver(applied, task.identity.type === 'Secret');
  if (!managedFields) return applied;
  const resourceVersion = textAt(applied, 'metadata', 'resourceVersion') ?? '';
  await endpoint.write({ verb: 'patch', body: { metadata: { resourceVersion, managedFields } }, metadataOnly: true });
  return apply();
}
