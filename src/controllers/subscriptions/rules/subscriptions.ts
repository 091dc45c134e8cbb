import type { KubeObject, Write } from '../../../index.js';
import { headAnnotations } from '../../../slices/names.js';
import { isPaused } from '../../../slices/set.js';
import { findCondition, type Condition } from '../../../types/conditions.js';
import { Subscription } from '../../../types/olm/index.js';
import { annotations } from '../../../olm/names.js';
import { Refusal } from '../../../olm/refusal.js';
import { subscriberTo } from '../../../olm/resolve/dependencies.js';
import type { Neighbourhood } from '../../../olm/resolve/neighbourhood.js';
import type { Offer } from '../../../olm/resolve/offers.js';
import { awaitingHandover } from '../gates/handover.js';
import { dnsName, isDeleted, isOrphaned, type Operator } from './operator.js';
import { isForFleet, placementOn } from './placement.js';
import { isManual } from './plans.js';
import type { OperatorRun } from './run.js';
import { patchMetadata, setFinalizer } from './writes.js';

/** Tells a pause that Weir copied to a head from one that somebody set there. */
const inherited = 'by-subscription';

export function uninstallsOnDelete({ metadata }: Subscription): boolean {
  return metadata.annotations?.[annotations.uninstallOnDelete] === 'true';
}

/** The stored condition that says why a Subscription is getting nowhere. */
export function failureOn({ status }: Subscription): Condition | undefined {
  return status?.conditions?.find(
    ({ type, status }) => status === 'True' && (type === 'ResolutionFailed' || type === 'InstallPlanFailed'),
  );
}

/** Whether a Subscription's hop waits only for another operator to give up an API. */
export function standsBy({ status }: Subscription): boolean {
  return findCondition(status?.conditions, 'InstallPlanPending')?.reason === awaitingHandover;
}

/** Why a bundle would wait in vain for its dependencies. */
export function failedDependency(name: string, awaited: readonly string[], around: Neighbourhood): Refusal | undefined {
  const reason = 'DependencyFailed';
  for (const pkg of awaited) {
    const subscription = subscriberTo(pkg, around);
    const failure = subscription && failureOn(subscription);
    if (!failure) continue;
    // Only a first cause is quoted, or two operators that wait for each other would quote each other without end.
    const cause = failure.reason === reason ? '; its status names the dependency to fix.' : `: ${failure.message}`;
    return new Refusal(
      reason,
      `${name} needs ${pkg}, which Subscription ${subscription.metadata.name} cannot install${cause}`,
    );
  }
  return undefined;
}

/** Keeps the finalizer on just those Subscriptions that ask for it, until nothing is left to remove. */
export function subscriptionFinalizers(operator: Operator): Write[] {
  const { heads, csvs, certificates, convertedCrds } = operator;
  const removing =
    !operator.subscription && [heads, csvs, certificates, convertedCrds].some(({ length }) => length > 0);
  return operator.subscriptions.flatMap((subscription) => {
    const waits = !isDeleted(subscription) || (removing && !isOrphaned(operator, subscription));
    return setFinalizer(subscription, uninstallsOnDelete(subscription) && waits);
  });
}

/** Copies a Subscription's pause to one of its sets, and takes it off again. A pause ends with its Subscription. */
export function copyPause({ subscription }: Operator, head: KubeObject): Write[] {
  const wanted = subscription !== undefined && isPaused(subscription);
  const differs = wanted ? !isPaused(head) : head.metadata.annotations?.[headAnnotations.paused] === inherited;
  return differs ? [patchMetadata(head, { annotations: { [headAnnotations.paused]: wanted ? inherited : null } })] : [];
}

/**
 * The annotations that send a dependency to its dependent's clusters. It is Automatic, so under Manual it gets a list of
 * the clusters that have been approved, and `place dependencies` adds each later one.
 */
export function dependencyPlacement({ operator, clusters }: OperatorRun): Record<string, string> {
  if (!isForFleet(operator.subscription)) return placementOn(operator.subscription);
  const approved = clusters.flatMap(({ name, unselected, awaitedPlan }) => (unselected || awaitedPlan ? [] : name!));
  const placement = isManual(operator)
    ? { [annotations.clusters]: approved.join() }
    : placementOn(operator.subscription);
  return { ...placement, [annotations.dependencyOf]: operator.package };
}

/** As OLM makes it: Automatic, named for where it comes from, and left in place when the dependent goes. */
export function dependencySubscription(
  { namespace, subscription, labels }: Operator,
  { source, channel, record }: Offer,
  placement = placementOn(subscription),
): Subscription {
  const plain = `${record.package}-${channel}-${source.name}-${source.namespace}`;
  const name = plain.split('.').map(dnsName).filter(Boolean).join('.');
  return {
    apiVersion: Subscription.apiVersion,
    kind: Subscription.kind,
    metadata: { name, namespace, labels, ...(Object.keys(placement).length > 0 && { annotations: placement }) },
    spec: {
      name: record.package,
      channel,
      source: source.name,
      sourceNamespace: source.namespace,
      startingCSV: record.name,
      installPlanApproval: 'Automatic',
    },
  };
}
