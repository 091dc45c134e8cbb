import type { ManifestBundleStatus } from '../../types/manifest-bundle.js';
import type { KubeObject } from '../../types/object.js';
import { headKeyOf } from '../set.js';
import { revisionLabel } from './envelope.js';
import { deliveryOf, receiptOf, revisionOf } from './records.js';
import { describes } from './remote-state.js';

export interface RemoteStatus {
  cluster: string;
  id: string;
  version: number;
  status: ManifestBundleStatus;
  hash: string;
  deleted: boolean;
  metadata: { labels?: Record<string, string> | undefined };
}

/** What a cluster has last said about a slice. */
export type News =
  /** It describes the slice as it is, and has no receipt yet. */
  | { type: 'status'; remote: RemoteStatus }
  /** The bundle that it was asked to delete has gone. */
  | { type: 'withdrawn' }
  /** The bundle that it should hold has gone. */
  | { type: 'lost' }
  /** It holds the right version, with what an earlier head added to it. */
  | { type: 'outdated' };

interface Held {
  remote: RemoteStatus;
  /** As the slice was when the status came. An earlier `Deleted` confirms nothing. */
  withdrawing: boolean;
}

/** Statuses from their arrival until they are stored. A newer one replaces the one before, so there is one per bundle. */
export class StatusInbox {
  readonly #bySet = new Map<string, Map<string, Held>>();

  get size(): number {
    return [...this.#bySet.values()].reduce((sum, held) => sum + held.size, 0);
  }

  /** Returns the key of the slice's set. */
  hold(slice: KubeObject, remote: RemoteStatus): string {
    const key = headKeyOf(slice);
    const held = { remote, withdrawing: deliveryOf(slice).to !== remote.cluster };
    this.#bySet.set(key, (this.#bySet.get(key) ?? new Map<string, Held>()).set(`${remote.cluster}/${remote.id}`, held));
    return key;
  }

  /** By default from the cluster that should hold the slice. */
  newsOf(slice: KubeObject, cluster = deliveryOf(slice).to): News | undefined {
    const held = this.#bySet.get(headKeyOf(slice))?.get(`${cluster}/${slice.metadata.uid}`);
    if (!held) return undefined;
    const { remote, withdrawing } = held;
    const { to, policy, from } = deliveryOf(slice);
    const receipt = receiptOf(slice);
    if (cluster !== to)
      return remote.deleted && withdrawing && from?.includes(cluster!) ? { type: 'withdrawn' } : undefined;
    if (remote.deleted) return receipt && { type: 'lost' };
    if (withdrawing || remote.version !== slice.metadata.generation || remote.hash === receipt?.hash) return undefined;
    // Returning the metadata is optional, and an agent that does not is taken at its word.
    const revision = remote.metadata.labels?.[revisionLabel];
    if (revision !== undefined && revision !== revisionOf(slice, policy)) return { type: 'outdated' };
    return describes(remote.status, remote.version) ? { type: 'status', remote } : undefined;
  }

  /** Drops what no longer has to be stored on any of a set's slices. */
  sweep(key: string, slices: readonly KubeObject[]): void {
    const held = this.#bySet.get(key);
    const byId = new Map(slices.map((slice) => [slice.metadata.uid, slice]));
    for (const [address, { remote }] of held ?? []) {
      const slice = byId.get(remote.id);
      const news = slice && this.newsOf(slice, remote.cluster);
      if (!news || news.type === 'outdated') held!.delete(address);
    }
    if (held?.size === 0) this.#bySet.delete(key);
  }
}
