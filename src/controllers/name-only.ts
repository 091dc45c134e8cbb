import type { KubeObject } from '../index.js';

/**
 * A transform for an informer that only has to tell that an object exists or has changed. Annotations are dropped too,
 * since kubectl copies the whole object into one.
 */
export function nameOnly<T extends KubeObject>({ apiVersion, kind, metadata }: T): T {
  const { name, namespace, uid, resourceVersion } = metadata;
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } } as T;
}
