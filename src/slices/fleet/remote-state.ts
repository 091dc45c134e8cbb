import { findCondition } from '../../types/conditions.js';
import type { ManifestBundleStatus, ManifestStatus, WorkCondition } from '../../types/manifest-bundle.js';
import { timestamp } from '../../types/object.js';
import { redact } from '../redaction.js';
import { truncate, type EntryStatus } from '../status.js';
import type { Parcel, Shipped } from './bundle.js';
import { agentConditions } from './envelope.js';
import { readyCondition } from './ready-rules.js';
import type { Receipt } from './records.js';

export type EntryReport = EntryStatus & { error?: string | undefined };

export interface RemoteState extends Pick<Receipt, 'settled' | 'hold'> {
  /** By what the status calls each entry. */
  entries: Map<string, EntryReport>;
}

/** A status can carry the new version and still describe the old spec. Only `Applied` tells. */
export function describes(status: ManifestBundleStatus, version: number): boolean {
  return findCondition(status.conditions, 'Applied')?.observedGeneration === version;
}

/** What an agent's status of this very version says about each entry. */
export function remoteState(parcel: Parcel, status: ManifestBundleStatus, version: number): RemoteState {
  const applied = findCondition(status.conditions, 'Applied');
  const stored = findCondition(status.conditions, agentConditions.stored)?.status === 'True';
  const byOrdinal = new Map(status.resourceStatus?.map((resource) => [resource.resourceMeta.ordinal, resource]));
  const entries = new Map<string, EntryReport>();
  let settled = true;

  parcel.shipped.forEach((shipped, ordinal) => {
    const resource = byOrdinal.get(ordinal);
    const report = reportOn(shipped, resource, version, stored);
    entries.set(shipped.entry.id, report);
    // An object that does not exist cannot be lost, and may be waiting for a namespace or a CRD in a later bundle.
    const absent = (findCondition(resource?.conditions, 'Available')?.status ?? 'True') !== 'True';
    settled &&= findCondition(resource?.conditions, 'Applied')?.status === 'True' || absent;
  });
  // An agent deletes what a bundle no longer holds as it applies the rest.
  const gone = { reconciled: true, deleted: true, ready: timeOf(applied) };
  const pruned = applied?.status === 'True' || parcel.shipped.length === 0;
  for (const { id } of parcel.tombstones) entries.set(id, pruned ? gone : {});

  const synced = findCondition(status.conditions, agentConditions.synced);
  const hold = synced?.status === 'False' ? holdOf(synced) : undefined;
  return { entries, settled: settled || stored, hold };
}

function reportOn(
  { entry, id, checked, configured }: Shipped,
  resource: ManifestStatus | undefined,
  version: number,
  exact: boolean,
): EntryReport {
  const current = (type: string): WorkCondition | undefined => {
    const condition = findCondition(resource?.conditions, type);
    return (condition?.observedGeneration ?? version) === version ? condition : undefined;
  };
  // `weir agent` has withheld what it must. OCM's passes the server's words on.
  const words = ({ message }: WorkCondition): string => (exact ? message : redact(message, entry.manifest));
  const [applied, ready] = [current('Applied'), current(readyCondition)];
  const { disabled, failOpen, optional } = entry.rules;
  if (!resource || !applied || applied.status === 'Unknown') return { waiting: 'the agent has not applied it' };
  if (disabled) return { reconciled: true, deleted: true, ready: timeOf(applied) };

  const plural = resource.resourceMeta.resource;
  if (applied.status !== 'True') {
    const excused = !exact && (failOpen || (optional && plural === ''));
    return excused ? { reconciled: true, ready: timeOf(applied) } : { error: words(applied) };
  }
  if (!exact && configured && plural !== id.resource) {
    return {
      error: `its options were sent for ${id.resource}, but the cluster calls them ${plural}: add the CRD to the set, or to the hub`,
    };
  }
  if (ready?.status === 'True') return { reconciled: true, ready: timeOf(ready) };
  if (ready?.message.startsWith('ERROR: <input>'))
    return { error: `the agent cannot compile its readiness check: ${words(ready)}` };
  if (findCondition(resource.conditions, 'Available')?.status === 'False')
    return { reconciled: true, waiting: 'it does not exist' };
  return checked || ready
    ? { reconciled: true, waiting: 'it is not ready' }
    : { reconciled: true, ready: timeOf(applied) };
}

function timeOf(condition: WorkCondition | undefined): string {
  return timestamp(new Date(condition?.lastTransitionTime ?? 0));
}

/** A remote agent may not claim more than that the set is not ready. */
function holdOf({ reason, message }: WorkCondition): NonNullable<Receipt['hold']> {
  return {
    reason: reason === 'Progressing' || reason === 'MissingParts' ? reason : 'Failed',
    message: truncate(message, 400),
  };
}
