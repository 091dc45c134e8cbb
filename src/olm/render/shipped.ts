import { CustomResourceDefinition } from '../../types/builtin.js';
import { groupOf, type KubeObject, type Unstructured } from '../../types/object.js';
import { withoutNulls, type ParsedCsv } from './csv.js';
import { knownFields } from './known-fields.js';
import type { Placement } from './placement.js';
import { conversionOf } from './webhooks.js';

const namespaced = new Set([
  'ConfigMap',
  'NetworkPolicy',
  'PodDisruptionBudget',
  'PodMonitor',
  'PrometheusRule',
  'Role',
  'RoleBinding',
  'Secret',
  'Service',
  'ServiceAccount',
  'ServiceMonitor',
  'VerticalPodAutoscaler',
]);
const clusterScoped = new Set([
  'ClusterRole',
  'ClusterRoleBinding',
  'ConsoleCLIDownload',
  'ConsoleLink',
  'ConsolePlugin',
  'ConsoleQuickStart',
  'ConsoleYAMLSample',
  'CustomResourceDefinition',
  'PriorityClass',
]);
const addOnGroups = new Set(['autoscaling.k8s.io', 'console.openshift.io', 'monitoring.coreos.com']);

/** Whether a bundle may hold this kind beside its ClusterServiceVersion. */
export function mayBeShipped({ kind }: KubeObject): boolean {
  return namespaced.has(kind) || clusterScoped.has(kind);
}

/** Whether the kind comes from an add-on that many clusters lack, and that the operator runs without. */
export function isAddOn({ apiVersion }: KubeObject): boolean {
  return addOnGroups.has(groupOf(apiVersion));
}

export function crdsAmong(objects: readonly KubeObject[]): CustomResourceDefinition[] {
  return objects.filter(CustomResourceDefinition.matches);
}

export function isCrd({ kind }: KubeObject): boolean {
  return kind === CustomResourceDefinition.kind;
}

/** A manifest of the bundle, in its place. Of its metadata, only what an author sets is kept. */
export function renderShipped(manifest: Unstructured, csv: ParsedCsv, placement: Placement): Unstructured {
  const { status, ...object } = manifest;
  const { name, labels, annotations } = object.metadata;
  const namespace = namespaced.has(object.kind) ? placement.namespace : undefined;
  const conversion = conversionOf(name, csv, placement);
  return {
    ...object,
    metadata: withoutNulls({ name, namespace, labels, annotations }),
    ...(isCrd(object) && {
      spec: {
        ...knownFields('V1CustomResourceDefinitionSpec', object.spec as object),
        ...(conversion && { conversion }),
      },
    }),
  };
}

/**
 * Bundles may not hold custom resources, but a sample slips through when its kind is called Secret or Service. It holds
 * placeholders, which the server may refuse or the operator may act on.
 */
export function isSample({ apiVersion }: KubeObject, siblings: readonly KubeObject[]): boolean {
  return crdsAmong(siblings).some(({ spec }) => spec?.group === groupOf(apiVersion));
}
