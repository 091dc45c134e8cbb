import { isDeepStrictEqual } from 'node:util';
import { Subject, type Observable } from 'rxjs';
import { keyOf, parseKey, type ObjectMeta, type ObjectName } from '../../types/object.js';
import type { CatalogSource } from '../../types/olm/index.js';
import type { CatalogView } from './catalogs.js';
import type { Revision } from './model.js';
import type { Registries } from './oci/registries.js';
import type { Origin } from './source.js';

export interface Content {
  readonly origin: Origin;
  readonly registries: Registries;
  readonly revision: Revision;
  /** The version of the origin's ConfigMap that was read. */
  readonly configMap?: Pick<ObjectMeta, 'uid' | 'resourceVersion'> | undefined;
}

/** How the latest load of a CatalogSource went. */
export interface Loaded {
  readonly uid: string | undefined;
  readonly generation: number | undefined;
  /** The last good content, with where it came from. */
  readonly good?: Content | undefined;
  readonly error?: string | undefined;
}

/** What has been loaded of each CatalogSource. It lives in memory alone, and is filled again after a restart. */
export class CatalogStore {
  readonly #loaded = new Map<string, Loaded>();
  readonly #changes = new Subject<Required<ObjectName>>();
  readonly changes: Observable<Required<ObjectName>> = this.#changes.asObservable();

  /** What was loaded for an earlier source of the same name does not count. */
  get({ metadata }: CatalogSource): Loaded | undefined {
    const loaded = this.#loaded.get(keyOf(metadata));
    return loaded?.uid === metadata.uid ? loaded : undefined;
  }

  set(source: CatalogSource, { good, error }: Pick<Loaded, 'good' | 'error'>): void {
    const key = keyOf(source.metadata);
    const old = this.get(source);
    const { uid, generation } = source.metadata;
    const isSame = old?.good?.revision === good?.revision && isDeepStrictEqual(old?.good?.configMap, good?.configMap);
    if (old && old.generation === generation && isSame && old.error === error) return;
    this.#loaded.set(key, { uid, generation, good, error });
    this.#announce(key);
  }

  /** Announced even if nothing had been loaded, since a Subscription may have been waiting for the first load. */
  delete(key: string): void {
    this.#loaded.delete(key);
    this.#announce(key);
  }

  /** The views of those sources that a namespace may use, in order of preference. */
  views(sources: Iterable<CatalogSource>, namespace: string, globalNamespace: string): CatalogView[] {
    const isOwn = (view: CatalogView) => Number(view.namespace === namespace);
    return [...sources]
      .filter(({ metadata }) => metadata.namespace === namespace || metadata.namespace === globalNamespace)
      .map((source) => this.#view(source))
      .sort((a, b) => b.priority - a.priority || isOwn(b) - isOwn(a) || (a.name < b.name ? -1 : 1));
  }

  #view(source: CatalogSource): CatalogView {
    const { name, namespace = '', uid = '' } = source.metadata;
    const loaded = this.get(source);
    return {
      name,
      namespace,
      uid,
      priority: source.spec.priority ?? 0,
      settled: loaded !== undefined,
      ...(loaded?.good && { catalog: loaded.good.revision.catalog }),
      ...(loaded?.error !== undefined && { error: loaded.error }),
    };
  }

  #announce(key: string): void {
    const { name, namespace = '' } = parseKey(key);
    this.#changes.next({ name, namespace });
  }
}
