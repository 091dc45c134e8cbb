import type { TypedObserver } from '../graph/observer.js';
import type { Client } from '../kube/client.js';
import { ApiError } from '../kube/errors.js';
import { kindOf } from '../types/kind.js';
import { writeObserver, type Write } from './write.js';

/** One observer for each verb of a `Write`. */
export function writeObservers(client: Client): Record<Write['verb'], TypedObserver<Write>> {
  return {
    create: writeObserver(client, 'create', (as, { object }, options) => as.create(object, options)),
    update: writeObserver(client, 'update', (as, { object }, options) => as.update(object, options)),
    apply: writeObserver(client, 'apply', (as, { object, force }, options) => as.apply(object, { ...options, force })),

    patch: writeObserver(client, 'patch', async (as, { object, patch }, options) => {
      const metadata = { ...patch.metadata, resourceVersion: object.metadata.resourceVersion };
      try {
        return await as.patch(kindOf(object), object.metadata, { ...patch, metadata }, options);
      } catch (error) {
        if (!ApiError.is(error, 404)) throw error;
        return undefined;
      }
    }),

    delete: writeObserver(client, 'delete', (as, { object, propagation }, options) => {
      const { uid, resourceVersion } = object.metadata;
      return as.delete(kindOf(object), object.metadata, { ...options, uid, resourceVersion, propagation });
    }),
  };
}
