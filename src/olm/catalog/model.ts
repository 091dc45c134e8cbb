import type { GroupVersionKind } from '../../types/kind.js';
import type { Unstructured } from '../../types/object.js';
import type { CsvDescription } from '../../types/olm/package-manifest.js';

/** The upgrade graph of a catalog. It holds no manifests: those are loaded one bundle at a time. */
export interface Catalog {
  readonly packages: ReadonlyMap<string, CatalogPackage>;
  /** Packages that could not be read, each with the reason. One that is in `packages` too has its last good content. */
  readonly broken: ReadonlyMap<string, string>;
}

/** A catalog's content at one time. Within one origin, the same digest means the same content. */
export interface Revision {
  readonly digest: string;
  readonly catalog: Catalog;
}

/**
 * The default channel exists, no channel is empty, and every entry has a bundle. The edges are as the catalog gave
 * them: a channel may still have several heads, or a cycle.
 */
export interface CatalogPackage {
  readonly name: string;
  readonly defaultChannel: string;
  readonly channels: ReadonlyMap<string, Channel>;
  readonly bundles: ReadonlyMap<string, BundleRecord>;
  readonly deprecation?: string;
}

export interface Channel {
  readonly name: string;
  /** In no particular order. */
  readonly entries: readonly ChannelEntry[];
  readonly deprecation?: string;
}

/** `replaces` and `skips` may name bundles that the catalog does not have. */
export interface ChannelEntry {
  readonly name: string;
  readonly replaces?: string;
  readonly skips?: readonly string[];
  readonly skipRange?: string;
}

/** What resolution needs to know about a bundle. */
export interface BundleRecord {
  /** The name of its ClusterServiceVersion. */
  readonly name: string;
  readonly package: string;
  /** A valid semantic version. */
  readonly version: string;
  readonly image?: string;
  /** Reads the manifests again from the catalog, if it holds them. The image is used in preference. */
  readonly inlined?: (signal?: AbortSignal) => Promise<Bundle>;
  /** What the catalog says of it for people to read. Only the head of a channel has one. */
  readonly summary?: (signal?: AbortSignal) => Promise<BundleSummary>;
  readonly providedApis: readonly GroupVersionKind[];
  readonly requiredApis: readonly GroupVersionKind[];
  readonly requiredPackages: readonly PackageRequirement[];
  readonly constraints: readonly Constraint[];
  /** A message for users. The bundle can still be installed. */
  readonly deprecation?: string;
  /** The older `olm.deprecated` marker, which forbids installing the bundle. */
  readonly withdrawn?: boolean;
}

export interface BundleSummary {
  /** The labels of its ClusterServiceVersion. */
  readonly labels: Readonly<Record<string, string>>;
  readonly description: CsvDescription;
}

/** The content of a registry+v1 bundle. Its manifests have a kind and a name, and are otherwise as shipped. */
export interface Bundle {
  readonly csv: Unstructured;
  /** Every manifest but the ClusterServiceVersion. */
  readonly objects: readonly Unstructured[];
  /** From `metadata/annotations.yaml`. Empty for a bundle that a catalog inlines. */
  readonly annotations: Readonly<Record<string, unknown>>;
  /** From `metadata/properties.yaml` and `metadata/dependencies.yaml`, spelled as a catalog spells them. */
  readonly properties: readonly Property[];
  /** Why its image could not be read, if what the catalog inlines stands in for it. That may lack manifests. */
  readonly imageFailure?: string;
}

export interface PackageRequirement {
  readonly packageName: string;
  /** In blang's syntax, and not yet checked. */
  readonly versionRange: string;
}

/** The value of an `olm.constraint` property. It should have one field beside `failureMessage`, perhaps an unknown one. */
export interface Constraint {
  readonly failureMessage?: string;
  readonly gvk?: GroupVersionKind;
  readonly package?: PackageRequirement;
  readonly all?: { readonly constraints: readonly Constraint[] };
  readonly any?: { readonly constraints: readonly Constraint[] };
  readonly not?: { readonly constraints: readonly Constraint[] };
  readonly cel?: { readonly rule: string };
}

export interface Property {
  readonly type: string;
  readonly value?: unknown;
}
