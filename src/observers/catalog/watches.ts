import { changed, ConfigMap, type Informer, type Manager, type Predicate } from '../../index.js';
import type { CatalogSource } from '../../types/olm/index.js';

/** Tells that a ConfigMap has changed, and holds nothing of its content. */
export function configMapNames(manager: Manager): Informer<ConfigMap> {
  return manager.informer(ConfigMap, { namespace: '', metadataOnly: true, transform: nameOnly });
}

/** Annotations go too, since kubectl copies a ConfigMap's whole content into one. */
function nameOnly({ apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } }: ConfigMap): ConfigMap {
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } };
}

export const specChanged = (): Predicate<CatalogSource> => changed(({ spec }) => spec);

/** Any status that is there will do, so two shards that see one image at different times cannot fight over it. */
export const statusWiped = (): Predicate<CatalogSource> => changed(({ status }) => !status?.connectionState);
