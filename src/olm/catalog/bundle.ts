import type { Unstructured } from '../../types/object.js';
import type { Property } from './model.js';

/** The content of a registry+v1 bundle. Its manifests have a kind and a name, and are otherwise as shipped. */
export interface Bundle {
  readonly csv: Unstructured;
  /** Every manifest but the ClusterServiceVersion. */
  readonly objects: readonly Unstructured[];
  /** From `metadata/annotations.yaml`. Empty for a bundle that a catalog inlines. */
  readonly annotations: Readonly<Record<string, string>>;
  /** From `metadata/properties.yaml` and `metadata/dependencies.yaml`, spelled as a catalog spells them. */
  readonly properties: readonly Property[];
}

/** The CSV is found by its kind alone, since published ones often have the wrong `apiVersion`. */
export function bundleOf(manifests: readonly Unstructured[]): Bundle {
  const csvs = manifests.filter(({ kind }) => kind === 'ClusterServiceVersion');
  const [csv] = csvs;
  if (!csv || csvs.length > 1) {
    throw new Error(`a bundle needs exactly one ClusterServiceVersion, and this one has ${csvs.length}`);
  }
  return { csv, objects: manifests.filter((manifest) => manifest !== csv), annotations: {}, properties: [] };
}
