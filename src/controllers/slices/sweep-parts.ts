import type { SchedulerLike } from 'rxjs';
import { mergeOutcomes, parseKey, requeueAfter, Subject } from '../../index.js';
import type { Cache, Context, Outcome, Syncable, Write } from '../../index.js';
import { clusterOf, headKeyOf, isPart, partNamesOf } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { deliveryOf } from '../fleet/rules/records.js';
import type { Reader } from './reader.js';

/** A part may be applied before the head that lists it. */
const grace = 60_000;

/** Emits the deletion of a part that has been unlisted for a minute. It takes keys, so it also hears of one that has gone. */
export class SweepParts extends Subject<string, Write> {
  override readonly reads: readonly Syncable[];
  readonly #unlisted = new Map<string, { uid: string | undefined; since: number }>();

  constructor(
    private readonly slices: Cache<ResourceSlice>,
    private readonly client: Reader,
    private readonly scheduler: SchedulerLike,
  ) {
    super('sweep parts');
    this.reads = [slices];
  }

  protected async handle(key: string, context: Context): Promise<Outcome | undefined> {
    const part = this.slices.get(key);
    const last = this.#unlisted.get(key);
    this.#unlisted.delete(key);
    if (!part || !isPart(part) || part.metadata.deletionTimestamp) return undefined;
    const cachedHead = this.slices.get(headKeyOf(part));
    if (needsPart(cachedHead, part)) return undefined;

    const [now, { uid }] = [this.scheduler.now(), part.metadata];
    const since = last && last.uid === uid ? last.since : now;
    this.#unlisted.set(key, { uid, since });
    if (now < since + grace && !cachedHead?.metadata.deletionTimestamp) return requeueAfter(since + grace - now);
    const head = await this.client.get(ResourceSlice, parseKey(headKeyOf(part)), { signal: context.signal });
    if (needsPart(head, part)) return requeueAfter(grace);
    // The delete is refused if the part has changed meanwhile, so look again.
    return mergeOutcomes([await this.emit({ verb: 'delete', object: part }, context), requeueAfter(1000)]);
  }
}

/**
 * A local set that is being deleted removes its own parts, once it no longer needs their entries. A remote one needs
 * them until it is withdrawn, since it is sent once more if it orphans its objects.
 */
function needsPart(head: ResourceSlice | undefined, part: ResourceSlice): boolean {
  if (!head || !partNamesOf(head).includes(part.metadata.name)) return false;
  return !(head.metadata.deletionTimestamp && clusterOf(head) && !deliveryOf(head).to);
}
