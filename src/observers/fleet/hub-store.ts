import type { ManifestBundle, Outgoing, ResourceRecord, SourceStore } from '../../cloudevents/index.js';
import { changed, hasFinalizer, type Cache, type Client, type Index, type Predicate } from '../../index.js';
import { revisionLabel, setAnnotation } from '../../slices/fleet/envelope.js';
import { sendable, type RemoteSet } from '../../slices/fleet/moves.js';
import { clustersOf, deliveryOf, fleetFinalizer, receiptOf, revisionOf } from '../../slices/fleet/records.js';
import { clusterOf, headKeyOf, isPart } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import { isClusterName } from '../../types/cluster-name.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { intentOf, type SliceScope } from '../slices/slice-cache.js';
import type { LiveSets } from './live-set.js';

/** Drops the echo of a status write. That of a record passes, since each step of a delivery waits for the one before. */
export function deliveryChanged(): Predicate<ResourceSlice> {
  return changed((slice) => [intentOf(slice), hasFinalizer(slice, fleetFinalizer)]);
}

/** The source's view of the Kubernetes API, which is its only store. Records come from the cache, and manifests never do. */
export class HubStore implements SourceStore<ManifestBundle> {
  readonly #byId: Index<ResourceSlice>;
  readonly #byCluster: Index<ResourceSlice>;
  readonly #partsByHead: Index<ResourceSlice>;
  readonly #clusters = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly cache: Cache<ResourceSlice>,
    private readonly live: LiveSets,
    private readonly scope: SliceScope,
  ) {
    this.#byId = cache.index((slice) => (clustersOf(slice).length > 0 ? slice.metadata.uid : undefined));
    this.#partsByHead = cache.index((slice) => (isPart(slice) ? headKeyOf(slice) : undefined));
    this.#byCluster = cache.index((slice) => {
      const clusters = [...clustersOf(slice), (!isPart(slice) && clusterOf(slice)) || ''].filter(isClusterName);
      for (const cluster of clusters) this.#clusters.add(cluster);
      return clusters;
    });
  }

  get name(): string {
    return this.cache.name;
  }

  get synced(): boolean {
    return this.cache.synced;
  }

  get whenSynced(): Promise<void> {
    return this.cache.whenSynced;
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
    const live = await this.live.readShared(set.head!, signal);
    const parcel = live?.parcels.find((parcel) => parcel.slice.metadata.uid === id);
    // Whatever has changed since the cache saw it starts a run of its own.
    if (!parcel || parcel.slice.metadata.generation !== version || live!.policy !== policy) return undefined;
    if (parcel.faults.size > 0 || (live!.content.missing.length > 0 && !receiptOf(slice))) return undefined;
    const metadata = {
      labels: { [revisionLabel]: revisionOf(slice, policy) },
      annotations: { [setAnnotation]: headKeyOf(slice) },
    };
    return { version, metadata, spec: parcel.bundle };
  }

  /** Only once every set for the cluster is applied, and the server itself confirms that it has no slice beyond the cache's. */
  async mayWithdraw(cluster: string, ids: readonly string[], signal: AbortSignal): Promise<boolean> {
    const heads = this.#byCluster.get(cluster).filter((slice) => !isPart(slice) && clusterOf(slice) === cluster);
    if (!heads.every((head) => head.metadata.deletionTimestamp || (readState(head).applied && receiptOf(head))))
      return false;
    const { namespace, selector: labelSelector } = this.scope;
    const live = await this.client.list(ResourceSlice, { namespace, labelSelector, metadataOnly: true, signal });
    const strays = new Set<string | undefined>(ids);
    const concerned = live.filter((slice) => clusterOf(slice) === cluster || clustersOf(slice).includes(cluster));
    return concerned.every(
      (slice) =>
        this.cache.get(slice.metadata)?.metadata.uid === slice.metadata.uid &&
        !(strays.has(slice.metadata.uid) && clustersOf(slice).includes(cluster)),
    );
  }

  slice(id: string): ResourceSlice | undefined {
    return this.#byId.get(id)[0];
  }

  /** The key of the set that a resource is in, if it still is. */
  setOf(id: string): string[] {
    return this.#byId.get(id).map(headKeyOf);
  }

  /** The keys of the sets that concern a cluster. */
  setsOn(cluster: string): string[] {
    return [...new Set(this.#byCluster.get(cluster).map(headKeyOf))];
  }

  /** Whether a slice is, or was, in a set that goes to a cluster. */
  concerns(slice: ResourceSlice): boolean {
    const head = isPart(slice) ? this.cache.get(headKeyOf(slice)) : slice;
    return clustersOf(slice).length > 0 || (head !== undefined && clusterOf(head) !== undefined);
  }

  setAt(key: string): RemoteSet<ResourceSlice> {
    const head = this.cache.get(key);
    return { head: head && isPart(head) ? undefined : head, parts: this.#partsByHead.get(key) };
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
