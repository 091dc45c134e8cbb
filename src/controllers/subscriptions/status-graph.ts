import { map } from 'rxjs';
import { StatusFold, WriteBuffer, type Manager, type Output, type Snapshot, type Update } from '../../index.js';
import type { OlmPresence } from '../olm-presence.js';
import { describeOperatorStatus } from './describe-status.js';
import { measureSubscriptions } from './metrics.js';
import { subscriptionChanges, SubscriptionEvents, type SubscriptionResult } from './results.js';
import { noteOnPlan } from './rules/status/plan-status.js';
import type { StatusReport } from './rules/status/report.js';
import type { OperatorWatches } from './watches.js';

/** From the status fold to each object's status, and from a Subscription's stored status to its Events. */
export function wireOperatorStatus(
  manager: Manager,
  { plans, subscriptions, csvs, shard }: OperatorWatches,
  olm: OlmPresence,
): { fold: StatusFold<StatusReport>; results: Output<SubscriptionResult> } {
  const { scheduler, observers } = manager;
  const fold = new StatusFold<StatusReport>('operator status', { gather: 1000, noteOn: noteOnPlan, scheduler });
  // A quick install is over before the first write is due, and then costs one status write for each object.
  const throttle = { first: 2000, max: 2000 };
  const caches = { InstallPlan: plans.cache, Subscription: subscriptions.cache, ClusterServiceVersion: csvs.cache };
  fold
    .to(new WriteBuffer<Snapshot<StatusReport>>('operator statuses', { throttle, scheduler }), map(toUpdate))
    .to(describeOperatorStatus(caches, () => manager.date()))
    .to(observers.status);

  const results = shard.subscriptions.to(subscriptionChanges(() => manager.leading && !olm.isRunning()));
  results.to(new SubscriptionEvents()).to(observers.event);
  measureSubscriptions(manager, shard.subscriptions.cache);
  return { fold, results };
}

/** A status that ends an install, or that needs a person, does not wait for the throttle. */
function toUpdate(snapshot: Snapshot<StatusReport>): Update<Snapshot<StatusReport>> {
  const flush = [...snapshot.states.values()].some(({ urgent }) => urgent);
  return { target: snapshot.key, slot: 'latest', value: snapshot, flush };
}
