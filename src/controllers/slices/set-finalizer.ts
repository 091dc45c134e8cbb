import { Finalizer, type Cache, type Client } from '../../index.js';
import { finalizer } from '../../slices/names.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { headRecords } from './rules/head-records.js';
import type { SetRun } from './set-run.js';
import { sameIntent } from './slice-cache.js';

/** Puts the finalizer and Weir's records on the head, before anything is written for it. */
export function setFinalizer({ client, slices }: { client: Client; slices: Cache<ResourceSlice> }): Finalizer<SetRun> {
  return new Finalizer<SetRun>(client, finalizer, {
    // A status write may have changed the head's version while the run waited for its caches.
    objectOf: ({ key, head }) => [slices.get(key)].find((cached) => sameIntent(head, cached)) ?? head,
    isEnding: ({ ending }) => ending,
    annotationsOf: headRecords,
    withObject: (run, head) => ({ ...run, head: { ...run.head, metadata: head.metadata } }),
  });
}
