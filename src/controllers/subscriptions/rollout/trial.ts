import { shorten } from '../../../formats/text.js';
import { csvOf, hasSucceeded } from '../rules/health.js';
import { isDeleted, type Operator } from '../rules/operator.js';
import type { ClusterState, OperatorRun } from '../rules/run.js';
import { onCluster } from '../rules/status/report.js';
import { configDigest, historyOn, retryRequestOf, type FailedRevision } from './history.js';
import { settingOr, skippedClusters } from './settings.js';

// A revision is on trial on a cluster from when it replaces one that worked, until its rollout is over. Only then is a
// fault blamed on it. A version that has run for months is not undone because a node has died.

const longestMessage = 600;

/** Whether a cluster has a set that stays. */
export function isInstalled({ head, installed }: ClusterState): boolean {
  return installed !== undefined && !isDeleted(head!);
}

export function isSilent({ installed }: ClusterState): boolean {
  return installed?.state.reason === 'ClusterSilent';
}

/** Silence is no failure of a version, since nothing is known about it. */
export function isFailing(cluster: ClusterState): boolean {
  return cluster.health?.failure !== undefined && !isSilent(cluster);
}

export function isOnTrial({ head }: ClusterState): boolean {
  return historyOn(head).previous.length > 0;
}

/** Whether the installed revision is one to return to. */
export function hasWorked(operator: Operator, cluster: ClusterState): boolean {
  const { installed } = cluster;
  if (!installed) return false;
  return installed.state.ready || (!isOnTrial(cluster) && hasSucceeded(csvOf(operator, installed.release.name)));
}

/** Whether the installed bundle is on trial only for its config. */
export function hasBundleWorked({ head, installed }: ClusterState): boolean {
  return historyOn(head).previous.some(({ content }) => content === installed?.rendered.content);
}

/** The clusters whose health counts in a rollout. None does while it cannot be told which are skipped. */
export function judgedClusters({ operator, clusters }: OperatorRun): ClusterState[] {
  const skipped = settingOr(skippedClusters, operator.subscription, undefined);
  return clusters.filter(({ name, unselected }) => !unselected && skipped?.has(name) === false);
}

/** The date at which a cluster will have been healthy for the soak time. Infinity if it is not healthy. */
export function soakedAt(cluster: ClusterState, soak: number): number {
  if (!isInstalled(cluster) || !cluster.installed!.state.ready) return Infinity;
  // A condition's time is rounded down to the second.
  return soak === 0 ? 0 : (cluster.installed!.state.since ?? 0) + 1000 + soak;
}

/** The record to keep of a cluster's revision, if that has failed its trial. A passing fault is given time to pass. */
export function failedTrial(run: OperatorRun, cluster: ClusterState): FailedRevision | undefined {
  const { name, installed, health, paused } = cluster;
  if (paused || !isFailing(cluster) || health!.recheckAt !== undefined || !isOnTrial(cluster)) return undefined;
  const { release, rendered } = installed!;
  // The advice at the end is about a version that will be gone.
  const cause = onCluster(name, health!.failure!.message.replace(/; [^;]*$/, ''));
  return {
    name: release.name,
    version: release.version,
    content: rendered.content,
    config: configDigest(rendered.config),
    bundleWorked: hasBundleWorked(cluster) || undefined,
    message: shorten(`${cause}.`, longestMessage),
    retry: retryRequestOf(run),
  };
}
