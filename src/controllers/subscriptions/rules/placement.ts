import { annotations } from '../../../olm/names.js';
import { Refusal } from '../../../olm/refusal.js';
import { unsatisfiable } from '../../../olm/resolve/offers.js';
import { isClusterName } from '../../../types/cluster-name.js';
import { parseLabelSelector } from '../../../types/label-selector.js';
import type { KubeObject } from '../../../types/object.js';

/** What the hub's ClusterProfiles say. With neither `profiles` nor a `problem`, they are still being read. */
export interface Inventory {
  readonly namespace: string;
  /** Each profile's labels, by its name. */
  readonly profiles?: ReadonlyMap<string, Readonly<Record<string, string>>>;
  /** Changes when the CRD or the namespace is made anew, which loses every profile though no cluster has left. */
  readonly id?: string;
  /** Why they cannot be read. */
  readonly problem?: string;
}

/** As the whole of `weir.dev/clusters`, it names the cluster that Weir runs on. */
export const theHub = '@hub';

const longestSelector = 4096;

export function selectorOf(subscription: KubeObject | undefined): string | undefined {
  return subscription?.metadata.annotations?.[annotations.clusterSelector];
}

/** Those of the two annotations that a Subscription has. */
export function placementOn(subscription: KubeObject | undefined): Record<string, string> {
  const all = Object.entries(subscription?.metadata.annotations ?? {});
  return Object.fromEntries(all.filter(([key]) => key === annotations.clusters || key === annotations.clusterSelector));
}

/** Whether a Subscription asks for clusters of a fleet, however badly. */
export function isForFleet(subscription: KubeObject | undefined): boolean {
  const list = subscription?.metadata.annotations?.[annotations.clusters];
  return selectorOf(subscription) !== undefined || (list !== undefined && list.trim() !== theHub);
}

export function inventoryId(crd: KubeObject, namespace: KubeObject): string {
  return `${crd.metadata.uid}/${namespace.metadata.uid}`;
}

export function isLoading(inventory: Inventory | undefined): boolean {
  return inventory !== undefined && !inventory.profiles && !inventory.problem;
}

/** Where a Subscription installs. It throws a `Refusal` rather than guess, since a cluster that is left out may be uninstalled. */
export function clustersOf(subscription: KubeObject, inventory?: Inventory): (string | undefined)[] {
  if (!isForFleet(subscription)) return [undefined];
  const [list, selector] = [subscription.metadata.annotations?.[annotations.clusters], selectorOf(subscription)];
  if (selector === undefined) return listedIn(list!);
  if (list === undefined) return selectedBy(selector, inventory).filter(isClusterName);
  throw unsatisfiable(`Both ${annotations.clusters} and ${annotations.clusterSelector} are set; remove one of them.`);
}

function listedIn(text: string): string[] {
  const names = text
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);
  if (names.length > 0 && names.every(isClusterName)) return [...new Set(names)];
  throw unsatisfiable(
    `${annotations.clusters} is "${text}", which is not a list of cluster names; write one like "east,west", or "${theHub}" for this cluster.`,
  );
}

/** The names of the profiles that match, in order. */
export function selectedBy(selector: string, inventory: Inventory | undefined): string[] {
  const matches = matcherOf(selector);
  if (!inventory?.profiles) {
    const { namespace = 'the hub', problem = 'they have not been read yet' } = inventory ?? {};
    const message = `${annotations.clusterSelector} needs the ClusterProfiles of ${namespace}, but ${problem}.`;
    throw new Refusal('ClusterProfilesUnavailable', message);
  }
  return [...inventory.profiles].flatMap(([name, labels]) => (matches(labels) ? name : [])).sort();
}

function matcherOf(selector: string): ReturnType<typeof parseLabelSelector> {
  const refuse = (fault: string): Refusal =>
    unsatisfiable(
      `${annotations.clusterSelector} ${fault}; write a label selector like "tier=canary,region in (eu,us)".`,
    );
  if (selector.length > longestSelector) throw refuse(`is longer than ${longestSelector} characters`);
  // To Kubernetes it means everything, but here it is more likely a template's missing value.
  if (selector.trim() === '') throw refuse('is empty');
  try {
    return parseLabelSelector(selector);
  } catch (error) {
    throw refuse(`cannot be read: ${(error as Error).message.replace(/\.$/, '')}`);
  }
}
