import { filter } from 'rxjs';
import { ConcurrencyLimit, RetryQueue, type Manager, type Write } from '../../index.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import { CatalogSource } from '../../types/olm/index.js';
import type { ClusterContact } from '../cluster-contact.js';
import type { ExtensionContext } from '../extend.js';
import type { OlmPresence } from '../olm-presence.js';
import * as vertices from './index.js';
import { measureOperators } from './metrics.js';
import { wireOperatorConditions } from './operator-conditions.js';
import { OperatorIndex } from './operator-index.js';
import { watchConditionRights } from './plan-conditions.js';
import { prepareHops } from './prepare-hops.js';
import { watchSavedBundles } from './rollout/save-bundle.js';
import { wireOperatorStatus } from './status-graph.js';
import { wireTriggers } from './triggers.js';
import { watchOperators, type OperatorWatches, type Shard } from './watches.js';

export interface SubscriptionOptions extends Omit<Shard, 'subscriptions'> {
  catalogs: Catalogs;
  olm: OlmPresence;
  /** Absent if this process has no fleet controller. */
  contact?: ClusterContact | undefined;
  defaultServiceAccount?: string | undefined;
  timeouts?: vertices.InstallTimeouts | undefined;
}

/** Takes each Subscription to a set of slices, and reports on it. The queue's keys are operators: `namespace/package`. */
export function wireSubscriptions(
  manager: Manager,
  options: SubscriptionOptions,
): ExtensionContext['subscriptions'] & { watched: OperatorWatches } {
  const { client, scheduler, observers } = manager;
  const { catalogs, olm } = options;
  const watched = watchOperators(manager, options);
  const conditions = wireOperatorConditions(manager, watched, olm);
  const hints = new Map<string, vertices.Hints>();
  let hasTransforms = false;

  // Many workers, since one may wait long for a bundle image. The limit on writes is what spares the API server.
  const reads = [manager.informer(CatalogSource, { namespace: '' }).cache];
  const backoff = { first: 250, max: 60_000 };
  const queue = new RetryQueue('subscriptions', { workers: 64, backoff, deadline: 300_000, reads, scheduler });
  const rightsOf = watchConditionRights(manager, queue, options.namespace);
  const operators = new OperatorIndex(watched, catalogs, rightsOf);
  const catalogChanges = manager.source('catalog changes', catalogs.changes);
  wireTriggers(queue, operators, watched, olm, catalogChanges, conditions.changes, scheduler);

  const date = (): number => manager.date();
  const gather = new vertices.GatherOperator({ operators, hints, hasTransforms: () => hasTransforms, date });
  const unlessOlmRuns = filter<vertices.Operator>(() => !olm.isRunning());
  const transforms = vertices.subscriptionTransforms(scheduler);
  const gates = vertices.subscriptionGates(scheduler, client, date);
  const write = vertices.writeOperator();
  const { fold, results } = wireOperatorStatus(manager, watched, olm);
  const gathered = queue.to(gather).to(new vertices.FindRunningVersion(client), unlessOlmRuns);
  prepareHops(gathered, { ...options, client, others: operators.others, transforms, hints })
    .to(vertices.checkAnnotations())
    .to(gates)
    .to(new vertices.ConfirmWaves(options.contact))
    .to(new vertices.SaveBundle(watchSavedBundles(manager, queue, options.namespace), client))
    .to(vertices.recordHistory())
    .to(vertices.endTrial())
    .to(new vertices.SummarizeHops(client))
    .to(vertices.issueCertificates())
    .to(vertices.planOperatorWrites(options.defaultServiceAccount))
    .to(new vertices.PlanConditions({ rightsOf, cached: conditions.get }, client))
    .to(vertices.planTakeoverWrites())
    .to(new vertices.ConfirmOperator(client))
    .to(write)
    .to(new vertices.ReportOperator())
    .to(fold);
  gather.gone.to(fold);
  const caches = { csvs: watched.csvs.cache, subscriptions: watched.subscriptions.cache };
  const measure = measureOperators(manager, caches, () => manager.leading && !olm.isRunning());
  write.to(measure);
  gather.gone.to(measure);
  const limit = write.writes.to(new ConcurrencyLimit<Write>(16, { name: 'operator writes' }));
  for (const verb of ['create', 'update', 'apply', 'patch', 'delete'] as const) limit.to(observers[verb]);

  return {
    gate: (subject) => gates.add(subject),
    transform(subject) {
      transforms.add(subject);
      hasTransforms = true;
    },
    results,
    watched,
  };
}
