import { mergeMap } from 'rxjs';
import { manifestBundles, SourceClient, type Contact, type Pace, type Transport } from '../../cloudevents/index.js';
import { RetryQueue, toKeys, WriteStages, type Manager } from '../../index.js';
import { headKeyOf } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { ClusterContact } from '../cluster-contact.js';
import { OrphanRequests } from '../orphan-requests.js';
import type { SliceOptions, Slices } from '../slices/graph.js';
import { AgentStatuses } from './agent-statuses.js';
import { compareDeliveries } from './compare-deliveries.js';
import { confirmByProbe } from './confirm-status.js';
import { ConfirmWithdrawal } from './confirm-withdrawal.js';
import { wireContactRecord } from './contact-graph.js';
import type { ComparedRemoteSet } from './events.js';
import { GatherDeliveries } from './gather-deliveries.js';
import { deliveryChanged, HubStore } from './hub-store.js';
import { measureClusters } from './metrics.js';
import { PublishBundles } from './publish-bundles.js';
import { ReadManifests } from './read-manifests.js';
import { reportDelivery } from './report-delivery.js';
import { SetReader } from './set-reader.js';

export interface FleetOptions extends Omit<SliceOptions, 'userOf'> {
  /** The slice graph, whose fold and write buffer store remote state too. */
  slices: Slices;
  transport: Transport;
  /** Default: the one in the transport's topics, or else `weir`. */
  sourceId?: string | undefined;
  pace?: Partial<Pace> | undefined;
  /** Where to record when each cluster was last heard. Without it, that is not recorded. */
  clusterNamespace?: string | undefined;
}

/** Delivers each set that names a cluster, and brings its state back. */
export function wireFleet(manager: Manager, options: FleetOptions): ClusterContact {
  const { client, scheduler, registry, observers } = manager;
  const { transport, pace, sourceId: id = transport.sourceId ?? 'weir' } = options;
  const { slices, remoteStatus } = options.slices;
  const server = new SetReader(client, options.defaultServiceAccount);
  const store = new HubStore(client, slices.cache, server, options.namespace);
  const sending = { transport, pace, registry, scheduler, beforeSend: () => manager.assertLeading() };
  const source = new SourceClient({ id, codec: manifestBundles, store, ...sending });
  const statuses = new AgentStatuses((id) => store.slice(id));
  const orphans = new OrphanRequests(slices);

  const groups = { of: (key: string) => store.clusterOfSet(key), workers: 12 };
  const retries = { backoff: { first: 50, max: 30_000 }, deadline: 120_000, scheduler };
  const queue = new RetryQueue('fleet', { workers: 32, groups, ...retries });
  const toSetKeys = toKeys((slice: ResourceSlice) => (store.concerns(slice) ? headKeyOf(slice) : undefined));
  const toSetsOfCluster = mergeMap(({ cluster }: Contact) => store.setsOn(cluster));
  slices.to(queue, deliveryChanged(), toSetKeys);
  source.statuses.to(statuses).to(queue);
  source.contact.to(queue, toSetsOfCluster);
  manager.source('refused sends', source.refusals.pipe(mergeMap(({ id }) => store.setOf(id)))).to(queue);

  const record = queue
    .to(new GatherDeliveries({ store, statuses, orphans, source, server }))
    .to(compareDeliveries())
    .to(new ConfirmWithdrawal(client))
    .to(new WriteStages<ComparedRemoteSet>('record deliveries'));
  record.writes.to(observers.patch);
  record.to(new PublishBundles()).to(source.changes);
  record.to(new ReadManifests(server)).to(reportDelivery()).to(remoteStatus);
  if (options.clusterNamespace) {
    const contact = { id, namespace: options.clusterNamespace, changes: source.contact, date: () => manager.date() };
    wireContactRecord({ ...contact, client, store, source, scheduler }).to(observers.apply);
  }
  measureClusters(manager, store, source);
  return confirmByProbe({ store, slices, source, scheduler });
}
