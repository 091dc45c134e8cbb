import { changed, ConfigMap, type Informer, type Manager, type Predicate } from '../../index.js';
import type { CatalogSource } from '../../types/olm/index.js';
import { nameOnly } from '../name-only.js';

/** Tells that a ConfigMap has changed, and holds nothing of its content. */
export function configMapNames(manager: Manager): Informer<ConfigMap> {
  return manager.informer(ConfigMap, { namespace: '', metadataOnly: true, transform: nameOnly });
}

export const specChanged = (): Predicate<CatalogSource> => changed(({ spec }) => spec);

/** Passes only the loss of the status. Two shards that read one image at different times would overwrite each other for ever. */
export const statusWiped = (): Predicate<CatalogSource> => changed(({ status }) => !status?.connectionState);
