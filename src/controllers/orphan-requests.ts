import { hasFinalizer, type Informer, type KubeObject } from '../index.js';

/**
 * Remembers which objects were deleted with `--cascade=orphan`. The server says so with the finalizer `orphan`, which the
 * garbage collector takes off within moments, often before a run reads the object.
 */
export class OrphanRequests {
  readonly #uids = new Set<string | undefined>();

  constructor(informer: Pick<Informer<KubeObject>, 'subscribe'>) {
    informer.subscribe(({ type, object }) => {
      if (type === 'deleted') this.#uids.delete(object.metadata.uid);
      else if (isOrphaning(object)) this.#uids.add(object.metadata.uid);
    });
  }

  has(object: KubeObject): boolean {
    return isOrphaning(object) || this.#uids.has(object.metadata.uid);
  }
}

function isOrphaning(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined && hasFinalizer(object, 'orphan');
}
