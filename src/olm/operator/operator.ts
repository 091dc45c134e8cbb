import compare from 'semver/functions/compare.js';
import valid from 'semver/functions/valid.js';
import { digest } from '../../slices/digest.js';
import { clusterOf } from '../../slices/set.js';
import { readState, type SetState } from '../../slices/state.js';
import type { Secret } from '../../types/builtin.js';
import { isClusterName } from '../../types/cluster-name.js';
import type { KubeObject } from '../../types/object.js';
import type { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { CatalogView } from '../catalog/catalogs.js';
import { annotations } from '../names.js';
import type { Refusal } from '../refusal.js';
import type { Version } from '../resolve/channel.js';
import type { Neighbourhood } from '../resolve/dependencies.js';
import { unsatisfiable } from '../resolve/offers.js';
import type { Release } from '../resolve/requirements.js';
import type { Scope } from './group.js';
import { recipeOn, releaseOn, type Recipe } from './records.js';

/** One package in one namespace, with everything that the cluster holds about it at one moment. */
export interface Operator {
  readonly key: string;
  readonly namespace: string;
  readonly package: string;
  /** The oldest Subscription to it that is not being deleted. */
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
  /** The Subscription's labels that pick its shard. Its sets and its dependencies need them too. */
  readonly labels: Readonly<Record<string, string>>;
  neighbourhood(cluster: string | undefined): Neighbourhood;
  /** The same package's installs in other namespaces of this cluster. */
  peers(): Peer[];
  /** The other package of this namespace whose webhook certificate is in the Secret of this name. */
  certificateHolder(secret: string): string | undefined;
  /** The metadata of one of this cluster's CRDs. */
  crd(name: string): KubeObject | undefined;
}

export interface Peer {
  readonly namespace: string | undefined;
  readonly release: Release;
  /** Has the operator decided on again when this peer changes. */
  follow(): void;
}

/** A cluster that an operator is on, or should be on. Each has its own set, and moves at its own pace. */
export interface Site {
  /** Undefined for the cluster that Weir runs on. */
  readonly cluster: string | undefined;
  readonly head?: ResourceSlice;
  readonly installed?: Installed;
}

export interface Installed {
  readonly release: Release;
  readonly recipe: Recipe;
  readonly state: SetState;
}

export function siteOf(head: ResourceSlice): Site {
  const [release, recipe] = [releaseOn(head), recipeOn(head)];
  return {
    cluster: clusterOf(head),
    head,
    installed: release && recipe && { release, recipe, state: readState(head) },
  };
}

/** Where a Subscription installs. Throws a `Refusal` rather than guess, since a cluster left out is uninstalled. */
export function clustersOf({ metadata }: Subscription): (string | undefined)[] {
  const text = metadata.annotations?.[annotations.clusters];
  if (text === undefined) return [undefined];
  const names = text
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);
  if (names.length > 0 && names.every(isClusterName)) return [...new Set(names)];
  throw unsatisfiable(
    `${annotations.clusters} is "${text}", which is not a list of cluster names; write one like "east,west", or remove the annotation.`,
  );
}

/** The digest keeps apart names that a plain join, or the loss of odd characters, would make equal. */
export function headName(pkg: string, cluster: string | undefined): string {
  const plain = dnsName(pkg);
  if (plain === pkg && !cluster) return `operator-${pkg}`;
  return ['operator', plain, cluster, digest(`${pkg}/${cluster ?? ''}`).slice(0, 6)].filter(Boolean).join('-');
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

export function versionOf({ metadata, spec }: ClusterServiceVersion): Version {
  return { name: metadata.name, version: valid(spec.version) ?? '0.0.0' };
}

export function newest<T extends Version>(versions: readonly T[]): T | undefined {
  return versions.toSorted((a, b) => compare(b.version, a.version))[0];
}

/** The oldest, so that a second Subscription cannot take an operator over. */
export function leading(subscriptions: readonly Subscription[]): Subscription | undefined {
  const age = ({ metadata }: Subscription): string => `${metadata.creationTimestamp} ${metadata.name}`;
  const served = ({ status }: Subscription): number => Number(status?.currentCSV !== undefined);
  return subscriptions
    .filter((each) => !isDeleted(each))
    .sort((a, b) => served(b) - served(a) || (age(a) < age(b) ? -1 : 1))[0];
}
