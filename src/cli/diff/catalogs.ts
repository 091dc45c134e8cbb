import { NEVER } from 'rxjs';
import { Accesses } from '../../controllers/catalogs/access.js';
import type { Cache, Client, ObjectName } from '../../index.js';
import { BundleCache } from '../../olm/catalog/bundle-cache.js';
import type { Bundle } from '../../olm/catalog/bundle.js';
import type { Catalogs, CatalogView } from '../../olm/catalog/catalogs.js';
import type { BundleRecord } from '../../olm/catalog/model.js';
import type { Registries } from '../../olm/catalog/oci/registries.js';
import { fetchBundle, originOf, readOrigin } from '../../olm/catalog/source.js';
import { CatalogStore } from '../../olm/catalog/store.js';
import { messageOf } from '../../types/errors.js';
import type { CatalogSource } from '../../types/olm/index.js';

/** As long as the controller gives a catalog. */
const deadline = 600_000;

/** A cluster's catalogs, read from this machine. To resolution, one that nobody has asked for is still loading. */
export class CatalogsOnDemand implements Catalogs {
  readonly changes = NEVER;
  readonly #store = new CatalogStore();
  readonly #bundles = new BundleCache(Date.now);
  readonly #accesses: Accesses;

  constructor(
    client: Client,
    private readonly sources: Cache<CatalogSource>,
    readonly globalNamespace: string,
    registries: Registries | undefined,
  ) {
    this.#accesses = new Accesses(client, sources, Date.now, registries);
  }

  visibleFrom(namespace: string): CatalogView[] {
    return this.#store.views(this.sources.list(), namespace, this.globalNamespace);
  }

  loadBundle(source: ObjectName, record: BundleRecord): Promise<Bundle> {
    return this.#bundles.get(record, () =>
      fetchBundle(record, this.#accesses.of(source), AbortSignal.timeout(deadline)),
    );
  }

  /** A failure shows in the catalog's view. */
  async load(name: ObjectName): Promise<void> {
    const source = this.sources.get(name)!;
    const [origin, access] = [originOf(source), this.#accesses.of(name)];
    try {
      if ('invalid' in origin) throw new Error(`The spec is not valid: ${origin.invalid}`);
      const revision = await readOrigin(origin, access, undefined, AbortSignal.timeout(deadline));
      this.#store.set(source, { good: { origin, registries: access.registries, revision } });
    } catch (error) {
      this.#store.set(source, { error: messageOf(error) });
    }
  }
}
