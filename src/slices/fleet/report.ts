import { isClusterName, notAClusterName } from '../../types/cluster-name.js';
import type { KubeObject } from '../../types/object.js';
import type { ResourceSlice, ResourceState } from '../../types/resource-slice.js';
import { canonicalJson } from '../digest.js';
import { clusterOf, isPaused } from '../set.js';
import { readState } from '../state.js';
import type { Parcel } from './bundle.js';
import type { RemoteStatus } from './inbox.js';
import { listedParts, type RemoteSet } from './moves.js';
import { clustersOf, deliveryOf, fleetAnnotations, receiptOf, revisionOf, type Receipt } from './records.js';
import { remoteState, type EntryReport } from './remote-state.js';

export type Hold = NonNullable<Receipt['hold']>;

export interface Reach {
  /** Undefined while that is not known, as after a restart. */
  isSilent(cluster: string): boolean | undefined;
  /** Why a slice's bundle cannot pass the broker. */
  refusalOf(cluster: string, id: string): string | undefined;
}

const silentReason = 'ClusterSilent';
const hubReasons = new Set([silentReason, 'Deleting', 'InvalidCluster', 'Paused', 'MissingParts', 'TooLarge']);

/** Why the hub holds a set not ready, whatever its agent has said. */
export function holdOf(set: RemoteSet<ResourceSlice>, missing: readonly string[], reach: Reach): Hold | undefined {
  const head = set.head!;
  const cluster = clusterOf(head)!;
  const silent = (name: string): boolean => reach.isSilent(name) ?? readState(head).reason === silentReason;
  if (isPaused(head))
    return { reason: 'Paused', message: `Nothing new is sent to the cluster ${cluster} while the set is paused` };
  if (head.metadata.deletionTimestamp) {
    const holders = [...new Set([head, ...set.parts].flatMap(clustersOf))];
    const dead = holders.filter(silent).join();
    const advice = `If it is gone for good, annotate this slice with ${fleetAnnotations.abandon}=${dead}`;
    return dead
      ? { reason: silentReason, message: `The cluster ${dead} has not confirmed the deletion. ${advice}` }
      : { reason: 'Deleting', message: `Waiting for the cluster ${holders.join() || cluster} to confirm the deletion` };
  }
  if (!isClusterName(cluster)) return { reason: 'InvalidCluster', message: notAClusterName(cluster) };
  if (missing.length > 0)
    return { reason: 'MissingParts', message: `Waiting for ${missing.length} of its parts, such as ${missing[0]}` };
  for (const { metadata } of [...set.parts, head]) {
    const refusal = reach.refusalOf(cluster, metadata.uid!);
    if (refusal) return { reason: 'TooLarge', message: `${metadata.name}: ${refusal}` };
  }
  if (silent(cluster))
    return { reason: silentReason, message: `The cluster ${cluster} does not answer. Check its agent and the broker` };
  return undefined;
}

/** Whether the stored status says all there is to say, judging by metadata alone. If so, nothing needs to be read. */
export function isReported(set: RemoteSet<ResourceSlice>, reach: Reach): boolean {
  const { listed, missing } = listedParts(set);
  const { current, reason } = readState(set.head!);
  const stored = hubReasons.has(reason) ? reason : undefined;
  return (
    current &&
    stored === holdOf(set, missing, reach)?.reason &&
    [...listed, set.head!].every((slice) => receiptOf(slice))
  );
}

export interface SetReport {
  /** By slice. One that is left out keeps what it has. */
  states: Map<string, (ResourceState & { waiting?: string })[]>;
  /** By slice: its receipt, to be written once its state has been. */
  annotations: Map<string, Record<string, string>>;
  /** What the agent says of the set, unless the entries' errors say it already. */
  hold: Hold | undefined;
  /** Some slice is on its way. */
  syncing: boolean;
  /** The next step of the delivery, or whoever made the set, is waiting for it. */
  urgent: boolean;
}

/** The state of each slice: from its new status, else as stored under a receipt, else not applied. */
export function reportOf(
  parcels: readonly Parcel[],
  statusOf: (slice: KubeObject) => RemoteStatus | undefined,
): SetReport {
  const report: SetReport = {
    states: new Map(),
    annotations: new Map(),
    hold: undefined,
    syncing: false,
    urgent: false,
  };
  let failing = false;
  for (const parcel of parcels) {
    const { slice, entries, faults } = parcel;
    const { name } = slice.metadata;
    const remote = faults.size === 0 ? statusOf(slice) : undefined;
    const stored = faults.size === 0 ? receiptOf(slice) : undefined;
    if (remote) {
      const { entries: reports, settled, hold } = remoteState(parcel, remote.status, remote.version);
      const { cluster, id, hash } = remote;
      const receipt: Receipt = {
        cluster,
        id,
        hash,
        revision: revisionOf(slice, deliveryOf(slice).policy),
        settled,
        hold,
      };
      report.states.set(
        name,
        entries.map((entry) => stateOf(reports.get(entry))),
      );
      report.annotations.set(name, { [fleetAnnotations.receipt]: canonicalJson(receipt) });
      report.hold ??= hold;
      report.urgent ||= (settled && !stored?.settled) || (!hold && [...reports.values()].every(({ ready }) => ready));
    } else if (stored) report.hold ??= stored.hold;
    else
      report.states.set(
        name,
        entries.map((entry) => stateOf({ error: faults.get(entry), waiting: 'the agent has not confirmed it' })),
      );
    report.syncing ||= !remote && !stored;
    failing ||= (report.states.get(name) ?? slice.status?.resources ?? []).some((state) => state.reconciliationError);
  }
  const blocked = parcels.some(({ faults }) => faults.size > 0);
  return { ...report, hold: failing ? undefined : report.hold, syncing: report.syncing && !blocked };
}

function stateOf({ error, ...state }: EntryReport = {}): ResourceState {
  return error === undefined ? state : { reconciliationError: error };
}
