import type { ClusterServiceVersion, ClusterServiceVersionStatus } from '../../../../types/olm/index.js';
import { isBeingReplaced } from '../csvs.js';
import { isDeleted } from '../operator.js';
import { operatorOf } from '../operator-keys.js';
import type { OperatorRun } from '../run.js';
import { onCluster, truncate, type CsvReport } from './report.js';

type Phase = Pick<CsvReport, 'phase' | 'reason' | 'message'>;

const historyLength = 20;

export function csvReports(run: OperatorRun): CsvReport[] {
  return run.operator.csvs.flatMap((object) => {
    const next = isDeleted(object) ? undefined : phaseOf(object, run);
    if (!next) return [];
    const urgent = next.phase === 'Succeeded' || next.phase === 'Failed';
    return { kind: 'ClusterServiceVersion', object, urgent, ...next, message: truncate(next.message) };
  });
}

function phaseOf(csv: ClusterServiceVersion, { operator, clusters }: OperatorRun): Phase | undefined {
  const { name } = csv.metadata;
  const here = clusters.filter(({ installed }) => installed?.release.name === name);
  if (here.length === 0) {
    if (isBeingReplaced(csv, clusters)) {
      const next = clusters.find(({ installed }) => installed?.rendered.replaces === name)?.installed?.release.name;
      return { phase: 'Replacing', reason: 'BeingReplaced', message: `being replaced by csv: ${next}` };
    }
    if (operator.heads.length > 0 || !operatorOf(csv)) return undefined;
    if (operator.subscription)
      return {
        phase: 'Pending',
        reason: 'NeedsReinstall',
        message: 'its ResourceSlice is gone, and is to be made again',
      };
    const message = 'Its ResourceSlice was deleted; subscribe again, or delete this too.';
    return { phase: 'Failed', reason: 'ComponentUnhealthy', message };
  }
  // A paused set is not looked at, so its last phase is all that is known.
  if (here.some(({ paused }) => paused)) return undefined;

  for (const { name: cluster, health, update } of here) {
    const failure = update?.refusal ?? health?.failure;
    if (failure) return { phase: 'Failed', reason: failure.reason, message: onCluster(cluster, failure.message) };
  }
  const waiting = here.find(({ installed }) => !installed?.state.ready);
  if (!waiting)
    return { phase: 'Succeeded', reason: 'InstallSucceeded', message: 'install strategy completed with no errors' };
  const { applied, message } = waiting.installed!.state;
  return {
    phase: 'Installing',
    reason: 'InstallWaiting',
    message: onCluster(waiting.name, applied ? message : 'applying its objects'),
  };
}

export function csvStatus(
  { phase, reason, message }: CsvReport,
  stored: ClusterServiceVersionStatus = {},
  now: string,
): ClusterServiceVersionStatus {
  const next = { phase, reason, message };
  if (stored.phase === next.phase && stored.reason === next.reason && stored.message === next.message) return stored;
  const stays = stored.phase === next.phase;
  const latest = { ...next, lastUpdateTime: now, lastTransitionTime: (stays && stored.lastTransitionTime) || now };
  const earlier = (stored.conditions ?? []).slice(0, stays ? -1 : undefined);
  return { ...latest, conditions: [...earlier, latest].slice(-historyLength) };
}
