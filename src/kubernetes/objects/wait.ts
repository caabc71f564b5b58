import { type JsonObject, tryParseJson } from '../../model/util/json.ts';
import { monotonicNow } from '../../platform/machine.ts';
import { Failure } from '../api/channel.ts';
import { parseReply } from '../api/discovery.ts';
import { at, itemsAt, objectAt, textAt } from '../json.ts';
import type { Endpoint } from './endpoint.ts';
import { JOB, POD_CONTROLLERS } from './identity.ts';
import { expiresWhenFinished } from './manifest.ts';
import { describeCondition, readinessOf } from './readiness.ts';

/** How long a controller has to give a custom resource a `Ready` condition that its CRD does not promise. */
const FIRST_CONDITION_MS = 5000;
const EXPLAIN_MS = 5000;
const EVENTS_SHOWN = 5;

/** If it fails or is cut off, the log says why the object is not ready. */
export async function waitUntilReady(endpoint: Endpoint, applied: JsonObject): Promise<void> {
  const { identity, caller } = endpoint;
  const subject = POD_CONTROLLERS.includes(identity.type)
    ? `${identity.kind.toLowerCase()} "${identity.name}"`
    : identity.label;
  const began = monotonicNow();
  let [live, lastReason] = [applied, ''];
  let isPromised: boolean | undefined;
  try {
    for (let count = 0; ; count++) {
      const readiness = readinessOf(identity.type, live);
      if (readiness.state === 'ready') return;
      if (readiness.state === 'failed') throw new Failure(`${identity.label} failed: ${readiness.why}`);
      if (readiness.state === 'silent') {
        isPromised ??= await promisesReady(endpoint);
        if (!isPromised && (!endpoint.served.hasStatus || monotonicNow() - began > FIRST_CONDITION_MS)) return;
      }
      if (readiness.why !== lastReason) caller.log(`Waiting for ${subject}: ${readiness.why}`);
      lastReason = readiness.why;
      await endpoint.pause(count);
      const next = await endpoint.get('whole');
      if (!next) return await judgeVanished(endpoint, live);
      live = next;
    }
  } catch (error) {
    await explain(endpoint, live);
    throw error;
  }
}

/** A CRD promises the condition by showing it in a column of `kubectl get`. */
async function promisesReady(endpoint: Endpoint): Promise<boolean> {
  const name = encodeURIComponent(`${endpoint.served.plural}.${endpoint.identity.group}`);
  const reply = await endpoint.lookUp(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`);
  return itemsAt(reply && parseReply(reply), 'spec', 'versions')
    .flatMap((version) => itemsAt(version, 'additionalPrinterColumns'))
    .some(({ jsonPath }) => /conditions.*type *== *["']Ready["']/.test(String(jsonPath)));
}

/** A Job with a short TTL may finish and go between two looks. A watch replays how it ended. */
async function judgeVanished(endpoint: Endpoint, lastSeen: JsonObject): Promise<void> {
  const { type, name, label } = endpoint.identity;
  const deleted = new Failure(`${label} was deleted before it was ready.`);
  if (type !== JOB || !expiresWhenFinished(lastSeen)) throw deleted;
  const query = new URLSearchParams({
    watch: 'true',
    timeoutSeconds: '1',
    fieldSelector: `metadata.name=${name}`,
    resourceVersion: textAt(lastSeen, 'metadata', 'resourceVersion') ?? '',
  });
  const reply = await endpoint.lookUp(`${endpoint.collection}?${query}`);
  const events = (reply?.text.split('\n') ?? []).map((line) => tryParseJson(line));
  const last = events.find((event) => at(event, 'type') === 'DELETED');
  if (!last) return endpoint.caller.log(`${label} has finished and is gone. The server did not say how it ended.`);
  const readiness = readinessOf(type, objectAt(last, 'object'));
  if (readiness.state === 'failed') throw new Failure(`${label} failed: ${readiness.why}`);
  if (readiness.state !== 'ready') throw deleted;
}

/** Logs the object's conditions, and the latest warnings about it and its pods, whose names start with its own. */
async function explain(endpoint: Endpoint, live: JsonObject): Promise<void> {
  const { identity, caller, namespace = 'default' } = endpoint;
  for (const each of itemsAt(live, 'status', 'conditions')) caller.log(`Condition ${describeCondition(each)}`);
  if (caller.stop.aborted) return;
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/events?fieldSelector=type%3DWarning`;
  const briefly = { ...caller, signal: AbortSignal.timeout(EXPLAIN_MS), stop: AbortSignal.abort() };
  const reply = await endpoint.lookUp(path, briefly).catch(() => undefined);
  const timeOf = (event: JsonObject): string => String(event.lastTimestamp ?? event.eventTime);
  const events = itemsAt(reply && tryParseJson(reply.text), 'items')
    .filter((event) => `${at(event, 'involvedObject', 'name')}-`.startsWith(`${identity.name}-`))
    .sort((left, right) => timeOf(left).localeCompare(timeOf(right)));
  for (const event of events.slice(-EVENTS_SHOWN)) {
    const { kind, name } = objectAt(event, 'involvedObject');
    caller.log(`Event of ${kind}/${name}: ${event.reason}: ${event.message}`);
  }
}
