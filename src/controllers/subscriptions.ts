import { CacheLookup, ConcurrencyLimit, RetryQueue, WriteBuffer, type Informer, type Manager } from '../index.js';
import { certificateIssuer } from '../observers/operator/certificate.js';
import { groupConfirmer } from '../observers/operator/confirm-groups.js';
import { creator } from '../observers/operator/create.js';
import { deleter } from '../observers/operator/delete.js';
import { measureSubscriptions } from '../observers/operator/metrics.js';
import type { OlmPresence } from '../observers/operator/olm-presence.js';
import { Operators } from '../observers/operator/operators.js';
import { patcher } from '../observers/operator/patch.js';
import { Planner } from '../observers/operator/planner.js';
import { readersOf } from '../observers/operator/readers.js';
import { shardOf } from '../observers/operator/shard.js';
import { statusWriter } from '../observers/operator/status.js';
import { triggersFor } from '../observers/operator/triggers.js';
import { uninstaller } from '../observers/operator/uninstall.js';
import { watchOperators } from '../observers/operator/watches.js';
import { setWriter } from '../observers/operator/write-set.js';
import type { Catalogs } from '../olm/catalog/catalogs.js';
import type { Change } from '../olm/operator/changes.js';
import { defaultPatience, type Patience } from '../olm/operator/health.js';
import type { Operator } from '../olm/operator/operator.js';
import type { Report } from '../olm/status/report.js';
import { CatalogSource, ClusterServiceVersion, InstallPlan, Subscription } from '../types/olm/index.js';
import type { ResourceSlice } from '../types/resource-slice.js';

export interface SubscriptionOptions {
  catalogs: Catalogs;
  olm: OlmPresence;
  /** This shard's slices. */
  slices: Informer<ResourceSlice>;
  namespace?: string | undefined;
  selector?: string | undefined;
  defaultServiceAccount?: string | undefined;
  patience?: Patience | undefined;
}

/** Takes each Subscription to a set of slices, and reports on it. The queue's keys are operators: `namespace/package`. */
export function wireSubscriptions(manager: Manager, options: SubscriptionOptions): void {
  const { catalogs, olm, namespace, selector, patience = defaultPatience } = options;
  const { client, scheduler } = manager;
  const now = (): number => scheduler.now();
  const watched = watchOperators(manager, options.slices, options);
  const { subscriptions, plans, csvs, slices, certificates, groups, crds, namespaces } = watched;
  const ours = manager.informer(Subscription, { namespace, labelSelector: selector });
  const operators = new Operators(watched, catalogs, shardOf(options, [ours.cache, options.slices.cache]));

  // Many workers, since one may wait long for a bundle image. The limit below is what spares the API server.
  const reads = [manager.informer(CatalogSource, { namespace: '' }).cache];
  const backoff = { first: 250, max: 60_000 };
  const queue = new RetryQueue('subscriptions', { workers: 64, backoff, deadline: 300_000, reads, scheduler });
  const on = triggersFor(operators);
  for (const informer of [subscriptions, ours]) informer.to(queue, on.subscription);
  for (const informer of [slices, options.slices]) informer.to(queue, on.slice);
  for (const informer of olm.informers) informer.to(queue, on.olm);
  plans.to(queue, on.plan);
  csvs.to(queue, on.csv);
  groups.to(queue, on.group);
  certificates.to(queue, on.certificate);
  crds.to(queue, on.crd);
  namespaces.to(queue, on.namespace);
  manager.source('catalog changes', catalogs.changes).to(queue, on.catalog);

  const planner = new Planner(readersOf(client, catalogs, now), () => ({ now: now(), patience }));
  const writes = queue
    .to(new CacheLookup(operators))
    .to(olm.unlessRunning<Operator>())
    .to(planner)
    .to(new ConcurrencyLimit<Change>(16, { name: 'operator writes' }));
  writes.to(creator(client, InstallPlan));
  writes.to(creator(client, ClusterServiceVersion));
  writes.to(creator(client, Subscription));
  writes.to(groupConfirmer(client));
  writes.to(certificateIssuer(client, options.defaultServiceAccount));
  writes.to(setWriter(client));
  writes.to(patcher(client));
  writes.to(deleter(client));
  writes.to(uninstaller(client));

  // A quick install is over before the first write is due, and then costs one status write for each object.
  planner.reports
    .to(new WriteBuffer<Report>('operator statuses', { throttle: { first: 2000, max: 2000 }, scheduler }))
    .to(statusWriter(client, [plans, subscriptions, csvs], now));
  measureSubscriptions(manager, ours.cache);
}
