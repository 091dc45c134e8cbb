import { canonicalJson } from '../../../../formats/digest.js';
import { annotations } from '../../../../olm/names.js';
import { findCondition } from '../../../../types/conditions.js';
import { CatalogSource, type InstallPlan, type SubscriptionStatus } from '../../../../types/olm/index.js';
import { isApplied } from '../health.js';
import { isDeleted, newest, versionOf, versionsInUse } from '../operator.js';
import { clusterPlansOf, planFor, plansOf } from '../plans.js';
import { releaseOn } from '../records.js';
import { awaitedClusterPlan } from './cluster-plan-status.js';
import {
  catalogCondition,
  deprecationConditions,
  progressConditions,
  raised,
  uninstallConditions,
} from './conditions.js';
import { isUndecided, type OperatorRun } from '../run.js';
import type { SubscriptionReport } from './report.js';

export function subscriptionReports(run: OperatorRun, refusedWrite: Error | undefined): SubscriptionReport[] {
  const { subscription, subscriptions } = run.operator;
  // Without their content, which the fold would keep in memory after a reload.
  const catalogs = run.operator.catalogs.map(({ catalog, ...view }) => view);
  const kind = 'Subscription';
  if (!subscription) {
    const plan = awaitedClusterPlan(run);
    const message = `The uninstall waits for approval of InstallPlan ${plan?.metadata.name}; to keep the operator, remove ${annotations.uninstallOnDelete}.`;
    const conditions = [
      ...raised('InstallPlanPending', plan && { reason: 'RequiresApproval', message }),
      ...uninstallConditions(run, refusedWrite),
    ];
    // An uninstall that goes well costs no status write.
    return subscriptions.flatMap((object) => {
      const wasReported = ['UninstallFailed', 'InstallPlanPending'].some((type) =>
        findCondition(object.status?.conditions, type),
      );
      if (conditions.length === 0 && !wasReported) return [];
      const versions = { installedCSV: object.status?.installedCSV };
      return { kind, object, urgent: true, versions, plan, conditions, catalogs };
    });
  }
  if (isUndecided(run)) return [];
  const second = raised('ResolutionFailed', {
    reason: 'ConstraintsNotSatisfiable',
    message: `Subscription ${subscription.metadata.name} already installs ${subscription.spec.name} in this namespace; delete one of the two.`,
  });
  return subscriptions
    .filter((object) => !isDeleted(object))
    .map((object) => {
      const own = object === subscription ? stateOf(run, refusedWrite) : { versions: {}, conditions: second };
      const conditions = [catalogCondition(object, catalogs), ...own.conditions];
      const urgent = conditions.some(({ type }) => type.endsWith('Failed') || type === 'Paused');
      return { kind, object, urgent, ...own, conditions, catalogs };
    });
}

function stateOf(
  run: OperatorRun,
  refusedWrite: Error | undefined,
): Pick<SubscriptionReport, 'versions' | 'plan' | 'conditions'> {
  const { operator, clusters, subscribed } = run;
  const recorded = operator.csvs.map(versionOf);
  const inUse = new Set(versionsInUse(clusters).map(({ name }) => name));
  const installed = newest(recorded.filter(({ name }) => inUse.has(name))) ?? newest(recorded);
  // A plan that has not run still stands while its catalog cannot be read.
  const last = plansOf(operator).at(-1);
  const waiting = last && last.status?.phase !== 'Complete' ? releaseOn(last) : undefined;
  const current =
    newest(clusters.flatMap(({ hop }) => (hop?.needsPlan ? hop.offer.record : []))) ?? waiting ?? installed;
  const arrived =
    current?.name === installed?.name &&
    clusters.every((cluster) => isApplied(operator, cluster) && !cluster.hop && !cluster.error && !cluster.awaitedPlan);
  const queued = clusters.filter((cluster) => cluster.queued);
  const ahead = queued.every(({ paused }) => paused) ? 'UpgradeAvailable' : 'UpgradePending';
  return {
    versions: {
      state: current && (!arrived ? 'UpgradePending' : queued.length > 0 ? ahead : 'AtLatestKnown'),
      currentCSV: current?.name,
      installedCSV: installed?.name,
    },
    plan: awaitedClusterPlan(run) ?? (current && planFor(operator, current.name)) ?? clusterPlansOf(operator).at(-1),
    conditions: [
      ...progressConditions(run, refusedWrite),
      ...(run.conditions ?? []),
      ...uninstallConditions(run),
      ...deprecationConditions(subscribed, (installed ?? current)?.name),
    ],
  };
}

export function subscriptionStatus(
  { plan, versions, catalogs, conditions: undated }: SubscriptionReport,
  stored: SubscriptionStatus | undefined,
  now: string,
): SubscriptionStatus {
  const conditions = undated.map((condition) => {
    const old = findCondition(stored?.conditions, condition.type);
    return { ...condition, lastTransitionTime: (old?.status === condition.status && old.lastTransitionTime) || now };
  });
  const catalogHealth = catalogs.flatMap(({ name, namespace, uid, settled, error }) => {
    const old = stored?.catalogHealth?.find(({ catalogSourceRef }) => catalogSourceRef.uid === uid);
    const catalogSourceRef = { apiVersion: CatalogSource.apiVersion, kind: CatalogSource.kind, name, namespace, uid };
    return !settled || old?.healthy === !error ? (old ?? []) : { catalogSourceRef, healthy: !error, lastUpdated: now };
  });
  const next = { ...versions, ...(plan && referencesTo(plan, stored)), catalogHealth, conditions };
  return stored && canonicalJson({ ...next, lastUpdated: stored.lastUpdated }) === canonicalJson(stored)
    ? stored
    : { ...next, lastUpdated: now };
}

function referencesTo(
  { apiVersion, kind, metadata, spec }: InstallPlan,
  stored: SubscriptionStatus | undefined,
): Partial<SubscriptionStatus> {
  const { name, namespace, uid = '', resourceVersion } = metadata;
  return {
    installPlanRef:
      stored?.installPlanRef?.uid === uid
        ? stored.installPlanRef
        : { apiVersion, kind, name, namespace, uid, resourceVersion },
    installplan: { apiVersion, kind, name, uuid: uid },
    installPlanGeneration: spec.generation,
  };
}
