import { parseKey, type Index } from '../../index.js';
import type { CatalogView } from '../../olm/catalog/catalogs.js';
import type { Release } from '../../olm/resolve/requirements.js';
import { clusterOf } from '../../slices/set.js';
import type { Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { activeSubscription, isDeleted } from './rules/operator.js';
import { operatorOf, subscribedBy } from './rules/operator-keys.js';
import { releaseOn } from './rules/records.js';
import { continues } from './rules/renames.js';
import type { OperatorWatches } from './watches.js';

/** Tells which operator of a namespace is another one under a new package name. Operators are named by their keys. */
export class Renames {
  readonly #heads: Index<ResourceSlice>;
  readonly #subscriptions: Index<Subscription>;

  constructor({ slices, subscriptions }: Pick<OperatorWatches, 'slices' | 'subscriptions'>) {
    this.#heads = slices.cache.index((head) => operatorOf(head) && head.metadata.namespace);
    this.#subscriptions = subscriptions.cache.index(({ metadata }) => metadata.namespace);
  }

  /** The other operators whose installed version this Subscription continues, whether or not they have one of their own. */
  continuedBy(subscription: Subscription, catalogs: readonly CatalogView[]): string[] {
    const heads = this.#heads.get(subscription.metadata.namespace ?? '');
    const own = subscribedBy(subscription);
    const verdicts = new Map<Release, boolean>();
    const isContinued = (head: ResourceSlice): boolean => {
      const release = releaseOn(head);
      if (!release) return false;
      // A fleet's heads share a few releases between them.
      if (!verdicts.has(release)) verdicts.set(release, continues(subscription, release, catalogs));
      return verdicts.get(release)!;
    };
    const others = heads.filter((head) => operatorOf(head) !== own);
    return [...new Set(others.filter(isContinued).map((head) => operatorOf(head)!))].sort();
  }

  /** The operator that is about to take this one's sets. Both runs ask this, so that only one of them acts. */
  successorOf(key: string, catalogs: readonly CatalogView[]): string | undefined {
    const { namespace = '' } = parseKey(key);
    const subscriptions = this.#subscriptions.get(namespace);
    const subscribers = (operator: string): Subscription[] =>
      subscriptions.filter((each) => subscribedBy(each) === operator);
    const headsOf = (operator: string): ResourceSlice[] =>
      this.#heads.get(namespace).filter((head) => operatorOf(head) === operator);
    const heads = subscribers(key).length > 0 ? [] : headsOf(key);
    if (heads.length === 0 || heads.some(isDeleted)) return undefined;
    const releases = heads.flatMap((head) => releaseOn(head) ?? []);
    return [...new Set(subscriptions.map(subscribedBy))].sort().find((other) => {
      const subscription = activeSubscription(subscribers(other));
      if (!subscription || !releases.some((release) => continues(subscription, release, catalogs))) return false;
      // An operator has one set on each cluster.
      return !headsOf(other).some((own) => heads.some((head) => clusterOf(head) === clusterOf(own)));
    });
  }
}
