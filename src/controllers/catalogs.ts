import { filter, map, tap } from 'rxjs';
import {
  CacheLookup,
  changed,
  ConfigMap,
  keyOf,
  observer,
  RetryQueue,
  scraped,
  Secret,
  toKey,
  toKeys,
  type Change,
  type Manager,
  type ObjectName,
} from '../index.js';
import { CatalogLoader } from '../observers/catalog-loader.js';
import { catalogStatusWriter } from '../observers/catalog-status.js';
import { surroundingsOf } from '../observers/catalog-surroundings.js';
import { BundleCache } from '../olm/catalog/bundle-cache.js';
import type { Catalogs } from '../olm/catalog/catalogs.js';
import type { Registries } from '../olm/catalog/oci/registries.js';
import { fetchBundle } from '../olm/catalog/source.js';
import { CatalogStore } from '../olm/catalog/store.js';
import { CatalogSource } from '../types/olm/index.js';

export interface CatalogOptions {
  /** Default `olm`. */
  globalNamespace?: string | undefined;
  /** Load only the catalogs that this namespace can see. */
  namespace?: string | undefined;
  registries?: Registries | undefined;
}

/** Loads each CatalogSource into memory, and reports on it. */
export function wireCatalogs(manager: Manager, options: CatalogOptions = {}): Catalogs {
  const { globalNamespace = 'olm', namespace, registries = {} } = options;
  const { scheduler } = manager;
  const sources = manager.informer(CatalogSource, { namespace: '' });
  const configMaps = manager.informer(ConfigMap, { namespace: '', metadataOnly: true, transform: nameOnly });
  manager.permit(Secret, ['list']);
  manager.permit(CatalogSource, ['patch'], 'status');

  const store = new CatalogStore();
  const bundles = new BundleCache();
  const around = (source: ObjectName) =>
    surroundingsOf(manager.client, registries, source.namespace, () => sources.cache.get(source)?.spec.secrets);
  const loader = new CatalogLoader(store, around);
  const ours = filter<Change<CatalogSource>>(
    ({ object }) => !namespace || [namespace, globalNamespace].includes(object.metadata.namespace!),
  );

  const backoff = { first: 1000, max: 60_000 };
  const loads = new RetryQueue('catalogs', { workers: 16, backoff, deadline: 600_000, scheduler });
  const lookup = new CacheLookup(sources.cache);
  sources.to(
    loads,
    ours,
    changed(({ spec }) => spec),
    toKey(),
    tap((key) => loader.supersede(key)),
  );
  configMaps.to(
    loads,
    toKeys(({ metadata }) => loader.readersOf(metadata)),
  );
  manager.source('lost gRPC connections', loader.disconnected).to(loads);
  loads.to(lookup).to(loader);
  lookup.missing.to(observer('forget catalog', (key: string) => loader.forget(key)));

  // A status that is there starts no run, so two shards that see one image at different times cannot fight over it.
  const reports = new RetryQueue('catalog-status', { workers: 4, backoff: { first: 50, max: 30_000 }, scheduler });
  sources.to(
    reports,
    ours,
    changed(({ status }) => !status?.connectionState),
    toKey(),
  );
  manager.source('catalog loads', store.changes).to(reports, map(keyOf));
  reports.to(new CacheLookup(sources.cache)).to(catalogStatusWriter(manager, store));

  const metric = { name: 'weir_catalogs', help: 'CatalogSources by state.', labelNames: ['state', 'reason'] };
  scraped(manager.registry, metric, () =>
    (sources.cache.synced ? sources.cache.list() : []).map(({ status }) => {
      return [{ state: status?.connectionState?.lastObservedState ?? 'CONNECTING', reason: status?.reason ?? '' }, 1];
    }),
  );

  return {
    globalNamespace,
    changes: store.changes,
    visibleFrom: (from) => store.views(sources.cache.list(), from, globalNamespace),
    loadBundle: (source, record, signal) => bundles.get(record, () => fetchBundle(record, around(source), signal)),
  };
}

/** Annotations go too, since kubectl copies a ConfigMap's whole content into one. */
function nameOnly({ apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } }: ConfigMap): ConfigMap {
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } };
}
