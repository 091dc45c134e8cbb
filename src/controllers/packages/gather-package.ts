import { Gather, parseKey, type Cache, type Context, type KubeObject } from '../../index.js';
import type { Catalogs, CatalogView } from '../../olm/catalog/catalogs.js';
import type { BundleSummary, CatalogPackage } from '../../olm/catalog/model.js';
import type { CatalogSource } from '../../types/olm/index.js';
import type { Listing } from './rules/manifest.js';
import type { GatheredPackage } from './rules/writes.js';
import type { StoredPackages } from './stored-packages.js';

export interface PackageSources {
  readonly catalogs: Pick<Catalogs, 'visibleFrom'>;
  readonly sources: Cache<CatalogSource>;
  readonly namespaces: Cache<KubeObject>;
  readonly stored: Pick<StoredPackages, 'of'>;
}

export const catalogsIn = (catalogs: PackageSources['catalogs'], namespace: string): CatalogView[] =>
  catalogs.visibleFrom(namespace).filter((view) => view.namespace === namespace);

export class GatherPackage extends Gather<string, GatheredPackage> {
  constructor(private readonly from: PackageSources) {
    super('gather package', [from.sources, from.namespaces]);
  }

  protected async read(key: string, { signal }: Context): Promise<GatheredPackage | undefined> {
    const { catalogs, sources, namespaces, stored } = this.from;
    const { namespace = '', name } = parseKey(key);
    if (!stored.of(key) || namespaces.get(namespace)?.metadata.deletionTimestamp) return undefined;
    const views = catalogsIn(catalogs, namespace);
    const isSilent = ({ catalog }: CatalogView): boolean =>
      !catalog || (catalog.broken.has(name) && !catalog.packages.has(name));
    const listings = await Promise.all(
      views.flatMap((view) => {
        const pkg = view.catalog?.packages.get(name);
        return pkg ? [listingOf(sources.get(view)!, pkg, signal)] : [];
      }),
    );
    const present = stored.of(key);
    return present && { listings, silent: views.filter(isSilent).map((view) => view.name), stored: present };
  }
}

async function listingOf(source: CatalogSource, pkg: CatalogPackage, signal: AbortSignal): Promise<Listing> {
  const summaries = new Map<string, BundleSummary>();
  for (const { name, summary } of pkg.bundles.values()) if (summary) summaries.set(name, await summary(signal));
  return { source, pkg, summaries };
}
