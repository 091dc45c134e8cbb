import { keyOf, parseKey, type Index, type KubeObject, type Secret, type Store, type Syncable } from '../../index.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import { annotations } from '../../olm/names.js';
import { scopeOf, selectsNamespaces } from '../../olm/operator/group.js';
import { hasSucceeded } from '../../olm/operator/health.js';
import { Interests } from '../../olm/operator/interests.js';
import { isDeleted, leading, type Operator } from '../../olm/operator/operator.js';
import { plansOf } from '../../olm/operator/plans.js';
import { operatorKey, operatorOf, operatorOfCsv, releaseOn } from '../../olm/operator/records.js';
import type { Neighbour, Neighbourhood } from '../../olm/resolve/dependencies.js';
import { subjectsOf } from '../../olm/resolve/requirements.js';
import { clusterOf } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import type { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { OperatorWatches } from './watches.js';

/** Which operators this process looks after, when several split them by namespace or label. */
export interface Shard {
  sees(namespace: string): boolean;
  holds(object: KubeObject): boolean;
  /** An object's labels that the split goes by. */
  labelsOf(object: KubeObject): Record<string, string>;
}

/** What a decision may depend on besides its own objects. Each starts with a character that no operator's key has. */
export const topics = {
  catalogs: (namespace = ''): string => `@catalogs ${namespace}`,
  groups: (namespace = ''): string => `@groups ${namespace}`,
  crd: (name: string): string => `@crd ${name}`,
  namespaces: '@namespaces',
  everything: '@everything',
};

export const subscribedBy = ({ metadata, spec }: Subscription): string => operatorKey(metadata.namespace, spec.name);
export const convertedBy = ({ metadata }: KubeObject): string | undefined =>
  metadata.annotations?.[annotations.convertedBy];

/** The packages and APIs that a head or a plan offers, each as `namespace/subject`. A package's is its operator's key. */
function offeredBy(object: KubeObject): string[] {
  const release = releaseOn(object);
  return release
    ? [release.package, ...release.provides].map((subject) => `${object.metadata.namespace}/${subject}`)
    : [];
}

function requiredBy(object: KubeObject): string[] {
  return (
    releaseOn(object)
      ?.requires.flatMap(subjectsOf)
      .map((subject) => `${object.metadata.namespace}/${subject}`) ?? []
  );
}

/** Gathers an operator from the caches, and knows which operators a change concerns. */
export class Operators implements Store<Operator> {
  readonly name = 'operator';
  readonly whenSynced: Promise<void>;
  readonly #interests = new Interests();
  readonly #subscriptions: Index<Subscription>;
  readonly #plans: Index<InstallPlan>;
  readonly #csvs: Index<ClusterServiceVersion>;
  readonly #heads: Index<ResourceSlice>;
  readonly #certificates: Index<Secret>;
  readonly #converted: Index<KubeObject>;
  readonly #groups: Index<OperatorGroup>;
  readonly #offering: Index<ResourceSlice>;
  readonly #requiring: Index<KubeObject>[];
  readonly #installsOf: Index<ResourceSlice>;

  constructor(
    private readonly watched: OperatorWatches,
    private readonly catalogs: Catalogs,
    private readonly shard: Shard,
  ) {
    this.whenSynced = Promise.all(this.#all.map(({ whenSynced }) => whenSynced)).then(() => undefined);
    this.#subscriptions = watched.subscriptions.cache.index(subscribedBy);
    this.#plans = watched.plans.cache.index(operatorOf);
    this.#csvs = watched.csvs.cache.index(operatorOfCsv);
    this.#heads = watched.slices.cache.index(operatorOf);
    this.#certificates = watched.certificates.cache.index(operatorOf);
    this.#converted = watched.crds.cache.index(convertedBy);
    this.#groups = watched.groups.cache.index(({ metadata }) => metadata.namespace);
    this.#offering = watched.slices.cache.index(offeredBy);
    this.#requiring = [watched.slices.cache.index(requiredBy), watched.plans.cache.index(requiredBy)];
    this.#installsOf = watched.slices.cache.index((head) => (clusterOf(head) ? undefined : releaseOn(head)?.package));
  }

  get synced(): boolean {
    return this.#all.every(({ synced }) => synced);
  }

  get #all(): Syncable[] {
    return Object.values<{ cache: Syncable }>({ ...this.watched }).map(({ cache }) => cache);
  }

  /** The operators whose last decision depended on any of these. */
  on(...changed: string[]): string[] {
    return this.#interests.keysOn(...changed);
  }

  /** An object's own operator, and those that depend on it or that it may hold back. */
  concerned(key: string | undefined, object: KubeObject): string[] {
    return key ? [key, ...this.on(key, ...offeredBy(object), ...requiredBy(object))] : [];
  }

  /** For the live page, which must not disturb what `get` remembers. */
  peek(key: string): Subscription | undefined {
    return this.synced ? leading(this.#subscriptions.get(key)) : undefined;
  }

  /** Undefined if the cluster holds nothing about this operator, or it is another shard's. */
  get(key: string): Operator | undefined {
    this.#interests.forget(key);
    const { namespace = '', name } = parseKey(key);
    // CRDs are watched everywhere, and one whose operator is out of sight would pass for left behind.
    if (!this.shard.sees(namespace)) return undefined;
    const own = {
      subscriptions: this.#subscriptions.get(key),
      plans: this.#plans.get(key),
      csvs: this.#csvs.get(key),
      heads: this.#heads.get(key),
      certificates: this.#certificates.get(key),
      convertedCrds: this.#converted.get(key),
    };
    const subscription = leading(own.subscriptions);
    const anchor = subscription ?? own.subscriptions[0] ?? own.heads[0];
    if (Object.values(own).every(({ length }) => length === 0) || (anchor && !this.shard.holds(anchor)))
      return undefined;

    const follow = (topic: string): void => this.#interests.add(key, topic);
    const groups = this.#groups.get(namespace);
    const isolated = groups.some(
      ({ metadata }) => metadata.annotations?.[annotations.excludeGlobalCatalogs] === 'true',
    );
    const catalogs = this.catalogs.visibleFrom(namespace).filter((view) => !isolated || view.namespace === namespace);
    [
      topics.everything,
      topics.groups(namespace),
      topics.catalogs(namespace),
      topics.catalogs(this.catalogs.globalNamespace),
    ].forEach(follow);
    if (groups.some(selectsNamespaces)) follow(topics.namespaces);

    return {
      ...own,
      key,
      namespace,
      package: name,
      subscription,
      catalogs,
      groups,
      scope: scopeOf(groups, () => this.watched.namespaces.cache.list()),
      labels: anchor ? this.shard.labelsOf(anchor) : {},
      neighbourhood: (cluster) => ({ catalogs, ...this.#neighbours(key, cluster, follow) }),
      peers: () =>
        this.#installsOf
          .get(name)
          .filter((head) => head.metadata.namespace !== namespace && !isDeleted(head))
          .map((head) => ({
            namespace: head.metadata.namespace,
            release: releaseOn(head)!,
            follow: () => follow(operatorKey(head.metadata.namespace, name)),
          })),
      certificateHolder: (secret) => {
        const found = this.watched.certificates.cache.get({ namespace, name: secret });
        const holder = found && operatorOf(found);
        if (!holder || holder === key) return undefined;
        follow(holder);
        return parseKey(holder).name;
      },
      crd: (crd) => (follow(topics.crd(crd)), this.watched.crds.cache.get(crd)),
    };
  }

  #neighbours(
    self: string,
    cluster: string | undefined,
    follow: (topic: string) => void,
  ): Omit<Neighbourhood, 'catalogs'> {
    const find = (subject: string, keysAt: (topic: string) => (string | undefined)[]): Neighbour[] => {
      const topic = `${parseKey(self).namespace}/${subject}`;
      const keys = [...new Set(keysAt(topic))].filter((key): key is string => key !== undefined && key !== self);
      [topic, ...keys].forEach(follow);
      return keys
        .map((key) => this.#neighbour(key, cluster))
        .filter(({ subscription, installed }) => subscription ?? installed);
    };
    return {
      offering: (subject) => find(subject, (topic) => [topic, ...this.#offering.get(topic).map(operatorOf)]),
      requiring: (subject) =>
        find(subject, (topic) => this.#requiring.flatMap((index) => index.get(topic).map(operatorOf))),
    };
  }

  #neighbour(key: string, cluster: string | undefined): Neighbour {
    const subscription = leading(this.#subscriptions.get(key));
    const head = this.#heads.get(key).find((each) => clusterOf(each) === cluster && !isDeleted(each));
    const installed = head && releaseOn(head);
    const csv = installed && this.watched.csvs.cache.get(keyOf({ ...parseKey(key), name: installed.name }));
    const plan = plansOf({ plans: this.#plans.get(key), subscription }).at(-1);
    const approved = plan?.spec.approved && plan.status?.phase !== 'Failed' ? releaseOn(plan) : undefined;
    return {
      subscription,
      installed,
      approved,
      applied: head !== undefined && (readState(head).applied || (!cluster && hasSucceeded(csv))),
    };
  }
}
