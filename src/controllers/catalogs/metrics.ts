import { scraped, type Cache, type Manager } from '../../index.js';
import type { CatalogSource } from '../../types/olm/index.js';

export function measureCatalogs({ registry }: Manager, sources: Cache<CatalogSource>): void {
  const metric = {
    name: 'weir_catalogs',
    help: 'CatalogSources by state and reason.',
    labelNames: ['state', 'reason'],
  };
  scraped(registry, metric, () =>
    (sources.synced ? sources.list() : []).map(({ status }) => {
      return [{ state: status?.connectionState?.lastObservedState ?? 'CONNECTING', reason: status?.reason ?? '' }, 1];
    }),
  );
}
