import { step, type Subject } from '../../index.js';
import { withAwaitedPlan, uninstallsIn } from './approve-clusters.js';
import { closeChanges, clusterPlanFor, clusterPlanWrites, withoutApproved } from './rules/cluster-plans.js';
import { defaultTimeouts, type InstallTimeouts } from './rules/health.js';
import { approverOf, clusterPlansOf } from './rules/plans.js';
import { withWrites, type OperatorRun } from './rules/run.js';

/** Has a Manual Subscription that uninstalls on delete wait for approval before it empties a fleet. Its finalizer keeps it meanwhile. */
export function approveUninstall(timeouts: InstallTimeouts = defaultTimeouts): Subject<OperatorRun> {
  return step('approve uninstall', (run: OperatorRun): OperatorRun => {
    const subscription = approverOf(run.operator);
    if (!subscription || !run.removalRequests.includes(subscription)) return run;
    // Its plans for versions are being deleted.
    const owner = { ...run.operator, subscription, plans: clusterPlansOf(run.operator) };
    const wanted = run.leaving.some(({ name }) => name) ? uninstallsIn(run) : [];
    const unapproved = withoutApproved(owner, wanted);
    const csvs = run.highest ? [run.highest.name] : [];
    const plan = unapproved.length > 0 ? clusterPlanFor(owner, unapproved, csvs) : undefined;
    const writes = [...closeChanges(owner, wanted), ...clusterPlanWrites(owner, plan)];
    return withWrites(plan ? withAwaitedPlan(run, unapproved, plan.metadata.name, timeouts) : run, writes);
  });
}
