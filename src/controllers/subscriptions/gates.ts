import type { SchedulerLike } from 'rxjs';
import { ExtensionPoint, type Client } from '../../index.js';
import { WaitForApproval } from './gates/approval.js';
import { WaitForDependencies } from './gates/dependencies.js';
import { WaitForHandover } from './gates/handover.js';
import type { Hop } from './gates/hop.js';
import { WaitWhilePaused } from './gates/pause.js';
import { WaitUntilUpgradeable } from './gates/upgradeable.js';
import { WaitForWindow } from './gates/window.js';
import { planName } from './rules/plans.js';
import { isStopped, stoppedBy, type ClusterState, type OperatorRun } from './rules/run.js';

const isReady = ({ hop }: ClusterState): boolean => hop !== undefined && !isStopped(hop);

/** Where subjects are added that make a hop wait. Weir's own come first. With no `client`, no OperatorCondition is read. */
export function subscriptionGates(
  scheduler?: SchedulerLike,
  client?: Pick<Client, 'get'>,
  date: () => number = () => scheduler?.now() ?? Date.now(),
): ExtensionPoint<OperatorRun, Hop> {
  const gates = new ExtensionPoint<OperatorRun, Hop>('subscription gates', {
    scheduler,
    itemsOf: (run) => run.clusters.filter(isReady).map((cluster) => hopOn(run, cluster)),
    withVerdicts(run, verdicts) {
      let index = 0;
      const clusters = run.clusters.map((cluster): ClusterState => {
        if (!isReady(cluster)) return cluster;
        const hop = { ...cluster.hop!, ...stoppedBy(verdicts[index++]!) };
        // A hop that a pause holds gets no InstallPlan, and shows only as an upgrade that is available.
        return cluster.paused && hop.hold ? { ...cluster, hop: undefined, queued: hop.offer } : { ...cluster, hop };
      });
      return { ...run, clusters };
    },
  });
  gates.add(new WaitWhilePaused());
  gates.add(new WaitForApproval());
  gates.add(new WaitForWindow(date));
  gates.add(new WaitForDependencies());
  if (client) gates.add(new WaitUntilUpgradeable(client));
  gates.add(new WaitForHandover());
  return gates;
}

function hopOn({ operator, highest }: OperatorRun, state: ClusterState): Hop {
  const { name: cluster, labels, installed, paused, hop, awaitedPlan } = state;
  const { offer, approved, downgrade, dependencies, transformed, rendered } = hop!;
  const { name, version } = offer.record;
  // An operator whose set is lost is upgraded too, if the catalog no longer has its version.
  const from = installed?.release ?? (operator.heads.length === 0 && highest?.name !== name ? highest : undefined);
  return {
    subscription: structuredClone(operator.subscription!),
    cluster,
    ...(labels && { clusterLabels: { ...labels } }),
    from: from && { name: from.name, version: from.version },
    to: { name, version },
    ...(downgrade && { downgrade }),
    objects: transformed ?? rendered!.objects,
    paused,
    unapprovedPlan: awaitedPlan ?? (approved ? undefined : planName(operator, name)),
    awaitedPackages: dependencies.awaited,
    awaitedHandovers: dependencies.handovers,
  };
}
