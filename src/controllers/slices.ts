import { CacheLookup, ConcurrencyLimit, observer, RetryQueue, StatusFold, toKeys, WriteBuffer } from '../index.js';
import type { Informer, KubeObject, Manager, Sink } from '../index.js';
import { AppliedObjects } from '../observers/slices/applied-objects.js';
import { userFor } from '../observers/slices/authority.js';
import { Listings } from '../observers/slices/listings.js';
import { objectWriters, type ObjectChange } from '../observers/slices/object-change.js';
import { RemoteStatus, type RemoteReport } from '../observers/slices/remote-status.js';
import { sliceInformer, type SliceScope } from '../observers/slices/slice-cache.js';
import { measureSets, restoreFrom, toLastUpdate, toUpdate } from '../observers/slices/status-flow.js';
import { partSweeper } from '../observers/slices/sweep-parts.js';
import { SyncSet } from '../observers/slices/sync-set.js';
import { setChanged, toPartKeys, toSetKeys } from '../observers/slices/triggers.js';
import { WatchLag } from '../observers/slices/watch-lag.js';
import { statusWriter } from '../observers/slices/write-status.js';
import { headKeyOf } from '../slices/set.js';
import type { Report, SetStatus } from '../slices/status.js';
import type { ResourceSlice } from '../types/resource-slice.js';

export interface SliceOptions extends SliceScope {
  /** The account of each slice's namespace that Weir writes and deletes as. */
  defaultServiceAccount?: string | undefined;
  /** The user to act as for a head, ahead of any account. */
  userOf?: (head: ResourceSlice) => string | undefined;
}

export interface Slices {
  slices: Informer<ResourceSlice>;
  /** Takes the state of sets that are applied on other clusters. It joins the graph when it is first read. */
  readonly remoteStatus: Sink<RemoteReport>;
  /** The cached state of an object that a set has applied here. */
  applied(object: KubeObject): KubeObject | undefined;
}

export function wireSlices(manager: Manager, options: SliceOptions = {}): Slices {
  const { scheduler, client } = manager;
  const slices = sliceInformer(manager, options);
  const { cache } = slices;
  const listings = new Listings(cache);
  const watchLag = new WatchLag(manager.client, slices);
  const userOf = async (head: ResourceSlice): Promise<string | undefined> =>
    options.userOf?.(head) ?? userFor(client, head, options.defaultServiceAccount);

  const queue = new RetryQueue('slices', { workers: 32, backoff: { first: 50, max: 30_000 }, scheduler });
  slices.to(queue, setChanged(), toKeys(headKeyOf));
  const objects = new AppliedObjects(manager, slices, (informer) => informer.to(queue, toSetKeys(listings)));

  const lookup = queue.to(new CacheLookup(cache));
  const sync = lookup.to(new SyncSet({ manager, slices: cache, objects, listings, watchLag, userOf }));
  lookup.missing.to(observer<string>('forget set', (key, context) => sync.forget(key, context)));
  // Below the client's own limit, so that writes which hang leave room for status and the Lease.
  const limit = sync.to(new ConcurrencyLimit<ObjectChange>(48, { name: 'object writes' }));
  for (const { writer, only } of objectWriters()) limit.to(writer, only);

  const fold = new StatusFold<SetStatus>('slice status', { restore: restoreFrom(cache), gather: 100, scheduler });
  // The end of a run skips the throttle, so a short run costs one write.
  const buffer = new WriteBuffer<Report>('slice status writes', { throttle: { first: 500, max: 8000 }, scheduler });
  sync.status.to(fold).to(buffer, toUpdate()).to(statusWriter(manager, cache));
  // A status that someone else has changed, such as the last leader, is put right without a run.
  slices.to(buffer, toKeys(headKeyOf), toLastUpdate(fold));
  measureSets(manager, cache, fold);

  const parts = new RetryQueue('parts', { workers: 4, scheduler });
  slices.to(parts, setChanged(), toPartKeys(cache)).to(partSweeper(manager, cache));

  let remote: RemoteStatus | undefined;
  return {
    slices,
    get remoteStatus() {
      if (!remote) (remote = new RemoteStatus()).to(fold);
      return remote;
    },
    applied: (object) => objects.get(object),
  };
}
