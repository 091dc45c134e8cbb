import type { KubeObject } from '../../types/object.js';
import { canonicalJson, digest } from '../digest.js';
import { enoPrefix } from '../rules.js';
import { belongsToEno, clusterOf, isPaused, partNamesOf } from '../set.js';
import { abandonedBy, clustersOf, deliveryOf, fleetFinalizer, receiptOf, type Delivery } from './records.js';

/** The metadata of a set's slices. */
export interface RemoteSet<Slice extends KubeObject = KubeObject> {
  /** Undefined once it has gone, or belongs to someone else. */
  head: Slice | undefined;
  /** Every slice that calls itself a part of it, listed or not. */
  parts: readonly Slice[];
}

export interface Circumstances {
  /** The set's cluster, unless it is to be applied here. */
  cluster: string | undefined;
  policy: string | undefined;
  /** Whether a cluster has confirmed that it deleted this slice's bundle. */
  confirmed(slice: KubeObject, cluster: string): boolean;
}

/** A change to a slice's record. An empty delivery also takes the finalizer off. */
export interface Move<Slice extends KubeObject = KubeObject> {
  slice: Slice;
  delivery: Delivery;
  /** It starts a deletion, and so must not rest on a cache. */
  withdraws: boolean;
}

/** The annotations of a head that its entries inherit. */
export function inheritedFrom({ metadata }: KubeObject): Record<string, string> {
  return Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([name]) => name.startsWith(enoPrefix)));
}

/** The ServiceAccount that an agent is to act as, if any, or why the set may not have the one that it asks for. */
export interface Authority {
  account?: { namespace: string; name: string } | undefined;
  refusal?: string | undefined;
}

export function policyOf(head: KubeObject, authority: Authority): string | undefined {
  const text = canonicalJson({ ...inheritedFrom(head), ...authority });
  return text === '{}' ? undefined : digest(text);
}

/** The cluster that a head's set is for. */
export function destinationOf(head: KubeObject): string | undefined {
  return belongsToEno(head) ? undefined : clusterOf(head);
}

/** The parts that the head lists and that can be delivered, in its order, and the names of those that cannot. */
export function listedParts<Slice extends KubeObject>({
  head,
  parts,
}: RemoteSet<Slice>): { listed: Slice[]; missing: string[] } {
  // A slice that is already terminating can take no finalizer.
  const usable = parts.filter(
    ({ metadata }) => !metadata.deletionTimestamp || metadata.finalizers?.includes(fleetFinalizer),
  );
  const byName = new Map(usable.map((part) => [part.metadata.name, part]));
  const names = head ? partNamesOf(head) : [];
  return {
    listed: names.flatMap((name) => byName.get(name) ?? []),
    missing: names.filter((name) => !byName.has(name)),
  };
}

/** The records to change, in order. The head is the first to be recorded, and the last to be let go. */
export function movesFor<Slice extends KubeObject>(set: RemoteSet<Slice>, circumstances: Circumstances): Move<Slice>[] {
  const { head, parts } = set;
  const { policy } = circumstances;
  const { listed, missing } = listedParts(set);
  const cluster = head && isWanted(head, listed, circumstances) ? circumstances.cluster : undefined;
  const paused = head !== undefined && isPaused(head);
  // Until the agent has the head that replaces them, old parts are all that holds an object which has moved.
  const replaced =
    head !== undefined && missing.length === 0 && [...listed, head].every((slice) => isSettled(slice, cluster, policy));

  const next = (slice: Slice): Delivery => {
    const now = deliveryOf(slice);
    const current = slice === head || listed.includes(slice);
    const to = paused ? now.to : current || (now.to === cluster && !replaced) ? cluster : undefined;
    const abandoned = [...abandonedBy(head), ...abandonedBy(slice)];
    const from = clustersOf(slice).filter(
      (other) =>
        other !== to &&
        !abandoned.includes(other) &&
        !(now.from?.includes(other) && circumstances.confirmed(slice, other)),
    );
    return { to, policy: to && (current && !paused ? policy : now.policy), from: from.length > 0 ? from : undefined };
  };

  const moveOf = (slice: Slice): Move<Slice> => {
    const [now, delivery] = [deliveryOf(slice), next(slice)];
    return { slice, delivery, withdraws: now.to !== undefined && now.to !== delivery.to };
  };
  const partMoves = parts.map(moveOf);
  if (!head) return partMoves.filter(changes);
  const headMove = moveOf(head);
  if (!isEmpty(headMove.delivery)) return [headMove, ...partMoves].filter(changes);
  const last = partMoves.every(({ delivery }) => isEmpty(delivery));
  return [...partMoves, ...(last ? [headMove] : [])].filter(changes);
}

/** The slices whose bundles may be sent: new parts first, and the head once the agent has taken hold of their objects. */
export function sendable<Slice extends KubeObject>(set: RemoteSet<Slice>): Slice[] {
  const { head } = set;
  const { to, policy } = head ? deliveryOf(head) : {};
  if (!head || !to) return [];
  const { listed, missing } = listedParts(set);
  // What an agent has confirmed may always be sent again: OCM's deletes what it is not told of after a restart.
  const confirmed = [...listed, head].filter((slice) => receiptOf(slice));
  if (isPaused(head) || missing.length > 0 || clusterOf(head) !== to) return confirmed;
  const parts = listed.filter((part) => deliveryOf(part).to === to);
  return confirmed.includes(head) || listed.every((part) => isSettled(part, to, policy)) ? [...parts, head] : parts;
}

export function isEmpty({ to, from }: Delivery): boolean {
  return to === undefined && from === undefined;
}

/** An agent decides what to orphan when it applies, so a head that orphans is withdrawn only once the agent knows. */
function isWanted(head: KubeObject, listed: readonly KubeObject[], { cluster, policy }: Circumstances): boolean {
  if (!head.metadata.deletionTimestamp) return true;
  const orphans = inheritedFrom(head)[`${enoPrefix}deletion-strategy`]?.trim().toLowerCase() === 'orphan';
  if (!orphans || !cluster || deliveryOf(head).to !== cluster || abandonedBy(head).includes(cluster)) return false;
  return ![...listed, head].every((slice) => isSettled(slice, cluster, policy));
}

function isSettled(slice: KubeObject, to: string | undefined, policy: string | undefined): boolean {
  return receiptOf(slice, { to, policy })?.settled === true;
}

function changes({ slice, delivery }: Move): boolean {
  const held = slice.metadata.finalizers?.includes(fleetFinalizer) ?? false;
  const finalizerIsRight = isEmpty(delivery) ? !held : held || slice.metadata.deletionTimestamp !== undefined;
  return !finalizerIsRight || canonicalJson(delivery) !== canonicalJson(deliveryOf(slice));
}
