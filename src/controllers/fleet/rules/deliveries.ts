import type { ResourceSlice } from '../../../types/resource-slice.js';
import { canonicalJson, digest } from '../../../formats/digest.js';
import { headAnnotations } from '../../../slices/names.js';
import { deletionStrategyAnnotation, enoPrefix, orphansByDefault } from '../../../slices/rules.js';
import { belongsToEno, clusterOf, hasOrphanAnnotation, isPaused, partNamesOf } from '../../../slices/set.js';
import { deliveryOf, fleetFinalizer, receiptOf } from './records.js';

/** The metadata of a set's slices. */
export interface RemoteSet {
  /** Undefined once it has gone, or belongs to someone else. */
  head: ResourceSlice | undefined;
  /** Every slice that calls itself a part of it, listed or not. */
  parts: readonly ResourceSlice[];
}

/** Whether the head was deleted with `--cascade=orphan`, which leaves every object whatever its entry asks for. */
export function isCascadeOrphan(head: ResourceSlice): boolean {
  return head.metadata.deletionTimestamp !== undefined && hasOrphanAnnotation(head);
}

/** The annotations of a head that apply to its entries, and so go to the agent. */
export function inheritedFrom(head: ResourceSlice): Record<string, string> {
  const eno = Object.entries(head.metadata.annotations ?? {}).filter(([name]) => name.startsWith(enoPrefix));
  const orphaning = isCascadeOrphan(head) && {
    [headAnnotations.orphan]: 'true',
    [deletionStrategyAnnotation]: 'orphan',
  };
  return { ...Object.fromEntries(eno), ...orphaning };
}

/** The parts, then the head. */
export function slicesOf({ head, parts }: RemoteSet): ResourceSlice[] {
  return head ? [...parts, head] : [...parts];
}

/** The ServiceAccount that an agent is to act as, if any, or why the set may not have the one that it asks for. */
export interface Executor {
  account?: { namespace: string; name: string } | undefined;
  refusal?: string | undefined;
}

/** A digest of what changes a set's bundles without changing a generation. */
export function policyOf(head: ResourceSlice, executor: Executor): string | undefined {
  const text = canonicalJson({ ...inheritedFrom(head), ...executor });
  return text === '{}' ? undefined : digest(text);
}

/** The cluster that a head's set is for. */
export function destinationOf(head: ResourceSlice): string | undefined {
  return belongsToEno(head) ? undefined : clusterOf(head);
}

/** When a head orphans, the old parts that its cluster still has must be sent again too, or they would delete objects. */
export function oldPartsToOrphan({ head, parts }: RemoteSet): ResourceSlice[] {
  const to = head && orphansOnDelete(head) && deliveryOf(head).to;
  return to
    ? parts.filter((part) => deliveryOf(part).to === to && !partNamesOf(head).includes(part.metadata.name))
    : [];
}

/** The parts that are to be delivered with the head, in its order, and the names of listed parts that cannot be. */
export function listedParts({ head, parts }: RemoteSet): { listed: ResourceSlice[]; missing: string[] } {
  // A slice that is already terminating can take no finalizer.
  const usable = parts.filter(
    ({ metadata }) => !metadata.deletionTimestamp || metadata.finalizers?.includes(fleetFinalizer),
  );
  const byName = new Map(usable.map((part) => [part.metadata.name, part]));
  const names = head ? partNamesOf(head) : [];
  return {
    listed: [...oldPartsToOrphan({ head, parts }), ...names.flatMap((name) => byName.get(name) ?? [])],
    missing: names.filter((name) => !byName.has(name)),
  };
}

/** The old parts that a cluster still has while OCM's agent fails to apply some entry of the new revision. */
export function partsAwaitingApply(set: RemoteSet): ResourceSlice[] {
  const { listed } = listedParts(set);
  const old = set.parts.filter((part) => !listed.includes(part) && deliveryOf(part).to);
  return set.head && old.length > 0 && [...listed, set.head].some((slice) => receiptOf(slice)?.failing) ? old : [];
}

/** The slices whose bundles may be sent: new parts first, and the head once the parts own their objects. */
export function sendable(set: RemoteSet): ResourceSlice[] {
  const { head } = set;
  const { to, policy } = head ? deliveryOf(head) : {};
  if (!head || !to) return [];
  const { listed, missing } = listedParts(set);
  // What an agent has confirmed may always be sent again: after a restart, OCM's agent deletes what is not.
  const confirmed = [...listed, head].filter((slice) => receiptOf(slice));
  if (isPaused(head) || missing.length > 0 || clusterOf(head) !== to) return confirmed;
  const parts = listed.filter((part) => deliveryOf(part).to === to);
  return confirmed.includes(head) || listed.every((part) => isSettled(part, to, policy)) ? [...parts, head] : parts;
}

/** Whether the head is being deleted, and its entries inherit the strategy `orphan`. */
export function orphansOnDelete(head: ResourceSlice): boolean {
  return head.metadata.deletionTimestamp !== undefined && orphansByDefault(inheritedFrom(head));
}

/** Whether that cluster has confirmed the slice's present revision, and the bundle owns its objects. */
export function isSettled(slice: ResourceSlice, to: string | undefined, policy: string | undefined): boolean {
  return receiptOf(slice, { to, policy })?.settled === true;
}
