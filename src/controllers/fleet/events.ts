import type { Write, Written } from '../../index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { AgentStatus } from './rules/agent-status.js';
import type { SliceBundle } from './rules/bundle.js';
import type { Executor, RemoteSet } from './rules/deliveries.js';

/** All that one run knows about a set. The slices come from the cache, and have no manifests. */
export interface GatheredRemoteSet extends RemoteSet {
  readonly key: string;
  readonly statuses: readonly AgentStatus[];
  /** Whether each of the set's clusters fails to answer. Undefined while that is not known, as after a restart. */
  readonly silent: ReadonlyMap<string, boolean | undefined>;
  /** Why one of the set's bundles cannot pass the broker. */
  readonly tooLarge: string | undefined;
  readonly executor: Executor;
  /** The CRD of slices is being removed, so the set's deletion is not one that a user asked for. */
  readonly crdDeleted: boolean;
  /** The head was deleted with `--cascade=orphan`. */
  readonly orphanRequested: boolean;
  /** Old parts with an object that the head no longer lists. They stay while OCM's agent fails to apply the new revision. */
  readonly partsWithRemovedObjects: readonly string[];
}

/** A patch of the annotations and the finalizer that say which clusters may have a slice. */
export type DeliveryWrite = Write & {
  /** It starts a deletion on a cluster, and so must not rest on a cache. */
  readonly withdraws: boolean;
  /** The bundle has to be sent even if the agent has this version. */
  readonly resend: boolean;
};

export interface ComparedRemoteSet extends GatheredRemoteSet {
  readonly stages: readonly (readonly DeliveryWrite[])[];
}

/** A set whose head names a cluster, after the run's writes. */
export interface SetToReport extends Written<ComparedRemoteSet> {
  readonly head: ResourceSlice;
}

/** A set as the server has it, with its manifests. */
export interface SetBundles {
  readonly head: ResourceSlice;
  /** The names of listed parts that are absent or were edited. */
  readonly missing: readonly string[];
  /** The parts' in order, then the head's. */
  readonly bundles: readonly SliceBundle[];
  readonly policy: string | undefined;
}

/** The set with its slices as the run's writes have left them. */
export function afterWrites(set: Written<ComparedRemoteSet>): Written<ComparedRemoteSet> {
  const latest = (slice: ResourceSlice): ResourceSlice | undefined => {
    const result = set.attempts.find(({ write }) => write.object === slice)?.result;
    return result?.type === 'written' ? (result.object as ResourceSlice | undefined) : slice;
  };
  return { ...set, head: set.head && latest(set.head), parts: set.parts.flatMap((part) => latest(part) ?? []) };
}
