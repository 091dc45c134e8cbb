import { filter, mergeMap } from 'rxjs';
import { changed, Namespace, observer, parseKey, RetryQueue, step, toKeys, WriteStages } from '../../index.js';
import type { KubeObject, Manager, ObjectName, Staged, Written } from '../../index.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import { CatalogSource } from '../../types/olm/index.js';
import { includesNamespace } from '../../types/namespace-list.js';
import type { OlmPresence } from '../olm-presence.js';
import { outcomeOfWrites } from '../write-outcome.js';
import { catalogsIn, GatherPackage } from './gather-package.js';
import { packageKey, packageOf, packageWrites } from './rules/writes.js';
import { StoredPackages } from './stored-packages.js';

/** Keeps a PackageManifest for each package of each catalog that is loaded. The queue's keys are `namespace/package`. */
export function wirePackages(manager: Manager, catalogs: Catalogs, olm: OlmPresence, shard: string | undefined): void {
  const { scheduler, observers } = manager;
  const sources = manager.informer(CatalogSource, { namespace: '' });
  const namespaces = manager.informer<KubeObject>(Namespace, { metadataOnly: true });
  const namespaceOf = (key: string): string => parseKey(key).namespace ?? '';
  // One at a time in each namespace, so that a large catalog leaves the API server to installs.
  const groups = { of: namespaceOf, workers: 1 };
  const queue = new RetryQueue('packages', { workers: 4, groups, backoff: { first: 1000, max: 300_000 }, scheduler });
  const stored = new StoredPackages(manager, queue);

  const keysIn = (namespace: string | undefined): string[] => {
    const objects = stored.list();
    if (!objects || !sources.cache.synced) return [];
    const isIn = ({ metadata }: KubeObject): boolean => namespace === undefined || metadata.namespace === namespace;
    const places = new Set(sources.cache.list().flatMap((each) => (isIn(each) ? each.metadata.namespace! : [])));
    const offered = [...places]
      .flatMap((place) => catalogsIn(catalogs, place))
      .flatMap((view) => [...(view.catalog?.packages.keys() ?? [])].map((name) => packageKey(view.namespace, name)));
    return [...new Set([...offered, ...objects.filter(isIn).flatMap((each) => packageOf(each) ?? [])])];
  };
  const toEveryKey = mergeMap(() => keysIn(undefined));
  const toKeysBeside = mergeMap(({ namespace }: ObjectName) => keysIn(namespace));
  const relabelled = changed(({ metadata, spec }: CatalogSource) => [metadata.labels, spec]);
  manager.source('catalog contents', catalogs.changes).to(queue, toKeysBeside);
  manager.source('PackageManifests served', stored.opened).to(queue, toEveryKey);
  sources.to(
    queue,
    relabelled,
    toKeys(({ metadata }) => keysIn(metadata.namespace)),
  );
  olm.changes.to(queue, toEveryKey);

  const isOurs = (key: string): boolean =>
    namespaceOf(key) === catalogs.globalNamespace || includesNamespace(shard, namespaceOf(key));
  const gather = new GatherPackage({ catalogs, sources: sources.cache, namespaces: namespaces.cache, stored });
  const write = new WriteStages<Staged>('write package');
  queue
    .to(
      gather,
      filter((key: string) => isOurs(key) && !olm.isRunning()),
    )
    .to(step('plan package writes', packageWrites))
    .to(write)
    .to(observer('settle package', ({ attempts }: Written<Staged>) => outcomeOfWrites(attempts)));
  for (const verb of ['create', 'update', 'delete'] as const) write.writes.to(observers[verb]);
}
