import type { Informer, Manager, RetryQueue } from '../../index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { OrphanRequests } from '../orphan-requests.js';
import { AppliedObjects } from './applied-objects.js';
import { userFor } from './authority.js';
import type { ConfirmSources } from './confirm-set.js';
import type { SetSources } from './gather-set.js';
import { Listings } from './listings.js';
import { findOwnedKinds } from './owned-kinds.js';
import type { SetMemory } from './set-run.js';
import { sliceInformer, type SliceScope } from './slice-cache.js';
import { toSetKeys } from './triggers.js';
import type { KindSources } from './watch-kinds.js';

export interface SliceOptions extends SliceScope {
  /** The account of each slice's namespace that Weir writes and deletes as. */
  defaultServiceAccount?: string | undefined;
  /** The user to act as for a head, ahead of any account. */
  userOf?: (head: ResourceSlice) => string | undefined;
}

/** All that the slice graph's reading vertices read. Each declares the few of these that it uses. */
export interface Sources extends SetSources, KindSources, ConfirmSources {
  readonly informer: Informer<ResourceSlice>;
  readonly client: Manager['client'];
  readonly objects: AppliedObjects;
  readonly listings: Listings;
  /** Keeps what a run has left for the next. Undefined forgets the set, and stops the watches that only it used. */
  readonly remember: (key: string, memory: SetMemory | undefined) => void;
}

/** The informers on the applied kinds come and go at run time, and each feeds `queue`. */
export function sourcesFor(manager: Manager, queue: RetryQueue, options: SliceOptions): Sources {
  const { client, scheduler } = manager;
  const informer = sliceInformer(manager, options);
  const listings = new Listings(informer.cache);
  const objects = new AppliedObjects(manager, informer, (applied) => applied.to(queue, toSetKeys(listings)));
  const memories = new Map<string, SetMemory>();
  const remember: Sources['remember'] = (key, memory) => {
    listings.update(key, memory);
    if (memory) return void memories.set(key, memory);
    memories.delete(key);
    objects.release(key);
  };
  return {
    informer,
    client,
    listings,
    slices: informer.cache,
    memories,
    remember,
    orphans: new OrphanRequests(informer),
    objects,
    findOwnedKinds: (head, context) => findOwnedKinds(client, head, context),
    userOf: async (head) => options.userOf?.(head) ?? userFor(client, head, options.defaultServiceAccount),
    clock: () => ({ now: scheduler.now(), date: manager.date() }),
  };
}
