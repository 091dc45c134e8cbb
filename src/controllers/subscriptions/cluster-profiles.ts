import { filter, from, map, merge, type Observable } from 'rxjs';
import { changed, type Informer, type KubeObject, type Manager, type Output } from '../../index.js';
import { ClusterProfile } from '../../types/cluster-profile.js';
import { crdNameOf, OptionalInformer } from './optional-informer.js';
import { isDeleted } from './rules/operator.js';
import { inventoryId, type Inventory } from './rules/placement.js';

export const defaultClusterNamespace = 'weir-system';

export interface ProfileWatch {
  /** Emits whenever `read` may give another answer. */
  readonly changes: Output<unknown>;
  read(): Inventory;
}

/** Watches the names and labels of one namespace's ClusterProfiles, if the hub has that kind. */
export function watchProfiles(
  manager: Manager,
  { crds, namespaces }: Record<'crds' | 'namespaces', Informer<KubeObject>>,
  namespace = defaultClusterNamespace,
): ProfileWatch {
  const crdName = crdNameOf(ClusterProfile);
  const profiles = new OptionalInformer<KubeObject>(manager, ClusterProfile, { namespace, metadataOnly: true });
  let settled: Informer<KubeObject> | undefined;
  const eventsOf = (informer: Informer<KubeObject>): Observable<unknown> =>
    merge(
      informer.pipe(changed(({ metadata }) => metadata.labels)),
      // An empty list emits no change, and nor does one that is refused.
      from(informer.settled).pipe(map(() => (settled = informer))),
      from(informer.cache.whenSynced),
    );
  const comingsAndGoings = (informer: Informer<KubeObject>, name: string): Observable<unknown> =>
    informer.pipe(
      filter(({ object }) => object.metadata.name === name),
      changed(isDeleted),
    );
  const changes = manager.source(
    'ClusterProfile changes',
    merge(
      profiles.follow(crds, eventsOf),
      comingsAndGoings(crds, crdName),
      comingsAndGoings(namespaces, namespace),
    ).pipe(map(() => namespace)),
  );

  const read = (): Inventory => {
    const [crd, home, informer] = [crds.cache.get(crdName), namespaces.cache.get(namespace), profiles.current];
    const unknown = (problem: string): Inventory => ({ namespace, problem });
    if (!crd) return unknown('this cluster has no such kind; apply deploy/crds/clusterprofiles.yaml');
    if (isDeleted(crd)) return unknown('their CRD is being deleted; apply it again once it has gone');
    if (!home || isDeleted(home))
      return unknown('that namespace is missing or being deleted; create it, or set --cluster-namespace');
    if (!informer?.cache.synced)
      return informer && informer === settled ? unknown(informer.cache.problem ?? 'the watch failed') : { namespace };
    const labels = informer.cache.list().map(({ metadata }) => [metadata.name, metadata.labels ?? {}] as const);
    return { namespace, id: inventoryId(crd, home), profiles: new Map(labels) };
  };
  return { changes, read };
}
