import { map, mergeMap } from 'rxjs';
import { manifestBundles, SourceClient, type Contact, type Pace, type Transport } from '../cloudevents/index.js';
import { RetryQueue, toKeys, type Manager } from '../index.js';
import { DeliveryRecorder } from '../observers/fleet/delivery-recorder.js';
import { deliveryChanged, HubStore } from '../observers/fleet/hub-store.js';
import { LiveSets } from '../observers/fleet/live-set.js';
import { measureClusters } from '../observers/fleet/metrics.js';
import { fleetReporter } from '../observers/fleet/reporter.js';
import { StatusInbox, type RemoteStatus } from '../slices/fleet/inbox.js';
import { headKeyOf } from '../slices/set.js';
import type { SliceOptions, Slices } from './slices.js';

export interface FleetOptions extends Omit<SliceOptions, 'userOf'> {
  /** The slice graph, whose fold and write buffer store remote state too. */
  slices: Slices;
  transport: Transport;
  /** Default: the one in the transport's topics, or else `weir`. */
  sourceId?: string | undefined;
  pace?: Partial<Pace> | undefined;
}

/** Delivers each set that names a cluster, and brings its state back. */
export function wireFleet(manager: Manager, options: FleetOptions): void {
  const { client, scheduler, registry } = manager;
  const { transport, pace, sourceId: id = transport.sourceId ?? 'weir' } = options;
  const { slices, remoteStatus } = options.slices;
  const live = new LiveSets(client, options.defaultServiceAccount);
  const store = new HubStore(client, slices.cache, live, options);
  const inbox = new StatusInbox();
  const beforeSend = (): void => manager.assertLeading();
  const source = new SourceClient({
    id,
    codec: manifestBundles,
    store,
    transport,
    pace,
    registry,
    scheduler,
    beforeSend,
  });

  const queue = new RetryQueue('fleet', {
    workers: 16,
    backoff: { first: 50, max: 30_000 },
    deadline: 120_000,
    scheduler,
  });
  slices.to(
    queue,
    deliveryChanged(),
    toKeys((slice) => (store.concerns(slice) ? headKeyOf(slice) : undefined)),
  );
  source.statuses.to(
    queue,
    map((status: RemoteStatus) => inbox.hold(store.slice(status.id)!, status)),
  );
  source.contact.to(
    queue,
    mergeMap(({ cluster }: Contact) => store.setsOn(cluster)),
  );
  manager.source('refused sends', source.refusals.pipe(mergeMap(({ id }) => store.setOf(id)))).to(queue);

  const recorder = queue.to(new DeliveryRecorder(client, store, live, inbox));
  recorder.toSend.to(source.changes);
  recorder.to(fleetReporter(live, inbox, source)).to(remoteStatus);
  measureClusters(manager, store, source);
}
