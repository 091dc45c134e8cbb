import { canonicalJson } from '../../slices/digest.js';
import { findCondition } from '../../types/conditions.js';
import { CatalogSource, type InstallPlan, type Subscription, type SubscriptionStatus } from '../../types/olm/index.js';
import type { CatalogView } from '../catalog/catalogs.js';
import type { Decision } from '../operator/decide.js';
import { isDeleted, newest, versionOf, type Operator } from '../operator/operator.js';
import { planFor, plansOf } from '../operator/plans.js';
import { releaseOn } from '../operator/records.js';
import {
  catalogCondition,
  deprecationConditions,
  hasArrived,
  progressConditions,
  raised,
  uninstallConditions,
  type Finding,
} from './conditions.js';
import type { Report } from './report.js';

interface Standing extends Pick<SubscriptionStatus, 'state' | 'currentCSV' | 'installedCSV'> {
  plan?: InstallPlan | undefined;
  findings: Finding[];
}

export function subscriptionReports(decision: Decision, refusedWrite: Error | undefined): Report<Subscription>[] {
  const { subscription, subscriptions, catalogs } = decision.operator;
  if (!subscription) return subscriptions.flatMap((object) => uninstallReport(object, decision.operator));
  if (decision.undecided) return [];
  const second = {
    reason: 'ConstraintsNotSatisfiable',
    message: `Subscription ${subscription.metadata.name} already installs ${subscription.spec.name} in this namespace; delete one of the two.`,
  };
  return subscriptions
    .filter((object) => !isDeleted(object))
    .map((object) => {
      const standing =
        object === subscription ? standingOf(decision, refusedWrite) : { findings: raised('ResolutionFailed', second) };
      const findings = [catalogCondition(object, catalogs), ...standing.findings];
      const final = findings.some(({ type }) => type.endsWith('Failed') || type === 'Paused');
      return { object, final, status: (stored, now) => statusOf({ ...standing, findings }, catalogs, stored, now) };
    });
}

/** A removal that goes well costs no write. */
function uninstallReport(object: Subscription, operator: Operator): Report<Subscription>[] {
  const findings = uninstallConditions(operator);
  if (findings.length === 0 && !findCondition(object.status?.conditions, 'UninstallFailed')) return [];
  const standing = { installedCSV: object.status?.installedCSV, findings };
  return [{ object, final: true, status: (stored, now) => statusOf(standing, operator.catalogs, stored, now) }];
}

function standingOf(decision: Decision, refusedWrite: Error | undefined): Standing {
  const { operator, sites, feed } = decision;
  const recorded = operator.csvs.map(versionOf);
  const inUse = recorded.filter(({ name }) => sites.some((site) => site.installed?.release.name === name));
  const installed = newest(inUse) ?? newest(recorded);
  // A plan that has not run still stands while its catalog cannot be read.
  const last = plansOf(operator).at(-1);
  const waiting = last && last.status?.phase !== 'Complete' ? releaseOn(last) : undefined;
  const current = newest(sites.flatMap(({ hop }) => (hop?.planned ? hop.offer.record : []))) ?? waiting ?? installed;
  const arrived =
    current?.name === installed?.name && sites.every((site) => hasArrived(operator, site) && !site.hop && !site.fault);
  const queued = sites.filter((site) => site.queued);
  const ahead = queued.every(({ paused }) => paused) ? 'UpgradeAvailable' : 'UpgradePending';
  return {
    state: current && (!arrived ? 'UpgradePending' : queued.length > 0 ? ahead : 'AtLatestKnown'),
    currentCSV: current?.name,
    installedCSV: installed?.name,
    plan: current && planFor(operator, current.name),
    findings: [
      ...progressConditions(decision, refusedWrite),
      ...deprecationConditions(feed, (installed ?? current)?.name),
    ],
  };
}

function statusOf(
  { plan, findings, ...versions }: Standing,
  catalogs: readonly CatalogView[],
  stored: SubscriptionStatus | undefined,
  now: string,
): SubscriptionStatus {
  const conditions = findings.map((finding) => {
    const old = findCondition(stored?.conditions, finding.type);
    return { ...finding, lastTransitionTime: (old?.status === finding.status && old.lastTransitionTime) || now };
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
