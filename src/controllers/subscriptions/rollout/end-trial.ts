import { step, type Subject } from '../../../index.js';
import { annotations } from '../../../olm/names.js';
import { goingAhead, type ClusterState, type OperatorRun } from '../rules/run.js';
import { patchMetadata } from '../rules/writes.js';
import { encodeHistory, historyOn, isSameRevision, revisionOf } from './history.js';
import { settingOr, soakOf } from './settings.js';
import { isInstalled, isOnTrial, isSilent, judgedClusters, soakedAt } from './trial.js';

/**
 * Forgets the way back once a rollout is over: every cluster that can be heard has the same revision, and has been
 * healthy for the soak time. One that is silent or paused keeps its own way back, and holds no other's open.
 */
export function endTrial(): Subject<OperatorRun> {
  return step('end trial', (run: OperatorRun): OperatorRun => {
    const { subscription, now } = run.operator;
    const onTrial = run.clusters.filter((cluster) => isInstalled(cluster) && !cluster.paused && isOnTrial(cluster));
    if (onTrial.length === 0 || run.clusters.some((cluster) => cluster.rollback ?? goingAhead(cluster))) return run;

    const heard = judgedClusters(run).filter(
      (cluster) => isInstalled(cluster) && !cluster.paused && !isSilent(cluster),
    );
    const agree = heard.every(({ installed }) =>
      isSameRevision(revisionOf(installed!), revisionOf(heard[0]!.installed!)),
    );
    // No cluster is judged while the ClusterProfiles are being read, as they are after every restart.
    if (heard.length === 0 || !agree) return run;

    const soak = settingOr(soakOf, subscription, Infinity);
    const overAt = Math.max(0, ...heard.map((cluster) => soakedAt(cluster, soak)));
    const endsAt = (cluster: ClusterState): number =>
      onTrial.includes(cluster) ? Math.max(overAt, soakedAt(cluster, soak)) : Infinity;
    const writes = onTrial
      .filter((cluster) => endsAt(cluster) <= now)
      .map(({ head }) => {
        const history = encodeHistory({ ...historyOn(head), previous: [] });
        return patchMetadata(head!, { annotations: { [annotations.history]: history } });
      });
    const clusters = run.clusters.map((cluster) =>
      endsAt(cluster) > now
        ? { ...cluster, recheckAt: Math.min(cluster.recheckAt ?? Infinity, endsAt(cluster)) }
        : cluster,
    );
    return { ...run, clusters, writes: [...(run.writes ?? []), ...writes] };
  });
}
