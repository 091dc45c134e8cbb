import { findCondition } from '../../../types/conditions.js';
import type { ManifestBundleStatus, ManifestStatus, WorkCondition } from '../../../types/manifest-bundle.js';
import { timestamp } from '../../../types/object.js';
import type { ResourceState } from '../../../types/resource-slice.js';
import { redact } from '../../../observers/redaction.js';
import { truncate } from '../../slices/rules/status.js';
import type { SliceBundle, BundledEntry } from './bundle.js';
import { agentConditions } from './envelope.js';
import { whyOcmCannotCheck } from './ocm-checks.js';
import { readyCondition } from './ready-rules.js';
import type { Receipt } from './records.js';

export type EntryReport = ResourceState & { waiting?: string };

export interface RemoteState extends Pick<Receipt, 'settled' | 'failing' | 'hold'> {
  /** By what the status calls each entry. */
  entries: Map<string, EntryReport>;
}

/** What an agent's status of this version says about each entry. */
export function remoteState(sliceBundle: SliceBundle, status: ManifestBundleStatus, version: number): RemoteState {
  const applied = findCondition(status.conditions, 'Applied');
  const stored = findCondition(status.conditions, agentConditions.stored)?.status === 'True';
  const byOrdinal = new Map(status.resourceStatus?.map((resource) => [resource.resourceMeta.ordinal, resource]));
  const entries = new Map<string, EntryReport>();
  let [settled, failing] = [true, false];

  sliceBundle.bundled.forEach((bundled, ordinal) => {
    const resource = byOrdinal.get(ordinal);
    const report = reportOn(bundled, resource, version, stored);
    entries.set(bundled.name, report);
    failing ||= !report.reconciled;
    // An object that does not exist cannot be lost, and may be waiting for a namespace or a CRD in a later bundle.
    const absent = (findCondition(resource?.conditions, 'Available')?.status ?? 'True') !== 'True';
    settled &&= findCondition(resource?.conditions, 'Applied')?.status === 'True' || absent;
  });
  // An agent deletes what a bundle no longer holds as it applies the rest.
  const gone = { reconciled: true, deleted: true, ready: timeOf(applied) };
  const pruned = applied?.status === 'True' || sliceBundle.bundled.length === 0;
  for (const name of sliceBundle.tombstones) entries.set(name, pruned ? gone : {});

  const synced = findCondition(status.conditions, agentConditions.synced);
  const podFailed = findCondition(status.conditions, agentConditions.podFailed);
  const unready = podFailed && { reason: 'NotReady', message: truncate(podFailed.message, 1024) };
  const hold = synced?.status === 'False' ? holdOf(synced) : unready;
  return { entries, settled: settled || stored, failing: (failing && !stored) || undefined, hold };
}

function reportOn(
  { manifest, rules, id, config, orphaned }: BundledEntry,
  resource: ManifestStatus | undefined,
  version: number,
  isWeirAgent: boolean,
): EntryReport {
  const current = (name: string): WorkCondition | undefined => {
    const condition = findCondition(resource?.conditions, name);
    return (condition?.observedGeneration ?? version) === version ? condition : undefined;
  };
  // `weir agent` has already redacted what may quote a Secret. OCM's agent passes the server's message on.
  const messageOf = ({ message }: WorkCondition): string => (isWeirAgent ? message : redact(message, manifest));
  const [applied, ready] = [current('Applied'), current(readyCondition)];
  const { disabled, failOpen, optional } = rules;
  if (!resource || !applied || applied.status === 'Unknown') return { waiting: 'the agent has not applied it' };
  if (disabled) return { reconciled: true, deleted: true, ready: timeOf(applied) };

  const plural = resource.resourceMeta.resource;
  if (applied.status !== 'True') {
    const excused = !isWeirAgent && (failOpen || (optional && plural === ''));
    return excused
      ? { reconciled: true, ready: timeOf(applied) }
      : { reconciliationError: messageOf(applied) || 'it failed to apply' };
  }
  if (!isWeirAgent && (config || orphaned) && plural !== id.resource) {
    return {
      reconciliationError: `its options were sent for ${id.resource}, but the cluster calls them ${plural}: add the CRD to the set, or to the hub`,
    };
  }
  const refusal = isWeirAgent ? undefined : whyOcmCannotCheck(rules);
  if (refusal) return { reconciliationError: refusal };
  if (ready?.status === 'True') return { reconciled: true, ready: timeOf(ready) };
  if (ready && /^ERROR: <input>|^error parsing regexp/.test(ready.message))
    return { reconciliationError: `the agent cannot compile its readiness check: ${messageOf(ready)}` };
  if (findCondition(resource.conditions, 'Available')?.status === 'False')
    return { reconciled: true, waiting: 'it does not exist' };
  return config?.conditionRules || ready
    ? { reconciled: true, waiting: 'it is not ready' }
    : { reconciled: true, ready: timeOf(applied) };
}

function timeOf(condition: WorkCondition | undefined): string {
  return timestamp(new Date(condition?.lastTransitionTime ?? 0));
}

/** Only these reasons are passed on, since some others would make the hub count the set as applied. */
function holdOf({ reason, message }: WorkCondition): NonNullable<Receipt['hold']> {
  return {
    reason: reason === 'Progressing' || reason === 'MissingParts' ? reason : 'Failed',
    message: truncate(message, 400),
  };
}
