import { step, type Subject } from '../../../index.js';
import { downgrades } from '../../../olm/resolve/offers.js';
import type { InstallPlan } from '../../../types/olm/index.js';
import type { Operator } from '../rules/operator.js';
import { planFor } from '../rules/plans.js';
import { withWrites, type ClusterState, type OperatorRun } from '../rules/run.js';
import { deletions } from '../rules/writes.js';
import { allowsDowngrade, settingOr } from './settings.js';
import { isInstalled } from './trial.js';

/** Under `weir.dev/allow-downgrade`, offers a cluster that is above `weir.dev/version` the versions within it. */
export function allowDowngrade(): Subject<OperatorRun> {
  return step('allow downgrade', (run: OperatorRun): OperatorRun => {
    const { operator, subscribed } = run;
    if (!subscribed?.range || !settingOr(allowsDowngrade, operator.subscription, false)) return run;
    const clusters = run.clusters.map((cluster): ClusterState => {
      const offers =
        isInstalled(cluster) && !cluster.unselected ? downgrades(subscribed, cluster.installed!.release) : [];
      return offers.length > 0 ? { ...cluster, downgrades: offers } : cluster;
    });
    // The watch event of the deletion starts the run that makes a new plan.
    const spent = deletions([...new Set(clusters.flatMap((cluster) => spentPlans(operator, cluster)))]);
    return spent.length > 0 ? withWrites(run, spent) : { ...run, clusters };
  });
}

/** A plan is named for its version, and the one that approved the way up must not approve the way down. */
function spentPlans(operator: Operator, { downgrades = [], installed, paused }: ClusterState): InstallPlan[] {
  if (paused || downgrades.length === 0) return [];
  const upgrade = planFor(operator, installed!.release.name)?.spec.generation ?? 0;
  return downgrades
    .flatMap(({ record }) => planFor(operator, record.name) ?? [])
    .filter(({ spec, status }) => spec.approved && (status?.phase === 'Complete' || (spec.generation ?? 0) < upgrade));
}
