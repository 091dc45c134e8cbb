import { auditTime, concatMap, map, merge, Observable, startWith } from 'rxjs';
import { ApiError, KindNotServedError, Manager, type Client, type Kind, type KubeObject } from '../../index.js';
import { overviewOf, type Inventory } from '../../controllers/health/tree.js';
import type { ObjectHealth } from '../../types/health.js';
import { CatalogSource, ClusterServiceVersion, InstallPlan, Subscription } from '../../types/olm/index.js';
import { ResourceSlice } from '../../types/resource-slice.js';

type Lister = <T extends KubeObject>(kind: Kind<T>, namespace: string | undefined) => Promise<T[]>;

/** Catalogs are listed in every namespace, since a Subscription's is usually elsewhere. */
async function inventoryOf(list: Lister, namespace: string | undefined): Promise<Inventory> {
  const [subscriptions, plans, csvs, catalogs, slices] = await Promise.all([
    list(Subscription, namespace),
    list(InstallPlan, namespace),
    list(ClusterServiceVersion, namespace),
    list(CatalogSource, undefined),
    list(ResourceSlice, namespace),
  ]);
  return { subscriptions, plans, csvs, catalogs, slices };
}

/** A cluster may serve slices alone, and a user may be kept from the catalogs. Any other refusal is an error. */
export async function readOverview(client: Client, namespace: string | undefined): Promise<ObjectHealth[]> {
  const list: Lister = (kind, namespace) =>
    client.list(kind, { namespace }).catch((error: unknown) => {
      if (error instanceof KindNotServedError && kind.name !== ResourceSlice.name) return [];
      if (ApiError.is(error, 403) && kind.name === CatalogSource.name) return [];
      throw error;
    });
  return overviewOf(await inventoryOf(list, namespace));
}

/** Emits the overview, and again after each change. A kind that is refused counts as empty. */
export function watchOverview(client: Client, namespace: string | undefined): Observable<ObjectHealth[]> {
  return new Observable((subscriber) => {
    const manager = new Manager({ client, log: 'silent' });
    const informers = new Set<Observable<unknown>>();
    const list: Lister = (kind, namespace) => {
      const informer = manager.informer(kind, { namespace });
      informers.add(informer);
      return Promise.resolve(informer.cache.synced ? informer.cache.list() : []);
    };
    // This first reading makes the informers. Later ones share them.
    const started = inventoryOf(list, namespace).then(() => manager.start());
    started.then(
      () => {
        const changes = merge(...informers).pipe(auditTime(20), startWith(undefined));
        changes
          .pipe(
            concatMap(() => inventoryOf(list, namespace)),
            map((inventory) => overviewOf(inventory)),
          )
          .subscribe(subscriber);
      },
      (error) => subscriber.error(error),
    );
    return () => void manager.stop();
  });
}
