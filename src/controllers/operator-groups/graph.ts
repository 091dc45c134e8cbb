import { filter, mergeMap } from 'rxjs';
import { Namespace, RetryQueue, toKey, type KubeObject, type Manager } from '../../index.js';
import { GatherGroup } from './gather-group.js';
import { reportTargets } from './report-targets.js';
import type { OlmPresence } from '../olm-presence.js';
import { editedOrWiped } from '../edited-or-wiped.js';
import { selectsNamespaces } from '../../olm/operator-group.js';
import { OperatorGroup } from '../../types/olm/index.js';

/** Keeps `status.namespaces` of each OperatorGroup true. */
export function wireOperatorGroups(manager: Manager, olm: OlmPresence, namespace: string | undefined): void {
  const groups = manager.informer(OperatorGroup, { namespace });
  const namespaces = manager.informer<KubeObject>(Namespace, { metadataOnly: true });
  const selecting = groups.cache.index((group) => (selectsNamespaces(group) ? 'selecting' : undefined));
  const { scheduler, observers } = manager;
  const queue = new RetryQueue('operator-groups', { workers: 4, backoff: { first: 50, max: 30_000 }, scheduler });
  const toSelectingGroups = mergeMap(() => (groups.cache.synced ? selecting.keys('selecting') : []));
  const toEveryGroup = mergeMap(() => (groups.cache.synced ? groups.cache.keys() : []));
  const unlessOlmRuns = filter<string>(() => !olm.isRunning());

  groups.to(queue, editedOrWiped(), toKey());
  namespaces.to(queue, toSelectingGroups);
  olm.changes.to(queue, toEveryGroup);
  queue
    .to(new GatherGroup(groups.cache, namespaces.cache), unlessOlmRuns)
    .to(reportTargets(() => manager.date()))
    .to(observers.status);
}
