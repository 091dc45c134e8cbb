import type { ClusterServiceVersion, ClusterServiceVersionStatus } from '../../types/olm/index.js';
import { isBeingReplaced } from '../operator/csvs.js';
import type { Decision } from '../operator/decide.js';
import { isDeleted } from '../operator/operator.js';
import { operatorOf } from '../operator/records.js';
import { brief, on, type Report } from './report.js';

interface Phase {
  phase: string;
  reason: string;
  message: string;
}

const historyLength = 20;

export function csvReports(decision: Decision): Report<ClusterServiceVersion>[] {
  return decision.operator.csvs.flatMap((object) => {
    const next = isDeleted(object) ? undefined : phaseOf(object, decision);
    if (!next) return [];
    const final = next.phase === 'Succeeded' || next.phase === 'Failed';
    return [
      { object, final, status: (stored, now) => transition(stored, { ...next, message: brief(next.message) }, now) },
    ];
  });
}

function phaseOf(csv: ClusterServiceVersion, { operator, sites }: Decision): Phase | undefined {
  const { name } = csv.metadata;
  const here = sites.filter(({ installed }) => installed?.release.name === name);
  if (here.length === 0) {
    if (isBeingReplaced(csv, sites)) {
      const next = sites.find(({ installed }) => installed?.recipe.replaces === name)?.installed?.release.name;
      return { phase: 'Replacing', reason: 'BeingReplaced', message: `being replaced by csv: ${next}` };
    }
    if (operator.heads.length > 0 || !operatorOf(csv)) return undefined;
    return operator.subscription
      ? { phase: 'Pending', reason: 'NeedsReinstall', message: 'its ResourceSlice is gone, and is to be made again' }
      : {
          phase: 'Failed',
          reason: 'ComponentUnhealthy',
          message: 'Its ResourceSlice was deleted; subscribe again, or delete this too.',
        };
  }
  // A paused set is not looked at, so its last phase is all that is known.
  if (here.some(({ paused }) => paused)) return undefined;

  for (const { cluster, health, stale } of here) {
    const failure = stale ?? health?.failure;
    if (failure) return { phase: 'Failed', reason: failure.reason, message: on(cluster, failure.message) };
  }
  const waiting = here.find(({ installed }) => !installed?.state.ready);
  if (!waiting)
    return { phase: 'Succeeded', reason: 'InstallSucceeded', message: 'install strategy completed with no errors' };
  const { applied, message } = waiting.installed!.state;
  return {
    phase: 'Installing',
    reason: 'InstallWaiting',
    message: on(waiting.cluster, applied ? message : 'applying its objects'),
  };
}

function transition(stored: ClusterServiceVersionStatus = {}, next: Phase, now: string): ClusterServiceVersionStatus {
  if (stored.phase === next.phase && stored.reason === next.reason && stored.message === next.message) return stored;
  const stays = stored.phase === next.phase;
  const latest = { ...next, lastUpdateTime: now, lastTransitionTime: (stays && stored.lastTransitionTime) || now };
  const earlier = (stored.conditions ?? []).slice(0, stays ? -1 : undefined);
  return { ...latest, conditions: [...earlier, latest].slice(-historyLength) };
}
