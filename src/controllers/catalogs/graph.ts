import { filter, map, mergeMap, NEVER, tap, type Observable } from 'rxjs';
import {
  CacheLookup,
  keyOf,
  observer,
  RetryQueue,
  Secret,
  toKey,
  toKeys,
  type Change,
  type Manager,
  type ObjectName,
} from '../../index.js';
import { defaultGlobalNamespace } from '../../olm/names.js';
import { catalogEvents } from './catalog-events.js';
import { GatherLoad } from './gather-load.js';
import { CatalogLoader } from './loader.js';
import { measureCatalogs } from './metrics.js';
import { reportCatalog } from './report-catalog.js';
import { Accesses } from './access.js';
import { configMapNames, specChanged, statusWiped } from './watches.js';
import type { OlmPresence } from '../olm-presence.js';
import { BundleCache } from '../../olm/catalog/bundle-cache.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import type { Registries } from '../../olm/catalog/oci/registries.js';
import { fetchBundle } from '../../olm/catalog/source.js';
import { CatalogStore } from '../../olm/catalog/store.js';
import { CatalogSource } from '../../types/olm/index.js';
import { includesNamespace } from '../../types/namespace-list.js';

export interface CatalogOptions {
  /** Default `olm`. */
  globalNamespace?: string | undefined;
  /** Load only the catalogs that these namespaces, a comma list, can see. */
  namespace?: string | undefined;
  registries?: Registries | undefined;
  /** Each replaces `registries`. */
  registryChanges?: Observable<Registries> | undefined;
  olm: OlmPresence;
}

/** Loads each CatalogSource into memory, and reports on it. */
export function wireCatalogs(manager: Manager, options: CatalogOptions): Catalogs {
  const { globalNamespace = defaultGlobalNamespace, namespace, registryChanges = NEVER, olm } = options;
  const { client, scheduler, observers } = manager;
  const sources = manager.informer(CatalogSource, { namespace: '' });
  const isVisible = (key: string): boolean =>
    key.startsWith(`${globalNamespace}/`) || includesNamespace(namespace, key.split('/')[0]);
  const ours = filter(isVisible);
  const date = (): number => manager.date();
  const accesses = new Accesses(client, sources.cache, date, options.registries);
  const accessOf = (source: ObjectName) => accesses.of(source);
  const [store, bundles] = [new CatalogStore(), new BundleCache(date)];
  const loader = new CatalogLoader(store, accessOf);

  const backoff = { first: 1000, max: 60_000 };
  const loads = new RetryQueue('catalogs', { workers: 16, backoff, deadline: 600_000, scheduler });
  const supersede = tap((key: string) => {
    accesses.reset(key);
    loader.supersede(key);
  });
  sources.to(loads, specChanged(), toKey(), ours, supersede);
  configMapNames(manager).to(
    loads,
    toKeys(({ metadata }) => loader.readersOf(metadata)),
  );
  manager.source('lost gRPC connections', loader.disconnected).to(loads);
  const everySource = mergeMap(() => (sources.cache.synced ? sources.cache.keys() : []));
  olm.changes.to(loads, everySource, ours);
  const adopt = tap((registries: Registries) => (accesses.registries = registries));
  manager.source('registry settings', registryChanges.pipe(adopt)).to(loads, everySource, ours, supersede);
  const unlessOlmRuns = <T>() => filter<T>(() => !olm.isRunning());
  const lookup = loads.to(new CacheLookup(sources.cache, 'gather CatalogSource'));
  lookup.to(loader, unlessOlmRuns());
  lookup.missing.to(
    observer('forget catalog', (key: string) => {
      accesses.reset(key);
      loader.forget(key);
    }),
  );

  const reports = new RetryQueue('catalog-status', { workers: 4, backoff: { first: 50, max: 30_000 }, scheduler });
  sources.to(reports, statusWiped(), toKey(), ours);
  manager.source('catalog loads', store.changes).to(reports, map(keyOf));
  olm.changes.to(reports, everySource, ours);
  reports.to(new GatherLoad(sources.cache, store), unlessOlmRuns()).to(reportCatalog(date)).to(observers.status);
  const whileLeading = filter(
    ({ object }: Change<CatalogSource>) => manager.leading && isVisible(keyOf(object.metadata)),
  );
  sources.to(catalogEvents(), whileLeading, unlessOlmRuns()).to(observers.event);

  manager.permit(Secret, ['list']);
  manager.permit(CatalogSource, ['update'], 'status');
  measureCatalogs(manager, sources.cache);
  return {
    globalNamespace,
    changes: store.changes,
    visibleFrom: (from) => store.views(sources.cache.list(), from, globalNamespace),
    loadBundle: (source, record, signal) =>
      bundles.get(
        record,
        async () => {
          const bundle = await fetchBundle(record, accessOf(source), signal);
          if (bundle.imageFailure)
            manager.log.warn(`What the catalog inlines stands in for an image. ${bundle.imageFailure}`);
          return bundle;
        },
        signal,
      ),
  };
}
