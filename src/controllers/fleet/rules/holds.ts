import { isClusterName, notAClusterName } from '../../../types/cluster-name.js';
import type { ResourceSlice } from '../../../types/resource-slice.js';
import type { Hold } from '../../../index.js';
import { clusterOf, isPaused } from '../../../slices/set.js';
import { readState } from '../../../slices/state.js';
import type { SetToReport } from '../events.js';
import { statusesIn } from './agent-status.js';
import { listedParts, slicesOf } from './deliveries.js';
import { clustersOf, deliveryOf, fleetAnnotations, receiptOf } from './records.js';

const silentReason = 'ClusterSilent';
const hubReasons = [silentReason, 'Deleting', 'InvalidCluster', 'MissingParts', 'Paused', 'RecordFailed', 'TooLarge'];

/** The reason in a head's stored status, if it is one that the hub decides and not the agent. */
export function storedHubReason(head: ResourceSlice): string | undefined {
  const { reason } = readState(head);
  return hubReasons.includes(reason) ? reason : undefined;
}

/** Until the source client knows, the stored status stands, so that a restart changes nothing. */
export function isSilent({ head, silent }: SetToReport, cluster: string): boolean {
  const { reason, message } = readState(head);
  const stored = reason === silentReason ? /^The cluster (\S+)/.exec(message)?.[1]?.split(',') : undefined;
  return silent.get(cluster) ?? stored?.includes(cluster) ?? false;
}

/** Why the set is not ready, whatever its agent has said. */
export function hubHoldOf(set: SetToReport, missing: readonly string[]): Hold | undefined {
  const { head, attempts } = set;
  const cluster = clusterOf(head)!;
  if (isPaused(head))
    return { reason: 'Paused', message: `Nothing new is sent to the cluster ${cluster} while the set is paused` };
  for (const { write, result } of attempts) {
    if (result.type !== 'failed') continue;
    const message = `Cannot record the delivery of ${write.object.metadata.name}: ${result.error.message}`;
    return { reason: 'RecordFailed', message };
  }
  const obstacle = obstacleOf(set, cluster, missing);
  if (!head.metadata.deletionTimestamp) {
    const message = `The cluster ${cluster} does not answer. Check its agent and the broker`;
    return obstacle ?? (isSilent(set, cluster) ? { reason: silentReason, message } : undefined);
  }
  // A set that orphans its objects is sent once more before it is withdrawn.
  if (obstacle && deliveryOf(head).to) return obstacle;
  const holders = [...new Set(slicesOf(set).flatMap(clustersOf))];
  const silentClusters = holders.filter((name) => isSilent(set, name)).join();
  const advice = `If it is gone for good, annotate this slice with ${fleetAnnotations.abandon}=${silentClusters}`;
  return silentClusters
    ? { reason: silentReason, message: `The cluster ${silentClusters} has not confirmed the deletion. ${advice}` }
    : { reason: 'Deleting', message: `Waiting for the cluster ${holders.join() || cluster} to confirm the deletion` };
}

/** Why the set cannot be sent. */
function obstacleOf({ tooLarge }: SetToReport, cluster: string, missing: readonly string[]): Hold | undefined {
  if (!isClusterName(cluster)) return { reason: 'InvalidCluster', message: notAClusterName(cluster) };
  if (missing.length > 0)
    return { reason: 'MissingParts', message: `Waiting for ${missing.length} of its parts, such as ${missing[0]}` };
  return tooLarge ? { reason: 'TooLarge', message: tooLarge } : undefined;
}

/** Whether the stored status is up to date, judging by metadata alone. If so, no manifest has to be read. */
export function isStatusCurrent(set: SetToReport): boolean {
  const { head, statuses } = set;
  const { to, from = [] } = deliveryOf(head);
  const { listed, missing } = listedParts(set);
  const isLeaving = (slice: ResourceSlice): boolean =>
    statusesIn('deleting', slice, statuses).some(({ cluster }) => cluster !== to);
  const isConfirmed = (slice: ResourceSlice): boolean =>
    receiptOf(slice) !== undefined && statusesIn('updated', slice, statuses).length === 0;
  if (!readState(head).current || slicesOf(set).some(isLeaving)) return false;

  const stored = storedHubReason(head);
  // After a restart, what the former cluster last said about its deletion stands until it answers again.
  const moving = stored === 'Deleting' && from.some((cluster) => !isSilent(set, cluster));
  const hold = hubHoldOf(set, missing);
  if (stored !== (hold?.reason ?? (moving ? stored : undefined))) return false;
  if (hold && stored !== 'Deleting' && !readState(head).message.startsWith(hold.message)) return false;
  return (head.metadata.deletionTimestamp !== undefined && !to) || [...listed, head].every(isConfirmed);
}
