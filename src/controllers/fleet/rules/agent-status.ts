import type { ManifestBundleStatus, ReceivedStatus } from '../../../cloudevents/index.js';
import { findCondition } from '../../../types/conditions.js';
import type { KubeObject } from '../../../types/object.js';
import { revisionLabel } from './envelope.js';
import { deliveryOf, receiptOf, revisionOf } from './records.js';

/** The latest status that an agent has sent about one bundle. */
export interface AgentStatus extends ReceivedStatus<ManifestBundleStatus> {
  /** Whether the hub had withdrawn the bundle when the status came. A `Deleted` from before that confirms nothing. */
  afterWithdrawal: boolean;
  /** It came with the hash that the receipt has, after another status whose write may still be under way. */
  reverts?: boolean;
}

/** What a status means for the slice as it is now. */
export type BundleState =
  /** It describes the slice's present revision, and has no receipt yet. */
  | 'updated'
  /** The agent has the right version, but with the annotations or the account of an earlier head. */
  | 'outdated'
  /** The bundle has gone, though the cluster should have it. */
  | 'lost'
  /** The agent is deleting the bundle, as it was asked to. */
  | 'deleting'
  /** The agent has deleted the bundle, as it was asked to. */
  | 'deleted';

/** Undefined if the status tells the hub nothing that it still has to act on. */
export function bundleStateOf(slice: KubeObject, remote: AgentStatus): BundleState | undefined {
  const { cluster, deleted, afterWithdrawal, version, status } = remote;
  const { to, policy, from } = deliveryOf(slice);
  if (cluster !== to) {
    if (!afterWithdrawal || !from?.includes(cluster)) return undefined;
    if (deleted) return 'deleted';
    return findCondition(status.conditions, 'Deleting')?.status === 'True' ? 'deleting' : undefined;
  }
  const receipt = receiptOf(slice);
  if (deleted) return receipt && 'lost';
  if (afterWithdrawal || version !== slice.metadata.generation) return undefined;
  if (remote.hash === receipt?.hash && !remote.reverts) return undefined;
  // An agent need not return the metadata. If it does not, the version alone has to do.
  const revision = remote.metadata.labels?.[revisionLabel];
  if (revision !== undefined && revision !== revisionOf(slice, policy)) return 'outdated';
  return describes(status, version) ? 'updated' : undefined;
}

/** Those of the statuses that are about this slice, and put it in this state. There is at most one for each cluster. */
export function statusesIn(state: BundleState, slice: KubeObject, statuses: readonly AgentStatus[]): AgentStatus[] {
  return statuses.filter((remote) => remote.id === slice.metadata.uid && bundleStateOf(slice, remote) === state);
}

/** A status can carry the new version and still describe the old spec. Only `Applied` tells. */
export function describes(status: ManifestBundleStatus, version: number): boolean {
  return findCondition(status.conditions, 'Applied')?.observedGeneration === version;
}
