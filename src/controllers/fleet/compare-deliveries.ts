import { finalizersWith, step, type Subject } from '../../index.js';
import { canonicalJson } from '../../formats/digest.js';
import { isPaused } from '../../slices/set.js';
import { isClusterName } from '../../types/cluster-name.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { ComparedRemoteSet, DeliveryWrite, GatheredRemoteSet } from './events.js';
import { statusesIn } from './rules/agent-status.js';
import {
  destinationOf,
  isCascadeOrphan,
  isSettled,
  orphansOnDelete,
  listedParts,
  policyOf,
} from './rules/deliveries.js';
import {
  abandonedBy,
  clustersOf,
  deliveryOf,
  fleetAnnotations,
  fleetFinalizer,
  type Delivery,
} from './rules/records.js';

/** Compares where each slice is recorded to be with where it should be, and lists the patches in the order to make them. */
export function compareDeliveries(): Subject<GatheredRemoteSet, ComparedRemoteSet> {
  return step('compare deliveries', (set: GatheredRemoteSet) => ({
    ...set,
    stages: deliveryWrites(set).map((write) => [write]),
  }));
}

/** The head is the first to get a record, and the last to lose it. */
export function deliveryWrites(set: GatheredRemoteSet): DeliveryWrite[] {
  const { head, parts } = set;
  // Dropping the records releases the slices, and tells no cluster anything.
  const wanted = set.crdDeleted ? (): Delivery => ({}) : wantedDeliveries(set);
  const writesFor = (slices: readonly ResourceSlice[]): DeliveryWrite[] =>
    slices.flatMap((slice) => writeFor(slice, wanted(slice), set) ?? []);
  if (head && !isEmpty(wanted(head))) return writesFor([head, ...parts]);
  return writesFor(head && parts.map(wanted).every(isEmpty) ? [...parts, head] : parts);
}

function wantedDeliveries(set: GatheredRemoteSet): (slice: ResourceSlice) => Delivery {
  const { head, statuses, orphanRequested, partsWithRemovedObjects } = set;
  const { listed, missing } = listedParts(set);
  const current = head ? [...listed, head] : [];
  const policy = head && policyOf(head, set.executor);
  const isSettledOn = (cluster: string | undefined): boolean => current.every((one) => isSettled(one, cluster, policy));
  const cluster = head && wantedCluster(head, isSettledOn);
  // After `--cascade=orphan`, nothing is withdrawn until the slice graph has stored that request on the head.
  const frozen = head !== undefined && (isPaused(head) || (orphanRequested && !isCascadeOrphan(head)));
  // An object that has moved between slices is owned only by its old part until the agent has the whole new revision.
  const replaced = missing.length === 0 && isSettledOn(cluster);

  return (slice) => {
    const recorded = deliveryOf(slice);
    const isCurrent = current.includes(slice);
    const isNeeded = recorded.to === cluster && (!replaced || partsWithRemovedObjects.includes(slice.metadata.name));
    const to = frozen ? recorded.to : isCurrent || isNeeded ? cluster : undefined;
    const confirmed = statusesIn('deleted', slice, statuses).map((remote) => remote.cluster);
    const done = [to, ...confirmed, ...abandonedBy(head), ...abandonedBy(slice)];
    const from = clustersOf(slice).filter((other) => !done.includes(other));
    return {
      to,
      policy: to && (isCurrent && !frozen ? policy : recorded.policy),
      from: from.length > 0 ? from : undefined,
    };
  };
}

function wantedCluster(head: ResourceSlice, isSettledOn: (cluster: string) => boolean): string | undefined {
  const [named, { to }] = [destinationOf(head), deliveryOf(head)];
  // A typo in the name must not take a workload off the cluster where it runs.
  const cluster = named === undefined || isClusterName(named) ? named : to;
  if (!cluster || !head.metadata.deletionTimestamp) return cluster;
  // An agent decides what to orphan when it applies, so a head that orphans is withdrawn only once the agent knows.
  const orphans = orphansOnDelete(head) && cluster === to && !abandonedBy(head).includes(cluster);
  return orphans && !isSettledOn(cluster) ? cluster : undefined;
}

/**
 * Undefined if the record is right. The receipt is removed if the bundle has to be sent again, or the agent has lost
 * it.
 */
function writeFor(slice: ResourceSlice, delivery: Delivery, set: GatheredRemoteSet): DeliveryWrite | undefined {
  const recorded = deliveryOf(slice);
  const lost = statusesIn('lost', slice, set.statuses).length > 0;
  const finalizers = finalizersWith(slice, fleetFinalizer, !isEmpty(delivery));
  if (!lost && !finalizers && canonicalJson(delivery) === canonicalJson(recorded)) return undefined;
  const resend = recorded.to !== delivery.to || recorded.policy !== delivery.policy;
  const withdraws = recorded.to !== undefined && recorded.to !== delivery.to && !set.crdDeleted;
  const annotations = {
    [fleetAnnotations.delivery]: isEmpty(delivery) ? null : canonicalJson(delivery),
    ...((resend || lost) && { [fleetAnnotations.receipt]: null }),
  };
  return { verb: 'patch', object: slice, patch: { metadata: { annotations, finalizers } }, withdraws, resend };
}

function isEmpty({ to, from }: Delivery): boolean {
  return to === undefined && from === undefined;
}
