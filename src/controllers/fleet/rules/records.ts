import { isMap } from '../../../types/json.js';
import type { KubeObject } from '../../../types/object.js';

/** What the hub stores on the slices that it delivers. Every later release has to read these. */
export const fleetAnnotations = {
  /** A `Delivery`, as JSON. Written before the first send. */
  delivery: 'weir.dev/delivery',
  /** A `Receipt`, as JSON. Written after the status that it stands for. */
  receipt: 'weir.dev/receipt',
  /** Written by a user: clusters, joined by commas, whose confirmation of a deletion is not to be waited for. */
  abandon: 'weir.dev/abandon-clusters',
} as const;

export const fleetFinalizer = 'weir.dev/fleet';

/** Every cluster that may hold a slice. */
export interface Delivery {
  /** The cluster that should hold it. */
  to?: string | undefined;
  /** A digest of the head's annotations and account, which change each bundle but no generation. Absent if none. */
  policy?: string | undefined;
  /** The clusters that have yet to confirm its deletion. */
  from?: string[] | undefined;
}

/** The last status that was processed. */
export interface Receipt {
  cluster: string;
  /** The slice's UID, so that a copy from a backup has no receipt. */
  id: string;
  revision: string;
  hash: string;
  /** This bundle owns each of its objects that exists, so withdrawing another bundle deletes none of them. */
  settled: boolean;
  /** OCM's agent has not applied some entry. Absent otherwise, and for `weir agent`, which delays pruning by itself. */
  failing?: true | undefined;
  /** Why the agent says that the set as a whole is not ready. */
  hold?: { reason: string; message: string } | undefined;
}

export function deliveryOf(slice: KubeObject): Delivery {
  const { to, policy, from } = storedOn(slice, fleetAnnotations.delivery);
  return {
    to: typeof to === 'string' ? to : undefined,
    policy: typeof policy === 'string' ? policy : undefined,
    from: Array.isArray(from) ? from.map(String) : undefined,
  };
}

export function clustersOf(slice: KubeObject): string[] {
  const { to, from = [] } = deliveryOf(slice);
  return to ? [to, ...from] : from;
}

/** Names the content of a slice's bundle. */
export function revisionOf(slice: KubeObject, policy: string | undefined): string {
  return policy ? `${slice.metadata.generation}-${policy}` : `${slice.metadata.generation}`;
}

/** The slice's receipt, if it describes the slice as it is now. */
export function receiptOf(slice: KubeObject, { to, policy } = deliveryOf(slice)): Receipt | undefined {
  const receipt = storedOn(slice, fleetAnnotations.receipt);
  const current =
    receipt.cluster === to && receipt.id === slice.metadata.uid && receipt.revision === revisionOf(slice, policy);
  return current && typeof receipt.hash === 'string' ? (receipt as unknown as Receipt) : undefined;
}

export function abandonedBy(slice: KubeObject | undefined): string[] {
  return slice?.metadata.annotations?.[fleetAnnotations.abandon]?.match(/[^,\s]+/g) ?? [];
}

/** An annotation that someone has damaged reads as absent, and so is written afresh. */
export function storedOn({ metadata }: KubeObject, annotation: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(metadata.annotations?.[annotation] ?? '{}');
    return isMap(value) ? value : {};
  } catch {
    return {};
  }
}
