import type { Observable } from 'rxjs';
import type { ObjectName } from '../../types/object.js';
import type { Bundle } from './bundle.js';
import type { BundleRecord, Catalog } from './model.js';

/** One CatalogSource at one moment. */
export interface CatalogView {
  readonly name: string;
  readonly namespace: string;
  readonly uid: string;
  readonly priority: number;
  /** False until a first load has ended, well or badly. Until then, nothing can be concluded from what it lacks. */
  readonly settled: boolean;
  /** The last good content. It outlasts a failed reload, and is absent only if no load has succeeded. */
  readonly catalog?: Catalog;
  /** Why the latest load failed, in one sentence. A settled catalog without an error is healthy. */
  readonly error?: string;
}

/** The catalogs of a cluster, as Subscriptions see them. */
export interface Catalogs {
  /** The namespace whose catalogs every other namespace may use. */
  readonly globalNamespace: string;
  /** Emits a CatalogSource's name after its view has changed or it has gone. */
  readonly changes: Observable<Required<ObjectName>>;
  /** The namespace's own catalogs and the global ones: higher priority first, then its own, then by name. */
  visibleFrom(namespace: string): CatalogView[];
  /** Fetches a bundle's manifests, or rejects with one sentence. Each bundle is fetched once. */
  loadBundle(source: ObjectName, bundle: BundleRecord, signal?: AbortSignal): Promise<Bundle>;
}
