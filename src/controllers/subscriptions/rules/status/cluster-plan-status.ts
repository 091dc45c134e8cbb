import type { InstallPlan, InstallPlanStatus, InstallPlanStep } from '../../../../types/olm/index.js';
import { ResourceSlice } from '../../../../types/resource-slice.js';
import { changesOn, describeChanges, openChangesOn, type ClusterChange } from '../cluster-changes.js';
import { setNameOf, type Operator } from '../operator.js';
import { theHub } from '../placement.js';
import { approverOf, clusterPlansOf } from '../plans.js';
import type { OperatorRun } from '../run.js';
import type { PlanReport } from './report.js';

/** A plan for clusters is complete once each set has been made or deleted. The Subscription says how the clusters then do. */
export function clusterPlanReports(operator: Operator): PlanReport[] {
  return clusterPlansOf(operator).map((object) => {
    const report = { kind: 'InstallPlan', object, source: approverOf(operator)!.spec.source } as const;
    if (object.spec.approved)
      return { ...report, urgent: false, phase: openChangesOn(object).length > 0 ? 'Installing' : 'Complete' };
    const steps = changesOn(object).map((change) => stepFor(operator, object, change));
    const effect = `Each step is all of the operator's objects on one cluster, which weir diff subscription/${approverOf(operator)!.metadata.name} lists`;
    return { ...report, urgent: true, phase: 'RequiresApproval', steps, effect };
  });
}

/** The stored plan that some of the run's clusters wait for. */
export function awaitedClusterPlan({ operator, clusters }: OperatorRun): InstallPlan | undefined {
  return clusterPlansOf(operator).find(({ metadata }) => clusters.some((each) => each.awaitedPlan === metadata.name));
}

function stepFor(operator: Operator, { spec }: InstallPlan, { verb, cluster }: ClusterChange): InstallPlanStep {
  const { group, version, kind } = ResourceSlice;
  const { source: sourceName, sourceNamespace } = approverOf(operator)!.spec;
  const name = setNameOf(operator, cluster === theHub ? undefined : cluster);
  return {
    resolving: spec.clusterServiceVersionNames[0] ?? operator.package,
    status: verb === 'install' ? 'NotPresent' : 'WillDelete',
    resource: { group, version, kind, name, sourceName, sourceNamespace },
  };
}

/** A waiting plan of either sort leads with the clusters that it would install on and uninstall from. */
export function namingClusters(status: InstallPlanStatus, plan: InstallPlan): InstallPlanStatus {
  const changes = status.phase === 'RequiresApproval' ? changesOn(plan) : [];
  return changes.length > 0 ? { ...status, message: `${describeChanges(changes)} ${status.message}` } : status;
}
