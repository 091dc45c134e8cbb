import { parseKey, type Index, type KubeObject } from '../../index.js';
import type { Neighbour, Neighbourhood } from '../../olm/resolve/neighbourhood.js';
import { packagesAndApisOf, type Release } from '../../olm/resolve/requirements.js';
import { clusterOf } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import { ClusterServiceVersion, type InstallPlan, type Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { isApplied } from './rules/health.js';
import { activeSubscription, isDeleted, newest, type Operator, type OtherOperators } from './rules/operator.js';
import { plansOf } from './rules/plans.js';
import { inputs, type ReadTracker } from './rules/read-tracker.js';
import { operatorKey, operatorOf, operatorOfCsv } from './rules/operator-keys.js';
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

interface ObjectsByOperator {
  readonly subscriptions: Index<Subscription>;
  readonly plans: Index<InstallPlan>;
  readonly csvs: Index<ClusterServiceVersion>;
}

/** Answers a run's questions about other operators. Each is recorded, so that a change in the answer starts another run. */
export class OperatorNeighbours implements OtherOperators {
  readonly #headsByCluster: Index<ResourceSlice>;
  readonly #offering: Index<KubeObject>[];
  readonly #requiring: Index<KubeObject>[];
  readonly #installsOf: Index<ResourceSlice>;
  /** A run asks about each of its clusters, and the same operators are the neighbours on all. */
  readonly #neighbours = new WeakMap<Operator, Share<string[]>>();

  constructor(
    private readonly watched: OperatorWatches,
    private readonly byOperator: ObjectsByOperator,
    private readonly reads: ReadTracker,
  ) {
    const { slices, plans, csvs } = watched;
    this.#headsByCluster = slices.cache.index((head) => {
      const key = operatorOf(head);
      return key && installKey(key, clusterOf(head));
    });
    this.#offering = [slices.cache.index(offeredBy), plans.cache.index(offeredBy), csvs.cache.index(offeredBy)];
    this.#requiring = [slices.cache.index(requiredBy), plans.cache.index(requiredBy), csvs.cache.index(requiredBy)];
    this.#installsOf = slices.cache.index((head) => (clusterOf(head) ? undefined : releaseOn(head)?.package));
  }

  /** An object's own operator, and those that depend on it or that it may hold back. */
  affectedBy(object: KubeObject, key: string | undefined): string[] {
    return key ? [key, ...this.reads.readersOf(key, ...offeredBy(object), ...requiredBy(object))] : [];
  }

  installsElsewhere({ key, namespace, package: pkg }: Operator): { namespace: string | undefined; release: Release }[] {
    const heads = this.#installsOf.get(pkg).filter((head) => head.metadata.namespace !== namespace && !isDeleted(head));
    for (const { metadata } of heads) this.reads.record(key, operatorKey(metadata.namespace, pkg));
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
    this.reads.record(key, holder);
    return parseKey(holder).name;
  }

  hasCrd({ key }: Pick<Operator, 'key'>, name: string): boolean {
    this.reads.record(key, inputs.crd(name));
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
      if (former.length > 0) this.reads.record(key, inputs.crd(name));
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
      this.reads.record(self, `${namespace}/${name}`, ...keys);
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

  #neighbour(key: string, cluster: string | undefined): Neighbour {
    const subscription = activeSubscription(this.byOperator.subscriptions.get(key));
    const head = this.#headsByCluster.get(installKey(key, cluster)).find((each) => !isDeleted(each));
    const release = head && releaseOn(head);
    const installed = release && { release, state: readState(head) };
    const applied = isApplied({ csvs: this.byOperator.csvs.get(key) }, { name: cluster, installed });
    const plan = plansOf({ plans: this.byOperator.plans.get(key), subscription }).at(-1);
    const approved = plan?.spec.approved && plan.status?.phase !== 'Failed' ? releaseOn(plan) : undefined;
    // A Subscription has one condition for all of a fleet's clusters, so there the approval has to do.
    const standingBy = subscription && (cluster || standsBy(subscription)) ? approved : undefined;
    const left = head || cluster ? [] : this.byOperator.csvs.get(key).filter(isLeftByOlm);
    return {
      subscription,
      installed: release ?? newest(left.flatMap((csv) => releaseLeftByOlm(csv) ?? [])),
      approved,
      standingBy,
      applied: applied || left.some(({ status }) => status?.phase === 'Succeeded'),
    };
  }
}
