import { keyOf, observer, scraped } from '../../index.js';
import type { Cache, Forget, Manager, Observer, Sample, Written } from '../../index.js';
import type { ClusterServiceVersion, Subscription } from '../../types/olm/index.js';
import { needsPerson, raisedOn } from '../health/conditions.js';
import { writeErrorOf, type ClusterState, type OperatorRun, type PlannedRun } from './rules/run.js';
import { progressConditions } from './rules/status/conditions.js';

/** `reason` is that of the worst condition, and empty when all is well. */
export function measureSubscriptions({ registry }: Manager, subscriptions: Cache<Subscription>): void {
  const metric = { name: 'weir_subscriptions', help: 'Subscriptions by state.', labelNames: ['state', 'reason'] };
  scraped(registry, metric, () =>
    (subscriptions.synced ? subscriptions.list() : []).map((subscription) => {
      const [worst] = raisedOn(subscription);
      const state = worst && needsPerson(worst) ? 'Failed' : (subscription.status?.state ?? 'Unknown');
      return [{ state, reason: worst?.reason ?? '' }, 1];
    }),
  );
}

/** What the latest run of an operator showed. */
interface Measured {
  readonly failing: readonly Sample[];
  readonly waiting: readonly Sample[];
  /** The keys of its ClusterServiceVersions. Their status is written after the run, and so is read at each scrape. */
  readonly csvs: readonly string[];
  /** The runs so far, by the key of each of its Subscriptions. */
  readonly syncs: ReadonlyMap<string, number>;
}

/**
 * The metrics that name an operator, fed by its runs and by word that it has gone. Only the process that serves an
 * operator reports it, so replicas, shards and a running OLM do not give the same series twice.
 */
export function measureOperators(
  { registry }: Pick<Manager, 'registry'>,
  caches: { readonly csvs: Cache<ClusterServiceVersion>; readonly subscriptions: Cache<Subscription> },
  isServing: () => boolean,
): Observer<Written<PlannedRun> | Forget> {
  const operators = new Map<string, Measured>();
  const measure = (name: string, help: string, labelNames: string[], samples: (of: Measured) => readonly Sample[]) =>
    scraped(registry, { name, help, labelNames }, () => (isServing() ? [...operators.values()].flatMap(samples) : []));
  const csvsOf = ({ csvs }: Measured): ClusterServiceVersion[] => csvs.flatMap((key) => caches.csvs.get(key) ?? []);

  const ofCsv = ['namespace', 'name', 'version'];
  measure('csv_succeeded', '1 if a ClusterServiceVersion has succeeded, and otherwise 0.', ofCsv, (operator) =>
    csvsOf(operator).map((csv) => [csvLabels(csv), Number(isSucceeded(csv))]),
  );
  measure('csv_abnormal', '1 while it is in another phase.', [...ofCsv, 'phase', 'reason'], (operator) =>
    csvsOf(operator).flatMap((csv): Sample[] => {
      const { phase = '', reason = '' } = csv.status ?? {};
      return isSucceeded(csv) ? [] : [[{ ...csvLabels(csv), phase, reason }, 1]];
    }),
  );
  const ofSubscription = ['name', 'installed', 'channel', 'package', 'approval'];
  measure('subscription_sync_total', "Runs of a Subscription's operator.", ofSubscription, ({ syncs }) =>
    [...syncs].flatMap(([key, count]): Sample[] => {
      const subscription = caches.subscriptions.get(key);
      return subscription ? [[subscriptionLabels(subscription), count]] : [];
    }),
  );
  const ofCluster = ['operator', 'cluster', 'reason'];
  measure('weir_operator_failing', '1 while an operator fails on a cluster.', ofCluster, ({ failing }) => failing);
  measure('weir_operator_upgrade_waiting', '1 while its next version is held.', ofCluster, ({ waiting }) => waiting);

  return observer('measure operator', (event: Written<PlannedRun> | Forget) => {
    if ('operator' in event) operators.set(event.operator.key, measured(event, operators.get(event.operator.key)));
    else operators.delete(event.key);
  });
}

const isSucceeded = ({ status }: ClusterServiceVersion): boolean => status?.phase === 'Succeeded';

function csvLabels({ metadata: { namespace = '', name }, spec }: ClusterServiceVersion): Sample[0] {
  return { namespace, name, version: spec.version ?? '0.0.0' };
}

function subscriptionLabels({ metadata: { name }, spec, status }: Subscription): Sample[0] {
  const { channel = '', installPlanApproval: approval = '' } = spec;
  return { name, installed: status?.installedCSV ?? '', channel, package: spec.name, approval };
}

/**
 * As with status, a run whose writes all went through is out of date, so its failures and holds are left to the next
 * run.
 */
function measured(run: Written<PlannedRun>, before: Measured | undefined): Measured {
  const { csvs, subscriptions } = run.operator;
  const refusedWrite = writeErrorOf(run);
  const isCurrent = refusedWrite !== undefined || run.attempts.length === 0;
  const keys = subscriptions.map(({ metadata }) => keyOf(metadata));
  return {
    ...{ failing: [], waiting: [], ...before },
    ...(isCurrent && troublesOf(run, refusedWrite)),
    csvs: csvs.map(({ metadata }) => keyOf(metadata)),
    syncs: new Map(keys.map((key) => [key, (before?.syncs.get(key) ?? 0) + 1])),
  };
}

/** What the Subscription's conditions would say if it were on each cluster alone. */
function troublesOf(run: OperatorRun, refusedWrite: Error | undefined): Pick<Measured, 'failing' | 'waiting'> {
  const clusters: readonly ClusterState[] = run.clusters.length > 0 ? run.clusters : [{ name: undefined }];
  const troubles = clusters.map((cluster) => {
    const conditions = progressConditions({ ...run, clusters: [cluster] }, refusedWrite);
    const pending = conditions.find(({ type, reason }) => type === 'InstallPlanPending' && reason !== 'Installing');
    const { paused, queued, installed, hop, noUpgrade } = cluster;
    // A channel or a range that leaves no upgrade is the user's own choice.
    const blocked = noUpgrade?.reason === 'RequiredByDependent' ? noUpgrade : undefined;
    const sample = (reason: string | undefined): Sample[] =>
      reason ? [[{ operator: run.operator.key, cluster: cluster.name ?? '', reason }, 1]] : [];
    return {
      failing: sample(conditions.find(needsPerson)?.reason),
      waiting: sample(paused && queued ? 'Paused' : installed && (pending ?? hop?.hold ?? blocked)?.reason),
    };
  });
  return { failing: troubles.flatMap(({ failing }) => failing), waiting: troubles.flatMap(({ waiting }) => waiting) };
}
