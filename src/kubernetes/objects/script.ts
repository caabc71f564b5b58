import type { JsonObject } from '../../model/util/json.ts';
import type { Job } from '../../script/runner.ts';
import { Failure } from '../api/channel.ts';
import type { Caller } from '../api/cluster.ts';
import type { Api } from '../api/clusters.ts';
import { textAt } from '../json.ts';
import { Endpoint } from './endpoint.ts';
import type { Identity } from './identity.ts';
import { likelyApiVersion } from './manifest.ts';
import { ownerOf } from './ownership.ts';

/** One run of one of the module's scripts. */
export interface ObjectScript extends Caller {
  readonly job: Job;
  readonly identity: Identity;
  /** The spec gives the kubeconfig, and a resource that the module depends on has changed since the last apply. */
  readonly mayHaveNewCluster: boolean;
  /** The manifest holds a sensitive value. */
  readonly isSensitive: boolean;
  manifest(): JsonObject;
  /** Adds to the result. With `durably`, a later run finds it even if this one is killed. */
  output(outputs: JsonObject, manner?: 'durably'): void;
  /** For a wait, during which other scripts may run. */
  whileIdle<T>(wait: () => Promise<T>): Promise<T>;
  /** The server has the object, so those that come after it may start. */
  sent(): void;
}

export interface Found {
  readonly endpoint: Endpoint;
  /** It may hold only the metadata. */
  readonly live: JsonObject;
}

export function ignoredPaths({ job }: ObjectScript): string[] {
  return JSON.parse(job.environment.IGNORE_FIELDS ?? '[]');
}

/** Finds the object in any version. Throws if kubectl leads to another cluster, unless `anywhere` is set. */
export async function find(api: Api, script: ObjectScript, anywhere = false): Promise<Found | undefined> {
  const likely = likelyApiVersion(script.job.files.MANIFEST ?? '');
  const endpoint = await Endpoint.inAnyVersion(api, script.identity, script, likely);
  const live = await endpoint?.get('metadata');
  if (!anywhere) await checkCluster(api, script, live);
  return endpoint && live && { endpoint, live };
}

/** What another cluster says of an object is no answer. The instance's own object proves that only the URL is new. */
export async function checkCluster(
  { cluster }: Api,
  { job, identity }: ObjectScript,
  live: JsonObject | undefined,
): Promise<void> {
  const recorded = textAt(job.outputs, 'server');
  if (!recorded || ownerOf(live) === job.id) return;
  const now = await cluster.server();
  if (now === recorded) return;
  throw new Failure(
    `${identity.label} was applied to ${recorded}, but kubectl now leads to ${now || 'another cluster'}.\n` +
      'Switch back. If that cluster is gone for good, forget its objects with "shellform state rm".',
  );
}
