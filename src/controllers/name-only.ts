import type { KubeObject } from '../index.js';

/** For an informer that only has to tell that an object exists or has changed. kubectl copies a whole object into an annotation. */
export function nameOnly<T extends KubeObject>({ apiVersion, kind, metadata }: T): T {
  const { name, namespace, uid, resourceVersion } = metadata;
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } } as T;
}
