import { Gather, type Context, type KubeObject, type Syncable } from '../../index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { GatheredRemoteSet } from './events.js';
import type { AgentStatus } from './rules/agent-status.js';
import { destinationOf, partsAwaitingApply, slicesOf, type Executor, type RemoteSet } from './rules/deliveries.js';
import { clustersOf } from './rules/records.js';

/** Where the fleet's runs get their facts. */
export interface DeliverySources {
  readonly store: Syncable & { setAt(key: string): RemoteSet };
  readonly statuses: { pending(key: string, slices: readonly KubeObject[]): AgentStatus[] };
  readonly orphans: { has(head: KubeObject): boolean };
  readonly source: {
    isSilent(cluster: string): boolean | undefined;
    refusalOf(cluster: string, id: string): string | undefined;
  };
  readonly server: {
    executorOf(head: ResourceSlice): Promise<Executor>;
    isCrdDeleted(): Promise<boolean>;
    withRemovedObjects(head: ResourceSlice, oldParts: readonly KubeObject[], signal: AbortSignal): Promise<string[]>;
  };
}

/** Reads a set's slices, and what its agents have said. For a set that is delivered and healthy, it makes no request. */
export class GatherDeliveries extends Gather<string, GatheredRemoteSet> {
  constructor(private readonly sources: DeliverySources) {
    super('gather deliveries', [sources.store]);
  }

  protected async read(key: string, context: Context): Promise<GatheredRemoteSet> {
    const { store, statuses, orphans, source, server } = this.sources;
    const set = store.setAt(key);
    const { head } = set;
    const slices = slicesOf(set);
    const cluster = head && destinationOf(head);
    const clusters = [cluster ?? [], ...slices.map(clustersOf)].flat();
    const [tooLarge] = slices.flatMap(({ metadata: { name, uid } }) => {
      const refusal = cluster && source.refusalOf(cluster, uid!);
      return refusal ? `${name}: ${refusal}` : [];
    });
    const ending = slices.some(({ metadata }) => !head || metadata.deletionTimestamp);
    const oldParts = partsAwaitingApply(set);
    return {
      ...set,
      key,
      statuses: statuses.pending(key, slices),
      silent: new Map(clusters.map((name) => [name, source.isSilent(name)])),
      tooLarge,
      orphanRequested: head !== undefined && orphans.has(head),
      executor: cluster ? await server.executorOf(head) : {},
      crdDeleted: ending && (await server.isCrdDeleted()),
      partsWithRemovedObjects:
        oldParts.length > 0 ? await server.withRemovedObjects(head!, oldParts, context.signal) : [],
    };
  }
}
