import { parseKey, type Index, type KubeObject, type Secret, type Syncable } from '../../index.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import { annotations, olmMarks } from '../../olm/names.js';
import { selectsNamespaces } from '../../olm/operator-group.js';
import type { Neighbour, Neighbourhood } from '../../olm/resolve/neighbourhood.js';
import { packagesAndApisOf, type Release } from '../../olm/resolve/requirements.js';
import { setIdOf } from '../../slices/identity.js';
import { setLabel } from '../../slices/names.js';
import { clusterOf } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import type { InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import { ClusterServiceVersion, OperatorCondition } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { includesNamespace } from '../../types/namespace-list.js';
import { OrphanRequests } from '../orphan-requests.js';
import { crdNameOf } from './optional-informer.js';
import { Renames } from './renames.js';
import { scopeOf } from './rules/group.js';
import { isApplied } from './rules/health.js';
import {
  activeSubscription,
  headName,
  isDeleted,
  newest,
  type Operator,
  type OtherOperators,
} from './rules/operator.js';
import { isForFleet } from './rules/placement.js';
import { plansOf } from './rules/plans.js';
import { inputs, ReadTracker } from './rules/read-tracker.js';
import {
  convertedBy,
  csvsNamedBy,
  operatorKey,
  operatorOf,
  operatorOfCsv,
  subscribedBy,
} from './rules/operator-keys.js';
import { releaseOn } from './rules/records.js';
import { sharing, type Share } from './rules/sharing.js';
import { standsBy } from './rules/subscriptions.js';
import { alongsideIn, isLeftByOlm } from './takeover/marks.js';
import { releaseLeftByOlm } from './takeover/release.js';
import type { OperatorWatches } from './watches.js';

/** The release of a head, of a plan, or of a ClusterServiceVersion that is still OLM's. */
function releaseIn(object: KubeObject): Release | undefined {
  if (!ClusterServiceVersion.matches(object)) return releaseOn(object);
  return operatorOfCsv(object) ? releaseLeftByOlm(object) : undefined;
}

const operatorIn = (object: KubeObject): string | undefined =>
  ClusterServiceVersion.matches(object) ? operatorOfCsv(object) : operatorOf(object);

const installKey = (key: string, cluster = ''): string => `${key} ${cluster}`;

/** The package and the APIs that a release offers, each as `namespace/name`. For a package, that is its operator's key. */
function offeredBy(object: KubeObject): string[] {
  const release = releaseIn(object);
  return release ? [release.package, ...release.provides].map((name) => `${object.metadata.namespace}/${name}`) : [];
}

function requiredBy(object: KubeObject): string[] {
  const required = releaseIn(object)?.requires.flatMap(packagesAndApisOf) ?? [];
  return required.map((name) => `${object.metadata.namespace}/${name}`);
}

/** An object's labels that a shard's selector names. */
function selectedLabels({ metadata }: KubeObject, selector = ''): Record<string, string> {
  const terms = selector.replace(/\([^)]*\)/g, '').split(',');
  const keys = terms.map((term) => /[\w./-]+/.exec(term)?.[0]);
  return Object.fromEntries(Object.entries(metadata.labels ?? {}).filter(([key]) => keys.includes(key)));
}

/** Finds an operator's objects in the caches, and knows which operators a change concerns. */
export class OperatorIndex implements Syncable, OtherOperators {
  readonly name = 'operator';
  readonly whenSynced: Promise<void>;
  readonly #reads = new ReadTracker();
  readonly #subscriptions: Index<Subscription>;
  readonly #plans: Index<InstallPlan>;
  readonly #csvs: Index<ClusterServiceVersion>;
  readonly #heads: Index<ResourceSlice>;
  readonly #headsByCluster: Index<ResourceSlice>;
  readonly #certificates: Index<Secret>;
  readonly #converted: Index<KubeObject>;
  readonly #crdsBySet: Index<KubeObject>;
  readonly #orphaning: OrphanRequests[];
  readonly #groups: Index<OperatorGroup>;
  readonly #renames: Renames;
  readonly #offering: Index<KubeObject>[];
  readonly #requiring: Index<KubeObject>[];
  readonly #installsOf: Index<ResourceSlice>;
  /** A run asks about each of its clusters, and the same operators are the neighbours on all. */
  readonly #neighbours = new WeakMap<Operator, Share<string[]>>();

