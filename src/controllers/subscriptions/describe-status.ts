import { step, type Batch, type Cache, type KubeObject } from '../../index.js';
import type { Snapshot, StatusUpdate, Subject } from '../../index.js';
import { timestamp } from '../../types/object.js';
import type { ClusterServiceVersion, InstallPlan, Subscription } from '../../types/olm/index.js';
import { namingClusters } from './rules/status/cluster-plan-status.js';
import { csvStatus } from './rules/status/csv-status.js';
import { planStatus } from './rules/status/plan-status.js';
import type { StatusReport } from './rules/status/report.js';
import { subscriptionStatus } from './rules/status/subscription-status.js';

/**
 * Turns an operator's reports into status updates for the objects as they are now. Plans come first, then Subscriptions,
 * then ClusterServiceVersions, so whoever has waited for one kind finds those before it up to date.
 */
export function describeOperatorStatus(
  caches: Readonly<Record<StatusReport['kind'], Pick<Cache<KubeObject>, 'get'>>>,
  date: () => number,
): Subject<Batch<Snapshot<StatusReport>>, readonly StatusUpdate[]> {
  return step('describe operator status', ({ updates }: Batch<Snapshot<StatusReport>>) => {
    const reports = [...updates.values()].flatMap(({ states }) => [...states.values()]);
    const now = timestamp(date());
    return (['InstallPlan', 'Subscription', 'ClusterServiceVersion'] as const)
      .flatMap((kind) => reports.filter((report) => report.kind === kind))
      .flatMap((report) => {
        const cached = caches[report.kind].get(report.object.metadata);
        if (!cached || cached.metadata.uid !== report.object.metadata.uid) return [];
        return { object: report.object, cached, status: (stored: KubeObject) => statusOf(report, stored, now) };
      });
  });
}

function statusOf(report: StatusReport, stored: KubeObject, now: string): unknown {
  if (report.kind === 'InstallPlan') {
    const plan = stored as InstallPlan;
    return namingClusters(planStatus(report, plan.status, now), plan);
  }
  if (report.kind === 'Subscription') return subscriptionStatus(report, (stored as Subscription).status, now);
  return csvStatus(report, (stored as ClusterServiceVersion).status, now);
}
