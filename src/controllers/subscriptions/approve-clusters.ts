import { step, type Subject } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { isPaused } from '../../slices/set.js';
import { withSetsKept } from './place.js';
import { encodeChanges, type ClusterChange } from './rules/cluster-changes.js';
import {
  closeChanges,
  clusterPlanFor,
  clusterPlanWrites,
  relistClusters,
  withoutApproved,
} from './rules/cluster-plans.js';
import { defaultTimeouts, type InstallTimeouts } from './rules/health.js';
import { isDeleted } from './rules/operator.js';
import { placementProblem } from './rules/placement-problem.js';
import { placementOn, theHub } from './rules/placement.js';
import { isManual, plansOf } from './rules/plans.js';
import { withWrites, type ClusterState, type OperatorRun } from './rules/run.js';

/** Under Manual, has each cluster that joins or leaves wait for an InstallPlan that names it. */
export function approveClusters(timeouts: InstallTimeouts = defaultTimeouts): Subject<OperatorRun> {
  return step('approve clusters', (run: OperatorRun): OperatorRun => {
    const { operator, highest } = run;
    const { subscription, inherited } = operator;
    if (!subscription || inherited) return run;
    // No cluster joins or leaves meanwhile, so only the approvals of changes that have been made are used up.
    if (isPaused(subscription) || placementProblem(operator)) return withWrites(run, closeChanges(operator, undefined));

    const wanted = changesIn(run);
    const asked = isManual(operator) ? wanted : [];
    // A first install waits for its version's plan anyway, so that one names the clusters.
    const listed = !highest && asked.length > 0 ? encodeChanges(asked) : undefined;
    const csvs = highest
      ? [highest.name]
      : plansOf(operator).findLast(({ spec }) => spec.approved)?.spec.clusterServiceVersionNames;
    const unapproved = csvs || operator.heads.length > 0 ? withoutApproved(operator, asked) : [];
    const plan = unapproved.length > 0 ? clusterPlanFor(operator, unapproved, csvs ?? []) : undefined;
    return withWrites(
      {
        ...(plan ? withAwaitedPlan(run, unapproved, plan.metadata.name, timeouts) : run),
        ...(listed && { planAnnotations: { ...run.planAnnotations, [annotations.clusterChanges]: listed } }),
      },
      [...closeChanges(operator, wanted), ...clusterPlanWrites(operator, plan), ...relistClusters(operator, listed)],
    );
  });
}

/** A Subscription that names no clusters has only its version to approve, as under OLM. */
function changesIn(run: OperatorRun): ClusterChange[] {
  if (Object.keys(placementOn(run.operator.subscription)).length === 0) return [];
  const joining = run.clusters.filter(({ head }) => !head);
  return [...joining.map(({ name = theHub }) => ({ verb: 'install' as const, cluster: name })), ...uninstallsIn(run)];
}

export function uninstallsIn({ leaving }: OperatorRun): ClusterChange[] {
  return leaving
    .filter(({ head }) => !isDeleted(head!))
    .map(({ name = theHub }) => ({ verb: 'uninstall', cluster: name }));
}

/** Leaves the clusters of these changes as they are until the plan is approved. */
export function withAwaitedPlan(
  run: OperatorRun,
  changes: readonly ClusterChange[],
  plan: string,
  timeouts: InstallTimeouts,
): OperatorRun {
  const names = new Set(changes.map(({ cluster }) => cluster));
  const waits = ({ name = theHub }: ClusterState): boolean => names.has(name);
  const held = withSetsKept(
    run,
    run.leaving.filter(waits).map(({ head }) => head!),
    timeouts,
  );
  return { ...held, clusters: held.clusters.map((each) => (waits(each) ? { ...each, awaitedPlan: plan } : each)) };
}
