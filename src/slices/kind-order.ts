import type { KubeObject } from '../types/object.js';
import { groupKindOf } from './identity.js';

/** Each rank is applied before the next. As in Eno, a kind matches by name, in any API group. */
const ranks = [
  ['Namespace', 'CustomResourceDefinition', 'PriorityClass', 'StorageClass'],
  // Admission reads these when it meets later objects, and a binding is checked against its role.
  ['ResourceQuota', 'LimitRange', 'NetworkPolicy', 'PodSecurityPolicy', 'ServiceAccount', 'ClusterRole', 'Role'],
  [
    'ClusterRoleBinding',
    'RoleBinding',
    'Secret',
    'ConfigMap',
    'PersistentVolume',
    'PersistentVolumeClaim',
    'Service',
    'PodDisruptionBudget',
    'EtcdCluster',
  ],
  ['*'],
  // A webhook whose server is not there yet would refuse the rest of its own set.
  ['MutatingWebhookConfiguration', 'ValidatingWebhookConfiguration', 'APIService'],
];

const rankByKind = new Map(ranks.flatMap((kinds, rank) => kinds.map((kind) => [kind, rank])));
const ordinary = rankByKind.get('*')!;

export function rankOf(kind: string): number {
  return rankByKind.get(kind) ?? ordinary;
}

/** Whether other objects build on this kind, so that it is applied first and deleted last unless it says otherwise. */
export function isFoundation(kind: string): boolean {
  return rankOf(kind) < ordinary;
}

const operatorKinds = new Set([
  'Deployment.apps',
  'StatefulSet.apps',
  'DaemonSet.apps',
  'ReplicaSet.apps',
  'APIService.apiregistration.k8s.io',
]);

/** Whether the object may be what finalizes, converts or serves other objects. */
export function mayBeOperator(object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return operatorKinds.has(groupKindOf(object));
}
