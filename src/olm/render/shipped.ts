import { CustomResourceDefinition } from '../../types/builtin.js';
import { kindOf } from '../../types/kind.js';
import { groupOf, type KubeObject, type Unstructured } from '../../types/object.js';
import { withoutNulls, type Blueprint } from './blueprint.js';
import { fieldsInSchema, knownFields } from './known-fields.js';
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
export function renderShipped(
  manifest: Unstructured,
  siblings: readonly KubeObject[],
  blueprint: Blueprint,
  placement: Placement,
): Unstructured {
  const { status, ...object } = manifest;
  const { name, labels, annotations } = object.metadata;
  const namespace = namespaced.has(object.kind) ? placement.namespace : undefined;
  const conversion = conversionOf(name, blueprint, placement);
  return {
    ...(fieldsInSchema(schemaOf(object, siblings), object) as object),
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: withoutNulls({ name, namespace, labels, annotations }),
    ...(isCrd(object) && {
      spec: {
        ...knownFields('V1CustomResourceDefinitionSpec', object.spec as object),
        ...(conversion && { conversion }),
      },
    }),
  };
}

/** Bundles may not hold custom resources, but one whose kind is called Secret or Service passes for the built-in. */
function schemaOf(object: KubeObject, siblings: readonly KubeObject[]): object | undefined {
  const { group, version, kind } = kindOf(object);
  const crd = crdsAmong(siblings).find(({ spec }) => spec?.group === group && spec.names?.kind === kind);
  return crd?.spec.versions?.find(({ name }) => name === version)?.schema?.openAPIV3Schema;
}
