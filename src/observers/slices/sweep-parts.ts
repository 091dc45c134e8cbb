import { done, observer, requeueAfter, type Cache, type Manager, type Observer } from '../../index.js';
import { clusterOf, headKeyOf, isPart, partNamesOf } from '../../slices/set.js';
import { parseKey } from '../../types/object.js';
import { ResourceSlice } from '../../types/resource-slice.js';

/** A part may be applied before the head that lists it. */
const grace = 60_000;

/** Removes a part that has been unlisted for a minute. It takes the key, so that it also hears of a part that has gone. */
export function partSweeper({ client, scheduler }: Manager, slices: Cache<ResourceSlice>): Observer<string> {
  const unlisted = new Map<string, { uid: string | undefined; since: number }>();

  return observer<string>('sweep parts', async (key, { signal }) => {
    const part = slices.get(key);
    const last = unlisted.get(key);
    unlisted.delete(key);
    if (!part || !isPart(part) || part.metadata.deletionTimestamp) return done;

    const { name, uid, resourceVersion } = part.metadata;
    const lists = (head: ResourceSlice | undefined): boolean => head !== undefined && partNamesOf(head).includes(name);
    // A local set removes its own parts, once it no longer needs their entries.
    const withdrawn = (head: ResourceSlice | undefined): boolean =>
      Boolean(head?.metadata.deletionTimestamp && clusterOf(head));
    const cached = slices.get(headKeyOf(part));
    if (lists(cached) && !withdrawn(cached)) return done;

    const since = last && last.uid === uid ? last.since : scheduler.now();
    const left = cached?.metadata.deletionTimestamp ? 0 : since + grace - scheduler.now();
    unlisted.set(key, { uid, since });
    if (left > 0) return requeueAfter(left);
    const head = await client.get(ResourceSlice, parseKey(headKeyOf(part)), { signal });
    if (lists(head) && !withdrawn(head)) return requeueAfter(grace);
    await client.delete(ResourceSlice, part.metadata, { uid, resourceVersion, signal });
    return done;
  });
}
