// The order in which one module call applies its objects. docs/kubernetes.md gives the rules in words.
import { JOB, POD_CONTROLLERS } from './objects/identity.ts';

export interface Orderable {
  readonly type: string;
  /** The name of its block. */
  readonly stage: string;
  /** Its place among the documents. */
  readonly position: number;
  /** Its kind comes with Kubernetes. */
  readonly isBuiltIn: boolean;
  /** A webhook configuration that calls a Service of the same manifests. */
  readonly isServedHere: boolean;
}

export interface Turn {
  /** It starts once the server has every object of the earlier steps. */
  readonly step: number;
  /** From this step on, objects also wait until this one is ready. */
  readonly readyBy: number;
}

/** Neighbours of these kinds are applied together, lowest rank first. Any other kind keeps its place, alone. */
const RANKS = new Map<string, number>([
  ...['ServiceAccount', 'Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io'].map(
    (type) => [type, 0] as const,
  ),
  ...[
    ...['ConfigMap', 'Secret', 'Service', 'Endpoints', 'PersistentVolume', 'PersistentVolumeClaim'],
    ...['RoleBinding.rbac.authorization.k8s.io', 'ClusterRoleBinding.rbac.authorization.k8s.io'],
    ...['Ingress.networking.k8s.io', 'NetworkPolicy.networking.k8s.io', 'EndpointSlice.discovery.k8s.io'],
    ...['PodDisruptionBudget.policy', 'HorizontalPodAutoscaler.autoscaling'],
  ].map((type) => [type, 1] as const),
]);

/** The parts of an apply. Within each, the documents' order holds. */
const PARTS = ['foundation', 'settings', 'workloads', 'early webhooks', 'jobs', 'services', 'custom'] as const;
type Part = (typeof PARTS)[number];

const isWebhook = ({ type }: Orderable): boolean => type.endsWith('WebhookConfiguration.admissionregistration.k8s.io');
const runsOnce = ({ type }: Orderable): boolean => type === JOB || type === 'Pod';

export function turnsOf<T extends Orderable>(objects: readonly T[]): Map<T, Turn> {
  const sorted = objects.toSorted((left, right) => left.position - right.position);
  const partOf = partsFor(sorted);
  const steps = new Map<T, number>();
  const starts = new Map<Part, number>();
  let first = 0;
  for (const part of PARTS) {
    starts.set(part, first);
    for (const object of sorted.filter((each) => partOf(each) === part)) {
      const isTogether = object.stage === 'foundation' || object.stage === 'workload' || part === 'services';
      const rank = isTogether ? 0 : RANKS.get(object.type);
      steps.set(object, first + (rank ?? 2));
      if (rank === undefined) first += 3;
    }
    first += 2;
  }
  // A Job may wait for a webhook configuration, so only the custom resources wait for Jobs.
  const readyBy = ({ type }: T): number => starts.get(POD_CONTROLLERS.includes(type) ? 'services' : 'custom') ?? 0;
  return new Map(
    Array.from(steps, ([object, step]) => [
      object,
      { step, readyBy: object.stage === 'workload' ? readyBy(object) : Number.POSITIVE_INFINITY },
    ]),
  );
}

function partsFor(sorted: readonly Orderable[]): (object: Orderable) => Part {
  const positionOf = (object: Orderable | undefined): number => object?.position ?? Number.POSITIVE_INFINITY;
  const firstWorkload = positionOf(sorted.find(({ stage }) => stage === 'workload'));
  const firstWebhook = positionOf(sorted.find(({ isServedHere }) => isServedHere));
  const firstJobAfterWebhook = positionOf(sorted.find((each) => runsOnce(each) && each.position > firstWebhook));
  const lastJob = sorted.findLast(runsOnce)?.position ?? -1;
  return (object) => {
    const { stage, position, isBuiltIn, isServedHere } = object;
    if (stage === 'foundation') return 'foundation';
    // Before its server exists, a webhook would block the very objects that are to serve it.
    if (isServedHere) return position < lastJob ? 'early webhooks' : 'services';
    if (stage === 'extension' && !isWebhook(object)) return isBuiltIn ? 'services' : 'custom';
    if (position < firstWorkload || (stage === 'object' && isBuiltIn)) return 'settings';
    return position < firstJobAfterWebhook || (stage === 'workload' && !runsOnce(object)) ? 'workloads' : 'jobs';
  };
}
