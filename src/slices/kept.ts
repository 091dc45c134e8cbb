import type { KubeObject } from '../types/object.js';
import { groupKindOf } from './identity.js';

const keptKinds = new Set([
  'CustomResourceDefinition.apiextensions.k8s.io',
  'Namespace',
  'PersistentVolume',
  'PersistentVolumeClaim',
]);

/** Deleting one of these takes users' data with it, so only a tombstone does. */
export function isKept(object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return keptKinds.has(groupKindOf(object));
}
