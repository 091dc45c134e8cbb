import type { Cache, Index, Syncable } from '../../index.js';
import { headKeyOf, isPart } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { RemoteSet } from './rules/deliveries.js';

/** The cache of slices, by CloudEvents resource id and by set. The hub's store and the agent's are both built on it. */
export class SliceStore implements Syncable {
  readonly name: string;
  readonly whenSynced: Promise<void>;
  readonly #byId: Index<ResourceSlice>;
  readonly #partsByHead: Index<ResourceSlice>;

  constructor(
    protected readonly cache: Cache<ResourceSlice>,
    idOf: (slice: ResourceSlice) => string | undefined,
  ) {
    this.name = cache.name;
    this.whenSynced = cache.whenSynced;
    this.#byId = cache.index(idOf);
    this.#partsByHead = cache.index((slice) => (isPart(slice) ? headKeyOf(slice) : undefined));
  }

  get synced(): boolean {
    return this.cache.synced;
  }

  slice(id: string): ResourceSlice | undefined {
    return this.#byId.get(id)[0];
  }

  /** With every slice that calls itself a part of the set, listed or not. */
  setAt(key: string): RemoteSet {
    const head = this.cache.get(key);
    return { head: head && isPart(head) ? undefined : head, parts: this.#partsByHead.get(key) };
  }
}