  constructor(
    private readonly watched: OperatorWatches,
    private readonly catalogs: Catalogs,
    /** An operator's Roles and bindings for its OperatorConditions. */
    private readonly rightsOf: (key: string) => KubeObject[] = () => [],
  ) {
    const { subscriptions, plans, csvs, slices, certificates, crds, groups } = watched;
    this.whenSynced = subscriptions.cache.whenSynced;
    this.#subscriptions = subscriptions.cache.index(subscribedBy);
    this.#plans = plans.cache.index(operatorOf);
    this.#csvs = csvs.cache.index(operatorOfCsv);
    this.#heads = slices.cache.index(operatorOf);
    this.#headsByCluster = slices.cache.index((head) => {
      const key = operatorOf(head);
      return key && installKey(key, clusterOf(head));
    });
    this.#certificates = certificates.cache.index(operatorOf);
    this.#converted = crds.cache.index(convertedBy);
    this.#crdsBySet = crds.cache.index(({ metadata }) => metadata.labels?.[setLabel]);
    this.#orphaning = [subscriptions, csvs, slices].map((informer) => new OrphanRequests(informer));
    this.#groups = groups.cache.index(({ metadata }) => metadata.namespace);
    this.#renames = new Renames(watched);
    this.#offering = [slices.cache.index(offeredBy), plans.cache.index(offeredBy), csvs.cache.index(offeredBy)];
    this.#requiring = [slices.cache.index(requiredBy), plans.cache.index(requiredBy), csvs.cache.index(requiredBy)];
    this.#installsOf = slices.cache.index((head) => (clusterOf(head) ? undefined : releaseOn(head)?.package));
  }

  /** Enough for `peek`. The queue waits for the other caches itself, since their informers feed it. */
  get synced(): boolean {
    return this.watched.subscriptions.cache.synced;
  }

  /** The operators whose last run read this input, or this other operator. */
  readersOf(input: string): string[] {
    return this.#reads.readersOf(input);
  }

  /** An object's own operator, and those that depend on it or that it may hold back. */
  affectedBy(object: KubeObject, key: string | undefined): string[] {
    return key ? [key, ...this.#reads.readersOf(key, ...offeredBy(object), ...requiredBy(object))] : [];
  }

  countSets(key: string): number {
    return this.#heads.keys(key).length;
  }

  /** For the live page. Unlike `get`, it records no reads. */
  peek(key: string): Subscription | undefined {
    return this.synced ? activeSubscription(this.#subscriptions.get(key)) : undefined;
  }

  /** Undefined if the cluster holds nothing about this operator, or it is another shard's. */
  get(key: string): Omit<Operator, 'hints' | 'hasTransforms' | 'now'> | undefined {
    this.#reads.forget(key);
    const { shard, namespaces } = this.watched;
    const { namespace = '', name } = parseKey(key);
    // CRDs are watched in the whole cluster, so one may name an operator of a namespace that is not watched.
    if (!includesNamespace(shard.namespace, namespace)) return undefined;
    const own = {
      subscriptions: this.#subscriptions.get(key),
      plans: this.#plans.get(key),
      csvs: [...this.#csvs.get(key), ...this.#csvsNamedBy(this.#subscriptions.get(key))],
      heads: this.#heads.get(key),
      certificates: this.#certificates.get(key),
      convertedCrds: this.#converted.get(key),
    };
    // Kubernetes empties a namespace in any order, and the uninstall must not depend on the Subscription's going first.
    const terminating = namespaces.cache.get(namespace)?.metadata.deletionTimestamp;
    const subscription = terminating ? undefined : activeSubscription(own.subscriptions);
    const labelled = subscription ?? own.subscriptions[0] ?? own.heads[0];
    const isInShard = ({ metadata }: KubeObject): boolean =>
      [shard.subscriptions, shard.slices].some(({ cache }) => cache.get(metadata)?.metadata.uid === metadata.uid);
    if (Object.values(own).every(({ length }) => length === 0) || (labelled && !isInShard(labelled))) return undefined;

    const groups = this.#groups.get(namespace);
    const isolated = groups.some(
      ({ metadata }) => metadata.annotations?.[annotations.excludeGlobalCatalogs] === 'true',
    );
    const catalogs = this.catalogs.visibleFrom(namespace).filter((view) => !isolated || view.namespace === namespace);
    this.#reads.record(key, inputs.olmPresence, ...[namespace, this.catalogs.globalNamespace].map(inputs.namespace));
    if (terminating || groups.some(selectsNamespaces)) this.#reads.record(key, inputs.namespaces);

    const successor = own.subscriptions.length === 0 && this.#renames.successorOf(key, catalogs);
    if (successor) return void this.#reads.record(key, successor);
    const continued = subscription ? this.#renames.continuedBy(subscription, catalogs) : [];
    this.#reads.record(key, ...continued);
    const former = continued.find((other) => this.#renames.successorOf(other, catalogs) === key);
    const usesFleet = isForFleet(subscription) || own.heads.some(clusterOf);
    if (usesFleet) this.#reads.record(key, inputs.clusterProfiles);

    return {
      ...own,
      inherited: former === undefined ? undefined : this.#holdingsOf(former),
      key,
      namespace,
      package: name,
      subscription,
      catalogs,
      inventory: usesFleet ? this.watched.profiles.read() : undefined,
      groups,
      scope: scopeOf(groups, () => namespaces.cache.list()),
      labels: labelled ? selectedLabels(labelled, shard.selector) : {},
      orphaned: [...own.subscriptions, ...own.csvs, ...own.heads]
        .filter((object) => this.#orphaning.some((requests) => requests.has(object)))
        .flatMap(({ metadata }) => metadata.uid ?? []),
      servesConditions: this.hasCrd({ key }, crdNameOf(OperatorCondition)),
      hasAppliedCrds: this.#crdsBySet.get(setIdOf({ namespace, name: headName(name, undefined) })).length > 0,
    };
  }

  #holdingsOf(key: string): Operator['inherited'] {
    return {
      heads: this.#heads.get(key),
      records: [...this.#csvs.get(key), ...this.#certificates.get(key), ...this.rightsOf(key)],
    };
  }

  installsElsewhere({ key, namespace, package: pkg }: Operator): { namespace: string | undefined; release: Release }[] {
    const heads = this.#installsOf.get(pkg).filter((head) => head.metadata.namespace !== namespace && !isDeleted(head));
    for (const { metadata } of heads) this.#reads.record(key, operatorKey(metadata.namespace, pkg));
    return heads.map((head) => ({ namespace: head.metadata.namespace, release: releaseOn(head)! }));
  }

  certificateHolder({ key, namespace }: Operator, name: string): string | undefined {
    return this.#holderOf(this.watched.certificates.cache.get({ namespace, name }), key);
  }

  setHolder({ key, namespace }: Operator, name: string): string | undefined {
    return this.#holderOf(this.watched.slices.cache.get({ namespace, name }), key);
  }

  #holderOf(found: KubeObject | undefined, key: string): string | undefined {
    const holder = found && operatorOf(found);
    if (!holder || holder === key) return undefined;
    this.#reads.record(key, holder);
    return parseKey(holder).name;
  }

  hasCrd({ key }: Pick<Operator, 'key'>, name: string): boolean {
    this.#reads.record(key, inputs.crd(name));
    return this.watched.crds.cache.get(name) !== undefined;
  }

  formerCsvs({ key, namespace }: Operator, crds: readonly string[]): string[] {
    const isFormer = (name: string): boolean => {
      const csv = this.watched.csvs.cache.get({ namespace, name });
      return !csv || (operatorOf(csv) === key && !isLeftByOlm(csv));
    };
    return crds.flatMap((name) => {
      const crd = this.watched.crds.cache.get(name);
      const former = (crd ? alongsideIn(namespace, crd) : []).map(({ csv }) => csv).filter(isFormer);
      if (former.length > 0) this.#reads.record(key, inputs.crd(name));
      return former;
    });
  }

  neighbourhood(operator: Operator, cluster: string | undefined): Neighbourhood {
    const { key: self, namespace, catalogs } = operator;
    const share = this.#neighbours.get(operator) ?? sharing<string[]>();
    this.#neighbours.set(operator, share);
    const find = (name: string, indexes: Index<KubeObject>[], ...also: string[]): Neighbour[] => {
      const keys = share([name, indexes], () => {
        const found = indexes.flatMap((index) =>
          index.get(`${namespace}/${name}`).flatMap((each) => operatorIn(each) ?? []),
        );
        return [...new Set([...also, ...found])].filter((key) => key !== self);
      });
      this.#reads.record(self, `${namespace}/${name}`, ...keys);
      return keys
        .map((key) => this.#neighbour(key, cluster))
        .filter(({ subscription, installed }) => subscription ?? installed);
    };
    return {
      catalogs,
      // A package may have a Subscription and no set yet.
      offering: (name) => find(name, this.#offering, operatorKey(namespace, name)),
      requiring: (name) => find(name, this.#requiring),
    };
  }

  /** Those of OLM's that only a Subscription's status ties to their package: they have no properties, and their label is cut. */
  #csvsNamedBy(subscriptions: readonly Subscription[]): ClusterServiceVersion[] {
    const named = subscriptions.flatMap(csvsNamedBy).flatMap((key) => this.watched.csvs.cache.get(key) ?? []);
    return [...new Set(named)].filter((csv) => !operatorOfCsv(csv) && !csv.metadata.labels?.[olmMarks.copiedFrom]);
  }

  #neighbour(key: string, cluster: string | undefined): Neighbour {
    const subscription = activeSubscription(this.#subscriptions.get(key));
    const head = this.#headsByCluster.get(installKey(key, cluster)).find((each) => !isDeleted(each));
    const release = head && releaseOn(head);
    const installed = release && { release, state: readState(head) };
    const applied = isApplied({ csvs: this.#csvs.get(key) }, { name: cluster, installed });
    const plan = plansOf({ plans: this.#plans.get(key), subscription }).at(-1);
    const approved = plan?.spec.approved && plan.status?.phase !== 'Failed' ? releaseOn(plan) : undefined;
    // A Subscription has one condition for all of a fleet's clusters, so there the approval has to do.
    const standingBy = subscription && (cluster || standsBy(subscription)) ? approved : undefined;
    const left = head || cluster ? [] : this.#csvs.get(key).filter(isLeftByOlm);
    return {
      subscription,
      installed: release ?? newest(left.flatMap((csv) => releaseLeftByOlm(csv) ?? [])),
      approved,
      standingBy,
      applied: applied || left.some(({ status }) => status?.phase === 'Succeeded'),
    };
  }
}
