import { Gather, type Cache } from '../../index.js';
import type { CatalogStore, Loaded } from '../../olm/catalog/store.js';
import type { CatalogSource } from '../../types/olm/index.js';

/** A CatalogSource, with how its latest load went. */
export interface CatalogLoad {
  readonly source: CatalogSource;
  /** Undefined until the first load has ended. */
  readonly loaded: Loaded | undefined;
}

export class GatherLoad extends Gather<string, CatalogLoad> {
  constructor(
    private readonly sources: Cache<CatalogSource>,
    private readonly store: CatalogStore,
  ) {
    super('gather catalog load', [sources]);
  }

  protected read(key: string): CatalogLoad | undefined {
    const source = this.sources.get(key);
    return source && { source, loaded: this.store.get(source) };
  }
}
