import { parseKey, type Index, type KubeObject, type Secret, type Syncable } from '../../index.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import { annotations, olmMarks } from '../../olm/names.js';
import { selectsNamespaces } from '../../olm/operator-group.js';
import { setIdOf } from '../../slices/identity.js';
import { setLabel } from '../../slices/names.js';
import { clusterOf } from '../../slices/set.js';
import type { InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import { ClusterServiceVersion, OperatorCondition } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { includesNamespace } from '../../types/namespace-list.js';
import { OrphanRequests } from '../orphan-requests.js';
import { OperatorNeighbours } from './neighbours.js';
import { crdNameOf } from './optional-informer.js';
import { Renames } from './renames.js';
import { scopeOf } from './rules/group.js';
import { activeSubscription, headName, type Operator } from './rules/operator.js';
import { isForFleet } from './rules/placement.js';
import { inputs, ReadTracker } from './rules/read-tracker.js';
import { convertedBy, csvsNamedBy, operatorOf, operatorOfCsv, subscribedBy } from './rules/operator-keys.js';
import type { OperatorWatches } from './watches.js';

/** An object's labels that a shard's selector names. */
function selectedLabels({ metadata }: KubeObject, selector = ''): Record<string, string> {
  const terms = selector.replace(/\([^)]*\)/g, '').split(',');
  const keys = terms.map((term) => /[\w./-]+/.exec(term)?.[0]);
  return Object.fromEntries(Object.entries(metadata.labels ?? {}).filter(([key]) => keys.includes(key)));
}

/** Finds an operator's own objects in the caches, and remembers what each run has read. */
export class OperatorIndex implements Syncable {
  readonly name = 'operator';
  readonly whenSynced: Promise<void>;
  readonly others: OperatorNeighbours;
  readonly #reads = new ReadTracker();
  readonly #subscriptions: Index<Subscription>;
  readonly #plans: Index<InstallPlan>;
  readonly #csvs: Index<ClusterServiceVersion>;
  readonly #heads: Index<ResourceSlice>;
  readonly #certificates: Index<Secret>;
  readonly #converted: Index<KubeObject>;
  readonly #crdsBySet: Index<KubeObject>;
  readonly #orphaning: OrphanRequests[];
  readonly #groups: Index<OperatorGroup>;
  readonly #renames: Renames;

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
    this.#certificates = certificates.cache.index(operatorOf);
    this.#converted = crds.cache.index(convertedBy);
    this.#crdsBySet = crds.cache.index(({ metadata }) => metadata.labels?.[setLabel]);
    this.#orphaning = [subscriptions, csvs, slices].map((informer) => new OrphanRequests(informer));
    this.#groups = groups.cache.index(({ metadata }) => metadata.namespace);
    this.#renames = new Renames(watched);
    const byOperator = { subscriptions: this.#subscriptions, plans: this.#plans, csvs: this.#csvs };
    this.others = new OperatorNeighbours(watched, byOperator, this.#reads);
  }

  /** Enough for `peek`. The queue waits for the other caches itself, since their informers feed it. */
  get synced(): boolean {
    return this.watched.subscriptions.cache.synced;
  }

  /** The operators whose last run read this input, or this other operator. */
  readersOf(input: string): string[] {
    return this.#reads.readersOf(input);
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
      servesConditions: this.others.hasCrd({ key }, crdNameOf(OperatorCondition)),
      hasAppliedCrds: this.#crdsBySet.get(setIdOf({ namespace, name: headName(name, undefined) })).length > 0,
    };
  }

  #holdingsOf(key: string): Operator['inherited'] {
    return {
      heads: this.#heads.get(key),
      records: [...this.#csvs.get(key), ...this.#certificates.get(key), ...this.rightsOf(key)],
    };
  }

  /** Those of OLM's that only a Subscription's status ties to their package: they have no properties, and their label is cut. */
  #csvsNamedBy(subscriptions: readonly Subscription[]): ClusterServiceVersion[] {
    const named = subscriptions.flatMap(csvsNamedBy).flatMap((key) => this.watched.csvs.cache.get(key) ?? []);
    return [...new Set(named)].filter((csv) => !operatorOfCsv(csv) && !csv.metadata.labels?.[olmMarks.copiedFrom]);
  }
}
