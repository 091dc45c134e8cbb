import { keyOf, type Client, type Informer } from '../../index.js';
import { clusterOf, isPart } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { sameIntent } from './slice-cache.js';

/**
 * A watch delivers changes in order, so its cache is the server at some moment. But the reply to one of Weir's own writes
 * enters the cache at once, with every change to that head so far and none of those to its parts or to other sets.
 */
export class WatchLag {
  /** The local heads, as the watch delivered them last. */
  readonly #delivered = new Map<string, ResourceSlice>();
  readonly #written = new Set<string>();

  constructor(
    client: Client,
    private readonly slices: Informer<ResourceSlice>,
  ) {
    const writes = client.writes.subscribe(({ object }) => {
      if (!ResourceSlice.matches(object) || !slices.cache.synced) return;
      const key = keyOf(object.metadata);
      this.#written.add(key);
      // Once the cache has the reply too. The watch may have been quicker, and then nothing else would drop the key.
      queueMicrotask(() => this.#review(key));
    });
    slices.subscribe({
      next: ({ type, object }) => {
        const key = keyOf(object.metadata);
        if (type !== 'deleted' && isLocalHead(object)) this.#delivered.set(key, object);
        else this.#delivered.delete(key);
        this.#review(key);
      },
      complete: () => writes.unsubscribe(),
    });
  }

  /** Whether some head in the cache asks for something that the watch has yet to deliver. */
  get lagging(): boolean {
    for (const key of this.#written) this.#review(key);
    return this.#written.size > 0;
  }

  #review(key: string): void {
    if (!this.#written.has(key)) return;
    const [cached, delivered] = [this.slices.cache.get(key), this.#delivered.get(key)];
    const ahead = cached && (delivered ? !sameIntent(delivered, cached) : isLocalHead(cached));
    if (!ahead) this.#written.delete(key);
  }
}

function isLocalHead(slice: ResourceSlice): boolean {
  return !isPart(slice) && !clusterOf(slice);
}
