import type { Unstructured } from '../../../index.js';
import type { Subscription } from '../../../types/olm/index.js';

/** What a gate gets: one install or upgrade on one cluster, ready to be written. */
export interface Hop {
  readonly subscription: Subscription;
  /** Undefined for the cluster that Weir runs on. */
  readonly cluster: string | undefined;
  /** The labels of the cluster's ClusterProfile. Undefined if it has none. */
  readonly clusterLabels?: Readonly<Record<string, string>> | undefined;
  /** Undefined on a first install. `name` is that of the ClusterServiceVersion. */
  readonly from: { readonly name: string; readonly version: string } | undefined;
  readonly to: { readonly name: string; readonly version: string };
  /** Whether it goes back to an earlier version, as `weir.dev/allow-downgrade` permits. */
  readonly downgrade?: boolean | undefined;
  /** What it would install, after the transforms. A gate must not edit them. */
  readonly objects: readonly Unstructured[];
  /** Whether the Subscription, or this cluster's set, is paused. */
  readonly paused?: boolean | undefined;
  /** The name of its InstallPlan, while that is not approved. */
  readonly unapprovedPlan?: string | undefined;
  /** The packages that it depends on, and that are not installed yet. */
  readonly awaitedPackages?: readonly string[] | undefined;
  /** The installed versions of other packages that still provide one of its APIs, and have an upgrade that gives it up. */
  readonly awaitedHandovers?: readonly string[] | undefined;
}
