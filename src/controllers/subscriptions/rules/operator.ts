import compare from 'semver/functions/compare.js';
import valid from 'semver/functions/valid.js';
import { digest } from '../../../formats/digest.js';
import { clusterOf } from '../../../slices/set.js';
import { readState, type SetState } from '../../../slices/state.js';
import type { Secret } from '../../../types/builtin.js';
import type { KubeObject } from '../../../types/object.js';
import type { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../../types/olm/index.js';
import type { ResourceSlice } from '../../../types/resource-slice.js';
import type { CatalogView } from '../../../olm/catalog/catalogs.js';
import type { Refusal } from '../../../olm/refusal.js';
import type { Version } from '../../../olm/resolve/channel.js';
import type { Neighbourhood } from '../../../olm/resolve/neighbourhood.js';
import type { Release } from '../../../olm/resolve/requirements.js';
import type { Scope } from './group.js';
import type { Inventory } from './placement.js';
import { operatorKey } from './operator-keys.js';
import { renderRecordOn, releaseOn, type RenderRecord } from './records.js';

/** One package in one namespace, with everything that the cluster holds about it at one moment. */
export interface Operator {
  readonly key: string;
  readonly namespace: string;
  readonly package: string;
  /** The oldest Subscription to it that is not being deleted. A namespace that is being deleted has none. */
  readonly subscription: Subscription | undefined;
  /** Every Subscription to it. */
  readonly subscriptions: readonly Subscription[];
  readonly plans: readonly InstallPlan[];
  readonly csvs: readonly ClusterServiceVersion[];
  readonly heads: readonly ResourceSlice[];
  readonly certificates: readonly Secret[];
  /** The metadata of the CRDs whose conversion webhook it serves. */
  readonly convertedCrds: readonly KubeObject[];
  readonly groups: readonly OperatorGroup[];
  readonly scope: Scope | Refusal;
  readonly catalogs: readonly CatalogView[];
  /** The hub's ClusterProfiles. Absent for an operator that has nothing to do with a fleet. */
  readonly inventory?: Inventory | undefined;
  /** The Subscription's labels that pick its shard. Its sets and its dependencies need them too. */
  readonly labels: Readonly<Record<string, string>>;
  /** The UIDs of its objects that were deleted with `--cascade=orphan`. */
  readonly orphaned: readonly string[];
  /** Whether a CRD of this cluster is marked as applied by its set. */
  readonly hasAppliedCrds: boolean;
  /** Whether this cluster has the CRD of OperatorConditions. */
  readonly servesConditions?: boolean;
  /** The version that its objects on this cluster show, while their set is missing, or why that cannot be told. */
  readonly running?: Version | Error | undefined;
  /** What an operator that this one continues under a new package name still has: its heads, and its other objects. */
  readonly inherited?: { readonly heads: readonly KubeObject[]; readonly records: readonly KubeObject[] } | undefined;
  readonly hints: Hints;
  /** Whether any transform has been added to the graph. */
  readonly hasTransforms: boolean;
  /** The date of this snapshot, in milliseconds. */
  readonly now: number;
}

/** What one run leaves for the next. To lose it costs some work, and changes no result. */
export interface Hints {
  /** How many later hops to prepare beside the best one, because that one was refused. */
  readonly lookahead: number;
  /** A `transformStamp` for each set that this process's transforms have seen. */
  readonly transformed: readonly string[];
}

export const noHints: Hints = { lookahead: 0, transformed: [] };

/** What the caches say about other operators. Each lookup is recorded, and `operator` is requeued when its answer may change. */
export interface OtherOperators {
  neighbourhood(operator: Operator, cluster: string | undefined): Neighbourhood;
  /** The same package's installs in other namespaces of this cluster. */
  installsElsewhere(operator: Operator): { namespace: string | undefined; release: Release }[];
  /** The other package of this namespace whose webhook certificate is in the Secret of this name. */
  certificateHolder(operator: Operator, secret: string): string | undefined;
  /** The other package of this namespace whose set has this name. */
  setHolder?(operator: Operator, name: string): string | undefined;
  hasCrd(operator: Operator, name: string): boolean;
}

/** A cluster that an operator is on, or should be on. Each has its own set, and moves at its own pace. */
export interface ClusterInstall {
  /** Undefined for the cluster that Weir runs on. */
  readonly name: string | undefined;
  readonly head?: ResourceSlice;
  readonly installed?: Installed;
}

export interface Installed {
  readonly release: Release;
  readonly rendered: RenderRecord;
  readonly state: SetState;
}

export function installOf(head: ResourceSlice): ClusterInstall {
  const [release, rendered] = [releaseOn(head), renderRecordOn(head)];
  return {
    name: clusterOf(head),
    head,
    installed: release && rendered && { release, rendered, state: readState(head) },
  };
}

/** The digest prevents collisions, such as that of package `a-b` with package `a` on cluster `b`. */
export function headName(pkg: string, cluster: string | undefined): string {
  const plain = dnsName(pkg);
  if (plain === pkg && !cluster) return `operator-${pkg}`;
  return ['operator', plain, cluster, digest(`${pkg}/${cluster ?? ''}`).slice(0, 6)].filter(Boolean).join('-');
}

/** The name of an operator's set on a cluster. A package that was renamed keeps the set that it had. */
export function setNameOf({ heads, package: pkg }: Operator, cluster: string | undefined): string {
  return heads.find((head) => clusterOf(head) === cluster)?.metadata.name ?? headName(pkg, cluster);
}

/** How the marks on an operator's objects name its set on this cluster. */
export function localSetKey(operator: Operator): string {
  return operatorKey(operator.namespace, setNameOf(operator, undefined));
}

export function dnsName(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, 150)
    .replace(/^-|-$/g, '');
}

export function isDeleted({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function isOrphaned({ orphaned }: Operator, { metadata }: KubeObject): boolean {
  return orphaned.includes(metadata.uid ?? '');
}

export function versionOf({ metadata, spec }: ClusterServiceVersion): Version {
  return { name: metadata.name, version: valid(spec.version) ?? '0.0.0' };
}

export function newest<T extends Version>(versions: readonly T[]): T | undefined {
  return versions.toSorted((a, b) => compare(b.version, a.version))[0];
}

/** What these clusters run. One that is no longer selected missed any rollback since, so it counts only if no other does. */
export function versionsInUse(clusters: readonly (ClusterInstall & { unselected?: boolean | undefined })[]): Version[] {
  const selected = clusters.filter(({ installed, unselected }) => installed && !unselected);
  return (selected.length > 0 ? selected : clusters).flatMap(({ installed }) => installed?.release ?? []);
}

/** The highest version that one of these clusters has, or else that a ClusterServiceVersion has. */
export function recordedVersion({ csvs }: Operator, clusters: readonly ClusterInstall[]): Version | undefined {
  return newest(versionsInUse(clusters)) ?? newest(csvs.filter((csv) => !isDeleted(csv)).map(versionOf));
}

/** The one that is served already, or else the oldest, so that a second Subscription cannot take an operator over. */
export function activeSubscription(subscriptions: readonly Subscription[]): Subscription | undefined {
  const age = ({ metadata }: Subscription): string => `${metadata.creationTimestamp} ${metadata.name}`;
  const served = ({ status }: Subscription): number => Number(status?.currentCSV !== undefined);
  return subscriptions
    .filter((each) => !isDeleted(each))
    .sort((a, b) => served(b) - served(a) || (age(a) < age(b) ? -1 : 1))[0];
}
