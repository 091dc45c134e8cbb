import { isDeepStrictEqual } from 'node:util';
import { filter, mergeMap, type OperatorFunction } from 'rxjs';
import { hasFinalizer, keyOf, toKeys, type Cache, type Change, type KubeObject, type Predicate } from '../../index.js';
import { markOf } from '../../slices/mark.js';
import { finalizer, recordAnnotations } from '../../slices/names.js';
import { headKeyOf, isPart } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { Listings } from './listings.js';
import { sameIntent } from './slice-cache.js';

/** Drops the echo of Weir's own writes. A head that has lost Weir's records, as in a `kubectl replace`, passes. */
export function setChanged(): Predicate<ResourceSlice> {
  const recorded = (head: ResourceSlice): boolean =>
    hasFinalizer(head, finalizer) && head.metadata.annotations?.[recordAnnotations.kinds] !== undefined;
  return filter(
    (change) =>
      change.type !== 'updated' ||
      !sameIntent(change.old, change.object) ||
      !isDeepStrictEqual(usersMetadata(change.old), usersMetadata(change.object)) ||
      (recorded(change.old) && !recorded(change.object)),
  );
}

/** The labels, and the annotations outside `weir.dev/`. A gate or an override may read them. */
function usersMetadata({ metadata: { labels, annotations = {} } }: ResourceSlice): unknown {
  return [labels, Object.entries(annotations).filter(([name]) => !name.startsWith('weir.dev/'))];
}

/** The set that owns an object, and every set that lists it. */
export function toSetKeys(listings: Listings): OperatorFunction<Change<KubeObject>, string> {
  return toKeys((object) => [markOf(object)?.set ?? [], listings.mentioning(object)].flat());
}

/** The key of a part, or those of all the parts that name a head as theirs. */
export function toPartKeys(slices: Cache<ResourceSlice>): OperatorFunction<Change<ResourceSlice>, string> {
  const parts = slices.index((slice) => (isPart(slice) ? headKeyOf(slice) : undefined));
  return mergeMap(({ object }) => (isPart(object) ? [keyOf(object.metadata)] : parts.keys(keyOf(object.metadata))));
}
