import { ConfigMap, keyOf, scraped, type Cache, type Manager, type ObjectHealth } from '../../index.js';
import { defaultGlobalNamespace } from '../../olm/names.js';
import { healths } from '../../types/health.js';
import { includesNamespace } from '../../types/namespace-list.js';
import { CatalogSource } from '../../types/olm/index.js';
import { contactLabel, contactRecordIn } from '../fleet/rules/contact-record.js';
import { sliceInformer, type SliceScope } from '../slices/slice-cache.js';
import { subscribedBy } from '../subscriptions/rules/operator-keys.js';
import type { OperatorWatches } from '../subscriptions/watches.js';
import { clustersOverview } from './clusters.js';
import { setNodeWithObjects } from './set.js';
import { catalogNode, isSecondSubscription, overviewOf, type Inventory } from './tree.js';

export interface HealthOptions extends SliceScope {
  /** What this process runs. */
  readonly hasSets: boolean;
  readonly hasCatalogs?: boolean;
  readonly operators?: OperatorWatches | undefined;
  readonly globalCatalogNamespace?: string | undefined;
  /** For a hub: where it records when it heard its clusters. */
  readonly clusterNamespace?: string | undefined;
}

const listIfSynced = <T>(cache: Cache<T> | undefined): T[] => (cache?.synced ? cache.list() : []);

/** Has the live page and `weir_health` show what `weir status` would, from this process's caches. Call it when the graphs are wired. */
export function wireHealth(manager: Manager, options: HealthOptions): void {
  const {
    hasSets,
    hasCatalogs,
    operators,
    namespace,
    clusterNamespace,
    globalCatalogNamespace = defaultGlobalNamespace,
  } = options;
  const slices = operators?.slices ?? (hasSets ? sliceInformer(manager, options) : undefined);
  const catalogs = hasCatalogs ? manager.informer(CatalogSource, { namespace: '' }) : undefined;
  const subscriptions = operators?.subscriptions;
  const inventory = (): Inventory => ({
    subscriptions: listIfSynced(subscriptions?.cache),
    plans: listIfSynced(operators?.plans.cache),
    csvs: listIfSynced(operators?.csvs.cache),
    catalogs: listIfSynced(catalogs?.cache),
    slices: listIfSynced(slices?.cache),
  });
  // With a selector, the inventory has every shard's objects, since one of those may explain one of ours.
  const ownSlices = options.selector && slices ? sliceInformer(manager, options).cache : slices?.cache;
  const isOurs = (object: ObjectHealth): boolean => {
    const own = object.kind === 'Subscription' ? operators?.shard.subscriptions.cache : ownSlices;
    return !options.selector || Boolean(own?.synced && own.get(object));
  };
  const rivals = subscriptions?.cache.index(subscribedBy);
  const loadedCatalogs = (): ObjectHealth[] =>
    listIfSynced(catalogs?.cache)
      .filter(
        ({ metadata }) =>
          metadata.namespace === globalCatalogNamespace || includesNamespace(namespace, metadata.namespace),
      )
      .map(catalogNode);

  // Only the page needs the records, so the watch begins when it is first opened.
  let records: Cache<ConfigMap> | undefined;
  const clusters = (): ObjectHealth[] => {
    records ??= manager.informer(ConfigMap, { namespace: clusterNamespace, labelSelector: contactLabel }).cache;
    const profiles =
      operators?.crds.cache.synced && operators.namespaces.cache.synced
        ? operators.profiles.read().profiles
        : undefined;
    const contact = listIfSynced(records).flatMap((configMap) => contactRecordIn(configMap) ?? []);
    return clustersOverview(
      { profiles: [...(profiles?.keys() ?? [])], records: contact, slices: listIfSynced(ownSlices) },
      manager.date(),
    );
  };

  manager.showHealth({
    queues: manager.graph.vertices().flatMap(({ role, id }) => (role === 'queue' ? id : [])),
    objects: () => [
      ...overviewOf(inventory(), setNodeWithObjects).filter(isOurs),
      ...loadedCatalogs(),
      ...(clusterNamespace ? clusters().filter(({ state }) => state === 'Silent') : []),
    ],
    ...(clusterNamespace && { clusters }),
    keysOf(object) {
      const key = keyOf(object);
      if (object.kind === 'ResourceSlice') return [{ queue: object.cluster ? 'fleet' : 'slices', key }];
      if (object.kind === 'CatalogSource') return [{ queue: 'catalogs', key }];
      const subscription =
        object.kind === 'Subscription' && subscriptions?.cache.synced && subscriptions.cache.get(key);
      if (!subscription) return [];
      // The runs are the operator's, and so not those of a second Subscription to its package.
      const operator = subscribedBy(subscription);
      const isSecond = isSecondSubscription(subscription, rivals!.get(operator));
      return isSecond ? [] : [{ queue: 'subscriptions', key: operator }];
    },
  });

  const metric = {
    name: 'weir_health',
    help: 'Objects by their health in weir status.',
    labelNames: ['kind', 'health'],
  };
  scraped(manager.registry, metric, () => {
    const objects = [...overviewOf(inventory()).filter(isOurs), ...loadedCatalogs()];
    const kinds = [...new Set(objects.map(({ kind }) => kind))];
    const zeros = kinds.flatMap((kind) =>
      healths.flatMap((health) => (health === 'Unknown' ? [] : [[{ kind, health }, 0] as const])),
    );
    return [...zeros, ...objects.map(({ kind, health }) => [{ kind, health }, 1] as const)];
  });
}
