import { kindOf, type Client, type TypedObserver } from '../../index.js';
import type { Action } from '../../olm/operator/changes.js';
import { onAction } from './actions.js';

/** Deletes a plan, a record or a certificate that has served its turn. No workload depends on it. */
export function deleter(client: Client): TypedObserver<Action & { action: 'delete' }> {
  return onAction('delete', async ({ object, keepDependents }, { signal }) => {
    const { uid, resourceVersion } = object.metadata;
    await client.delete(kindOf(object), object.metadata, {
      uid,
      resourceVersion,
      signal,
      propagation: keepDependents ? 'Orphan' : 'Background',
    });
  });
}
