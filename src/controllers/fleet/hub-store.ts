import type { ManifestBundle, Outgoing, ResourceRecord, SourceStore } from '../../cloudevents/index.js';
import {
  changed,
  hasFinalizer,
  type Cache,
  type Client,
  type Index,
  type KubeObject,
  type Predicate,
} from '../../index.js';
import { revisionLabel, setAnnotation } from './rules/envelope.js';
import { sendable } from './rules/deliveries.js';
import { clustersOf, deliveryOf, fleetFinalizer, receiptOf, revisionOf } from './rules/records.js';
import { finalizer } from '../../slices/names.js';
import { clusterOf, headKeyOf, isPart } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import { isClusterName } from '../../types/cluster-name.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { intentOf } from '../slices/slice-cache.js';
import { storedHubReason } from './rules/holds.js';
import type { SetReader } from './set-reader.js';
import { SliceStore } from './slice-store.js';

/**
 * Passes a change of the slice or of its records, since each step of a delivery waits for the one before. Of the status,
 * only the hub's own reason counts: a buffered write may store one, such as `Paused`, that has ended meanwhile.
 */
export function deliveryChanged(): Predicate<ResourceSlice> {
  return changed((slice) => {
    // While the head still has objects on the hub, the slice graph reports on it too.
    const reason = clusterOf(slice) && !hasFinalizer(slice, finalizer) && storedHubReason(slice);
    return [intentOf(slice), hasFinalizer(slice, fleetFinalizer), reason];
  });
}

/** The source's view of the Kubernetes API, which is its only store. Records come from the cache, and manifests never do. */
export class HubStore extends SliceStore implements SourceStore<ManifestBundle> {
  readonly #byCluster: Index<ResourceSlice>;
  readonly #clusters = new Set<string>();

  constructor(
    private readonly client: Client,
    cache: Cache<ResourceSlice>,
    private readonly server: SetReader,
    private readonly namespace: string | undefined,
  ) {
    super(cache, (slice) => (clustersOf(slice).length > 0 ? slice.metadata.uid : undefined));
    this.#byCluster = cache.index((slice) => {
      const clusters = [...clustersOf(slice), (!isPart(slice) && clusterOf(slice)) || ''].filter(isClusterName);
      for (const cluster of clusters) this.#clusters.add(cluster);
      return clusters;
    });
  }

  clusters(): string[] {
    for (const cluster of this.#clusters)
      if (this.#byCluster.keys(cluster).length === 0) this.#clusters.delete(cluster);
    return [...this.#clusters];
  }

  list(cluster: string): ResourceRecord[] {
    return this.#byCluster.get(cluster).flatMap((slice) => recordOf(slice, cluster) ?? []);
  }

  find(cluster: string, id: string): ResourceRecord | undefined {
    const slice = this.slice(id);
    return slice && recordOf(slice, cluster);
  }

  async read(cluster: string, id: string, signal: AbortSignal): Promise<Outgoing<ManifestBundle> | undefined> {
    const slice = this.slice(id)!;
    const version = slice.metadata.generation!;
    const { to, policy } = deliveryOf(slice);
    if (to !== cluster) {
      const live = await this.client.get(ResourceSlice, slice.metadata, { signal });
      return live && deliveryOf(live).from?.includes(cluster) ? { version, deleting: true } : undefined;
    }
    const set = this.setAt(headKeyOf(slice));
    if (!sendable(set).includes(slice)) return undefined;
    const live = await this.server.readShared(set, signal);
    const sliceBundle = live?.bundles.find(({ slice }) => slice.metadata.uid === id);
    // Whatever has changed since the cache saw it starts a run of its own.
    if (!sliceBundle || sliceBundle.slice.metadata.generation !== version || live!.policy !== policy) return undefined;
    if (sliceBundle.faults.size > 0 || (live!.missing.length > 0 && !receiptOf(slice))) return undefined;
    const metadata = {
      labels: { [revisionLabel]: revisionOf(slice, policy) },
      annotations: { [setAnnotation]: headKeyOf(slice) },
    };
    return { version, metadata, spec: sliceBundle.bundle };
  }

  /**
   * Unknown resources may be withdrawn only once every set for the cluster is applied, and the server has no slice for it
   * that the cache lacks. The list has no selector, since a slice that has lost a label has not been deleted.
   */
  async mayWithdraw(cluster: string, ids: readonly string[], signal: AbortSignal): Promise<boolean> {
    const isHead = (slice: KubeObject): boolean => !isPart(slice) && clusterOf(slice) === cluster;
    const isApplied = (head: ResourceSlice): boolean => readState(head).applied && receiptOf(head) !== undefined;
    const heads = this.#byCluster.get(cluster).filter(isHead);
    if (!heads.every((head) => head.metadata.deletionTimestamp || isApplied(head))) return false;
    const live = await this.client.list(ResourceSlice, { namespace: this.namespace, metadataOnly: true, signal });
    const unknown = new Set(ids);
    return live
      .filter((slice) => isHead(slice) || deliveryOf(slice).to === cluster)
      .every(({ metadata }) => this.cache.get(metadata)?.metadata.uid === metadata.uid && !unknown.has(metadata.uid!));
  }

  /** The key of the set that a resource is in, if it still is. */
  setOf(id: string): string[] {
    const slice = this.slice(id);
    return slice ? [headKeyOf(slice)] : [];
  }

  /** The keys of the sets that concern a cluster. */
  setsOn(cluster: string): string[] {
    return [...new Set(this.#byCluster.get(cluster).map(headKeyOf))];
  }

  /** The cluster that a set is for, or else one that it is leaving. */
  clusterOfSet(key: string): string | undefined {
    const slice = this.cache.get(key) ?? this.setAt(key).parts[0];
    return slice && (clusterOf(slice) ?? clustersOf(slice)[0]);
  }

  /** Whether a slice is, or was, in a set that goes to a cluster. */
  concerns(slice: ResourceSlice): boolean {
    const head = isPart(slice) ? this.cache.get(headKeyOf(slice)) : slice;
    return clustersOf(slice).length > 0 || (head !== undefined && clusterOf(head) !== undefined);
  }
}

function recordOf(slice: ResourceSlice, cluster: string): ResourceRecord | undefined {
  const { to, from } = deliveryOf(slice);
  return to === cluster || from?.includes(cluster) ? new SliceRecord(slice, to !== cluster) : undefined;
}

class SliceRecord implements ResourceRecord {
  readonly id: string;
  readonly version: number;

  constructor(
    private readonly slice: ResourceSlice,
    readonly deleting: boolean,
  ) {
    this.id = slice.metadata.uid!;
    this.version = slice.metadata.generation!;
  }

  /** Read on demand, since a spec resync compares versions alone. */
  get statusHash(): string | undefined {
    return this.deleting ? undefined : receiptOf(this.slice)?.hash;
  }
}
