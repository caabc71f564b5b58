import type { Dict } from '../../model/util/dict.ts';

/** Which object an instance stands for, from the `environment` that the module gives it. */
export interface Identity {
  /** `Kind.group`, or only the kind in the core group. */
  readonly type: string;
  readonly kind: string;
  readonly group: string;
  readonly name: string;
  /** As in its key. The server may yet say that the kind has no namespaces. */
  readonly namespace: string | undefined;
  /** Such as `Deployment.apps/web`. */
  readonly label: string;
}

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
export const JOB = 'Job.batch';
export const POD_CONTROLLERS: readonly string[] = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps'];

export function identityOf(environment: Dict<unknown> = {}): Identity {
  const label = String(environment.OBJECT);
  const [type = '', name = ''] = label.split('/');
  const [kind = '', ...group] = type.split('.');
  const namespace = typeof environment.NAMESPACE === 'string' ? environment.NAMESPACE : undefined;
  return { type, kind, group: group.join('.'), name, namespace, label };
}

/** The API server refuses to delete these. */
export function isPermanent({ type, name }: Identity): boolean {
  return type === 'Namespace' && ['default', 'kube-system', 'kube-public'].includes(name);
}

/** Whether deleting `container` deletes the other object too. A CRD's name is its plural and its group. */
export function contains(container: Identity, definedKind: string | undefined, other: Identity): boolean {
  if (container.type === 'Namespace') return other.namespace === container.name;
  return other.kind === definedKind && other.group === container.name.replace(/^[^.]*\./, '');
}
