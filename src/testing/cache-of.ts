import { WritableCache, type Cache } from '../kube/cache.js';
import { keyOf, type KubeObject } from '../types/object.js';

export interface TestCache<T> extends Cache<T> {
  set(object: T): void;
  delete(key: string): void;
}

/** A synced cache that holds these objects, for testing a lookup or an observer with no cluster. */
export function cacheOf<T extends KubeObject>(objects: readonly T[] = []): TestCache<T> {
  const cache = new WritableCache<T>(objects[0]?.kind ?? 'test', (error) => {
    throw error;
  });
  const set = (object: T): void => void cache.put(keyOf(object.metadata), object);
  objects.forEach(set);
  cache.markSynced();
  return Object.assign(cache, { set, delete: (key: string) => void cache.put(key, undefined) });
}
