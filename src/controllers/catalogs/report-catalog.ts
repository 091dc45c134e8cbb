import { step, type StatusUpdate, type Subject } from '../../index.js';
import { statusOf } from '../../olm/catalog/status.js';
import type { CatalogSource } from '../../types/olm/index.js';
import type { CatalogLoad } from './gather-load.js';

export function reportCatalog(date: () => number): Subject<CatalogLoad, StatusUpdate<CatalogSource>[]> {
  return step('report catalog', ({ source, loaded }: CatalogLoad) => [
    { object: source, cached: source, status: (stored: CatalogSource) => statusOf(stored, loaded, date()) },
  ]);
}
