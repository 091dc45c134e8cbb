import type { Change } from '../../cloudevents/index.js';
import {
  ApiError,
  mergeOutcomes,
  parseKey,
  Port,
  requeueAfter,
  Subject,
  type Client,
  type Context,
  type Outcome,
} from '../../index.js';
import { canonicalJson } from '../../slices/digest.js';
import type { StatusInbox } from '../../slices/fleet/inbox.js';
import {
  destinationOf,
  isEmpty,
  movesFor,
  policyOf,
  sendable,
  type Authority,
  type Move,
  type RemoteSet,
} from '../../slices/fleet/moves.js';
import { deliveryOf, fleetAnnotations, fleetFinalizer, receiptOf } from '../../slices/fleet/records.js';
import { isClusterName } from '../../types/cluster-name.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import type { HubStore } from './hub-store.js';
import type { LiveSets } from './live-set.js';
import { isSliceCrdGoing } from '../slices/authority.js';

type SliceSet = RemoteSet<ResourceSlice>;

/** Records on each slice of a set which clusters may hold it. Only then does it say what to send, and emit the set. */
export class DeliveryRecorder extends Subject<string, SliceSet> {
  readonly toSend = new Port<Change>(this, 'to send');

  constructor(
    private readonly client: Client,
    private readonly store: HubStore,
    private readonly live: LiveSets,
    private readonly inbox: StatusInbox,
  ) {
    super('record deliveries');
  }

  override gauges(): Record<string, number> {
    return { statuses: this.inbox.size };
  }

  protected async handle(key: string, context: Context): Promise<Outcome> {
    const { store, inbox } = this;
    const before = store.setAt(key);
    const authority = before.head && destinationOf(before.head) ? await this.live.authorityOf(before.head) : {};
    const moves = await this.#plan(before, authority);
    if (moves.some(({ withdraws }) => withdraws) && !(await this.#isFresh(key, before, context)))
      return requeueAfter(200);
    try {
      for (const move of moves) await this.#record(move, context);
    } catch (error) {
      // The cache is about to show what got in the way.
      if (ApiError.is(error, 404, 409)) return requeueAfter(50);
      throw error;
    }

    const set = store.setAt(key);
    const slices = [...set.parts, ...(set.head ? [set.head] : [])];
    const moved = new Set(moves.filter(changesContent).map(({ slice }) => slice.metadata.uid));
    const changes = [
      ...sendable(set).flatMap((slice) => {
        const again = moved.has(slice.metadata.uid) || inbox.newsOf(slice)?.type === 'outdated';
        return receiptOf(slice) ? [] : [{ cluster: deliveryOf(slice).to!, id: slice.metadata.uid!, again }];
      }),
      ...slices.flatMap((slice) =>
        (deliveryOf(slice).from ?? []).map((cluster) => ({ cluster, id: slice.metadata.uid! })),
      ),
    ];
    inbox.sweep(key, slices);
    const sent = changes
      .filter(({ cluster }) => isClusterName(cluster))
      .map((change) => this.toSend.emit(change, context));
    const outcomes = await Promise.all([...sent, this.emit(set, context)]);
    // The OperatorGroup that would lift a refusal is not watched.
    return mergeOutcomes(authority.refusal ? [...outcomes, requeueAfter(15_000)] : outcomes);
  }

  async #plan(set: SliceSet, authority: Authority): Promise<Move<ResourceSlice>[]> {
    const { inbox } = this;
    const { head, parts } = set;
    const slices = head ? [...parts, head] : parts;
    const named = head && destinationOf(head);
    // A slip in the name must not take a workload off the cluster where it runs.
    const cluster = named === undefined || isClusterName(named) ? named : deliveryOf(head!).to;
    const moves = movesFor(set, {
      cluster,
      policy: head && policyOf(head, authority),
      confirmed: (slice, other) => inbox.newsOf(slice, other)?.type === 'withdrawn',
    });
    const ending = !head || slices.some(({ metadata }) => metadata.deletionTimestamp);
    if (ending && slices.length > 0 && (await isSliceCrdGoing(this.client))) {
      return slices.map((slice) => ({ slice, delivery: {}, withdraws: false }));
    }
    const lost = slices.filter(
      (slice) => inbox.newsOf(slice)?.type === 'lost' && !moves.some((move) => move.slice === slice),
    );
    return [...moves, ...lost.map((slice) => ({ slice, delivery: deliveryOf(slice), withdraws: false }))];
  }

  async #isFresh(key: string, { head }: SliceSet, { signal }: Context): Promise<boolean> {
    const live = await this.client.get(ResourceSlice, parseKey(key), { signal });
    return live?.metadata.resourceVersion === head?.metadata.resourceVersion;
  }

  async #record(move: Move<ResourceSlice>, { signal }: Context): Promise<void> {
    const { slice, delivery } = move;
    const { resourceVersion, finalizers = [], deletionTimestamp } = slice.metadata;
    const others = finalizers.filter((finalizer) => finalizer !== fleetFinalizer);
    const held = !isEmpty(delivery) && (others.length < finalizers.length || !deletionTimestamp);
    const stale = changesContent(move) || this.inbox.newsOf(slice)?.type === 'lost';
    const annotations = {
      [fleetAnnotations.delivery]: isEmpty(delivery) ? null : canonicalJson(delivery),
      ...(stale && { [fleetAnnotations.receipt]: null }),
    };
    const metadata = { resourceVersion, annotations, finalizers: held ? [...others, fleetFinalizer] : others };
    await this.client.patch(ResourceSlice, slice.metadata, { metadata }, { signal });
  }
}

/** Whether the agent that is to hold the slice has yet to see it as the move leaves it. */
function changesContent({ slice, delivery }: Move): boolean {
  const { to, policy } = deliveryOf(slice);
  return to !== delivery.to || policy !== delivery.policy;
}
