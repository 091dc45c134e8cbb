import { sliceInformer } from '../../controllers/slices/slice-cache.js';
import { isLoading } from '../../controllers/subscriptions/rules/placement.js';
import { watchOperators, type OperatorWatches } from '../../controllers/subscriptions/watches.js';
import { keyOf, Manager, observer, type Cache, type Client, type Syncable } from '../../index.js';
import type { WritableCache } from '../../kube/cache.js';
import { CatalogSource, type Subscription } from '../../types/olm/index.js';

export interface Snapshot {
  readonly watched: OperatorWatches;
  readonly sources: Cache<CatalogSource>;
}

/** The controller's caches as they are now, with these Subscriptions in place of the stored ones. */
export async function takeSnapshot(
  client: Client,
  subscriptions: readonly Subscription[],
  clusterNamespace: string,
): Promise<Snapshot> {
  const namespaces = new Set(subscriptions.map(({ metadata }) => metadata.namespace));
  const [namespace] = namespaces.size === 1 ? namespaces : [];
  const manager = new Manager({ client, log: 'silent' });
  const watched = watchOperators(manager, {
    namespace,
    clusterNamespace,
    slices: sliceInformer(manager, { namespace }),
  });
  const sources = manager.informer(CatalogSource, { namespace: '' }).cache;
  let changed = (): void => {};
  watched.profiles.changes.to(observer('wait for ClusterProfiles', () => changed()));
  try {
    // ClusterProfiles are not among these, since only a fleet needs them.
    const needed = manager.graph.waitingFor();
    await manager.start();
    assertSynced(needed);
    while (isLoading(watched.profiles.read())) await new Promise<void>((resolve) => (changed = resolve));
    const inventory = watched.profiles.read();
    await manager.stop();
    // The informers have stopped, so nothing puts the stored ones back.
    for (const { cache } of [watched.subscriptions, watched.shard.subscriptions])
      for (const each of subscriptions) (cache as WritableCache<Subscription>).put(keyOf(each.metadata), each);
    return { watched: { ...watched, profiles: { ...watched.profiles, read: () => inventory } }, sources };
  } finally {
    await manager.stop();
  }
}

export function assertSynced(caches: readonly Syncable[]): void {
  const cache = caches.find(({ synced }) => !synced);
  if (cache) throw new Error(`Cannot read ${cache.name}: ${cache.problem}`);
}
