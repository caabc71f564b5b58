// What an object's status says about whether it is ready.
import type { JsonObject } from '../../model/util/json.ts';
import { at, itemsAt } from '../json.ts';
import { CRD, JOB, POD_CONTROLLERS } from './identity.ts';

/** `silent`: a custom resource that has no `Ready` condition, or none yet. */
export type Readiness =
  { readonly state: 'ready' } | { readonly state: 'waiting' | 'failed' | 'silent'; readonly why: string };

const READY: Readiness = { state: 'ready' };
const waiting = (why: string): Readiness => ({ state: 'waiting', why });

export function readinessOf(type: string, live: JsonObject): Readiness {
  const condition = (name: string): JsonObject | undefined =>
    itemsAt(live, 'status', 'conditions').find((each) => each.type === name);
  const holds = (name: string): boolean => condition(name)?.status === 'True';
  const failed = (name: string): Readiness => ({ state: 'failed', why: describeCondition(condition(name) ?? {}) });
  const phase = at(live, 'status', 'phase');
  switch (type) {
    case CRD:
      if (holds('Established')) return READY;
      return condition('NamesAccepted')?.status === 'False'
        ? failed('NamesAccepted')
        : waiting('it is not established');
    case JOB:
      if (holds('Complete')) return READY;
      return holds('Failed') ? failed('Failed') : waiting('it has not finished');
    case 'Pod':
      if (holds('Ready') || phase === 'Succeeded') return READY;
      if (phase === 'Failed') return { state: 'failed', why: String(at(live, 'status', 'message') ?? 'it has failed') };
      return waiting(`it is ${phase}`);
  }
  const generation = Number(at(live, 'metadata', 'generation'));
  if (POD_CONTROLLERS.includes(type)) {
    if (count(live, 'observedGeneration') < generation) return waiting('its controller has not seen the change');
    if (condition('Progressing')?.reason !== 'ProgressDeadlineExceeded') return podsReadiness(type, live);
    return { state: 'failed', why: 'it exceeded its progress deadline' };
  }
  const ready = condition('Ready');
  if (at(live, 'spec', 'suspend') === true) return READY;
  if (!ready) return { state: 'silent', why: 'it has no Ready condition' };
  const observed = ready.observedGeneration ?? at(live, 'status', 'observedGeneration');
  if (Number(observed) < generation) return waiting('its controller has not seen the change');
  if (holds('Ready')) return READY;
  return holds('Stalled') ? failed('Stalled') : waiting(describeCondition(ready));
}

function count(live: JsonObject, name: string): number {
  return Number(at(live, 'status', name) ?? 0);
}

function podsReadiness(type: string, live: JsonObject): Readiness {
  const short = (name: string, wanted: number, what: string): Readiness | undefined =>
    count(live, name) < wanted ? waiting(`${count(live, name)} of ${wanted} pods are ${what}`) : undefined;
  if (type === 'DaemonSet.apps') {
    const wanted = count(live, 'desiredNumberScheduled');
    return short('updatedNumberScheduled', wanted, 'updated') ?? short('numberAvailable', wanted, 'available') ?? READY;
  }
  const wanted = Number(at(live, 'spec', 'replicas') ?? 1);
  if (type === 'StatefulSet.apps') {
    const partition = Number(at(live, 'spec', 'updateStrategy', 'rollingUpdate', 'partition') ?? 0);
    return short('readyReplicas', wanted, 'ready') ?? short('updatedReplicas', wanted - partition, 'updated') ?? READY;
  }
  const old = count(live, 'replicas') - count(live, 'updatedReplicas');
  return (
    short('updatedReplicas', wanted, 'updated') ??
    (old > 0 ? waiting(`${old} old pods are still there`) : short('availableReplicas', wanted, 'available')) ??
    READY
  );
}

export function describeCondition({ type, status, reason, message }: JsonObject): string {
  return `${type}=${status}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : ''}`;
}
