// Asks the server during a plan whether it would accept a manifest.
import type { Change } from '../model/plan.ts';
import { Refusal } from './api/channel.ts';
import type { Api } from './api/clusters.ts';
import { bodyFor, leftOverStrategy } from './objects/body.ts';
import { Endpoint } from './objects/endpoint.ts';
import { ignoredPaths, type ObjectScript } from './objects/script.ts';

/** A 403 may be about this user or about a ServiceAccount that the apply will bring. Only these judge the manifest. */
const DENIED_BY_POLICY = /denied (the )?request|violates PodSecurity/;

/** Why the server would reject the change. Undefined if it would not, or cannot tell yet. */
export async function rejectionOf(api: Api, script: ObjectScript, { action }: Change): Promise<string | undefined> {
  // With no context there is no cluster to ask, and no need for a proxy.
  if (!(await api.cluster.server())) return undefined;
  const manifest = script.manifest();
  const served = await api.discovery.find(String(manifest.apiVersion), script.identity.kind, script);
  if (!served) return undefined;
  const endpoint = new Endpoint(api, script.identity, script, served);
  const live = ignoredPaths(script).length > 0 ? await endpoint.get('whole') : undefined;
  try {
    await endpoint.write({ verb: 'apply', body: bodyFor(endpoint, script, live), dryRun: true, metadataOnly: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal) || leftOverStrategy(error, manifest)) return undefined;
    const { status, message } = error;
    if (action === 'replace' && isAboutImmutable(message)) return undefined;
    const isInvalid = status === 400 || status === 422 || /failed to create typed patch object/.test(message);
    return isInvalid || (status === 403 && DENIED_BY_POLICY.test(message)) ? message : undefined;
  }
}

export function isAboutImmutable(message: string): boolean {
  return /immutable|may not change|updates to .* are forbidden|cannot change|may not be (changed|updated)/.test(
    message,
  );
}
