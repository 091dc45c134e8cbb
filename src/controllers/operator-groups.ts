import { mergeMap } from 'rxjs';
import { CacheLookup, Namespace, RetryQueue, toKey, type KubeObject, type Manager } from '../index.js';
import { groupStatusWriter } from '../observers/operator/group-status.js';
import type { OlmPresence } from '../observers/operator/olm-presence.js';
import { editedOrWiped } from '../observers/operator/triggers.js';
import { selectsNamespaces } from '../olm/operator/group.js';
import { OperatorGroup } from '../types/olm/index.js';

/** Keeps `status.namespaces` of each OperatorGroup true. */
export function wireOperatorGroups(manager: Manager, olm: OlmPresence, namespace: string | undefined): void {
  const groups = manager.informer(OperatorGroup, { namespace });
  const namespaces = manager.informer<KubeObject>(Namespace, { metadataOnly: true });
  const selecting = groups.cache.index((group) => (selectsNamespaces(group) ? 'selecting' : undefined));
  const queue = new RetryQueue('operator-groups', {
    workers: 4,
    backoff: { first: 50, max: 30_000 },
    scheduler: manager.scheduler,
  });

  groups.to(queue, editedOrWiped(), toKey());
  namespaces.to(
    queue,
    mergeMap(() => (groups.cache.synced ? selecting.keys('selecting') : [])),
  );
  for (const informer of olm.informers)
    informer.to(
      queue,
      mergeMap(() => (groups.cache.synced ? groups.cache.keys() : [])),
    );
  queue
    .to(olm.unlessRunning<string>())
    .to(new CacheLookup(groups.cache))
    .to(groupStatusWriter(manager, namespaces.cache));
}
