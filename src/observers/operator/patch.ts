import { ApiError, kindOf, type Client, type KubeObject, type TypedObserver } from '../../index.js';
import type { Action } from '../../olm/operator/changes.js';
import { onAction } from './actions.js';

export function patcher(client: Client): TypedObserver<Action & { action: 'patch' }> {
  return onAction('patch', ({ object, patch }, { signal }) => patchAsSeen(client, object, patch, signal));
}

/** A merge patch that the server refuses if the object has changed. One that has gone needs none. */
async function patchAsSeen(
  client: Client,
  object: KubeObject,
  patch: { metadata?: object },
  signal: AbortSignal,
): Promise<void> {
  const metadata = { ...patch.metadata, resourceVersion: object.metadata.resourceVersion };
  await client.patch(kindOf(object), object.metadata, { ...patch, metadata }, { signal }).catch((error: unknown) => {
    if (!ApiError.is(error, 404)) throw error;
  });
}
