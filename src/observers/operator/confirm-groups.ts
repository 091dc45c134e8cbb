import { isDeepStrictEqual } from 'node:util';
import type { Client, TypedObserver } from '../../index.js';
import type { Action } from '../../olm/operator/changes.js';
import { OperatorGroup } from '../../types/olm/index.js';
import { awaitCache, onAction } from './actions.js';

/**
 * An OperatorGroup and its Subscription are applied together, and their watches may deliver them in either order.
 * To act on a cache that lacks the group would grant rights in every namespace, and ignore its service account.
 */
export function groupConfirmer(client: Client): TypedObserver<Action & { action: 'confirm groups' }> {
  const terms = (groups: readonly OperatorGroup[]): unknown =>
    new Map(groups.map(({ metadata, spec }) => [metadata.name, spec]));
  return onAction('confirm groups', async ({ namespace, groups }, { signal }) => {
    const live = await client.list(OperatorGroup, { namespace, signal });
    return isDeepStrictEqual(terms(live), terms(groups)) ? undefined : awaitCache;
  });
}
