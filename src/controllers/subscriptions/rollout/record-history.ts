import { step, type Subject } from '../../../index.js';
import { annotations } from '../../../olm/names.js';
import { goingAhead, withConditions, type Candidate, type ClusterState, type OperatorRun } from '../rules/run.js';
import { raised } from '../rules/status/conditions.js';
import { onCluster } from '../rules/status/report.js';
import { distinct, encodeHistory, historyOn, isSameRevision, retryRequestOf, revisionOf } from './history.js';
import type { History, OperatorRevision } from './history.js';
import { remembersFailures } from './settings.js';
import { failedTrial, hasWorked, judgedClusters } from './trial.js';

/** Notes on each set that is about to be written what it replaces, and what has failed. It reports a rollback that is stopped. */
export function recordHistory(): Subject<OperatorRun> {
  return step('record history', (run: OperatorRun): OperatorRun => {
    const clusters = run.clusters.map((cluster): ClusterState => {
      const candidate = goingAhead(cluster);
      if (!candidate?.packed) return cluster;
      const history = encodeHistory(historyAfter(run, cluster, candidate));
      if (!history) return cluster;
      const { set, record } = candidate.packed;
      const { metadata } = set.head;
      const head = {
        ...set.head,
        metadata: { ...metadata, annotations: { ...metadata.annotations, [annotations.history]: history } },
      };
      const packed = { record, set: { ...set, head } };
      return candidate === cluster.hop
        ? { ...cluster, hop: { ...cluster.hop, packed } }
        : { ...cluster, update: { ...candidate, packed } };
    });
    return withConditions(
      { ...run, clusters },
      raised('RollbackFailed', run.clusters.map(stoppedRollback).find(Boolean)),
    );
  });
}

function historyAfter(run: OperatorRun, cluster: ClusterState, candidate: Candidate): History {
  const { bundle, rendered, failure } = candidate;
  const next: OperatorRevision = { release: bundle!.release, content: bundle!.content, config: rendered!.config };
  // A cluster that joins a rollout is undone with the others.
  if (!cluster.installed) {
    const peer = run.clusters.find(({ installed }) => installed && isSameRevision(revisionOf(installed), next));
    return { previous: historyOn(peer?.head).previous, failed: [] };
  }
  const history = historyOn(cluster.head);
  const failed = history.failed.filter(({ retry }) => retry === retryRequestOf(run));
  // To be back at a revision that has worked ends the trial of all that came after it.
  const previous = history.previous.slice(history.previous.findIndex((revision) => isSameRevision(revision, next)) + 1);
  if (failure) return { previous, failed: distinct([failure, ...failed]) };

  const present = revisionOf(cluster.installed);
  if (isSameRevision(present, next)) return history;
  // The copy of a bundle serves each config that it has had.
  const saved = (revision: OperatorRevision): OperatorRevision =>
    revision.content === present.content ? { ...revision, saved: cluster.saved ?? revision.saved } : revision;
  if (previous.length === history.previous.length && hasWorked(run.operator, cluster))
    return { previous: [present, ...previous].map(saved), failed };
  const counts = remembersFailures(run.operator.subscription) && judgedClusters(run).includes(cluster);
  const leftBehind = counts && failedTrial(run, cluster);
  return { previous: previous.map(saved), failed: leftBehind ? distinct([leftBehind, ...failed]) : failed };
}

function stoppedRollback({ name, rollback }: ClusterState): { reason: string; message: string } | undefined {
  const { refusal, hold, error, returnTo } = rollback ?? {};
  const cause = refusal ?? hold ?? (error && { reason: 'BundleUnpackFailed', message: error.message });
  return (
    cause && {
      reason: cause.reason,
      message: onCluster(name, `Cannot go back to ${returnTo!.release.name}. ${cause.message}`),
    }
  );
}
