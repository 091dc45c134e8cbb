import type { ClusterState, OperatorRun } from '../run.js';

const counts = ({ unselected, awaitedPlan }: ClusterState): boolean => !unselected || awaitedPlan !== undefined;

/** The run as a Subscription and its plans report it. A cluster that is only kept may be behind, or gone for good. */
export function withoutUnselected(run: OperatorRun): OperatorRun {
  return { ...run, clusters: run.clusters.filter((each) => counts(each) || each.undecided) };
}

/** The run as the ClusterServiceVersions report it. Such a cluster speaks only for a version that no other has. */
export function preferringSelected(run: OperatorRun): OperatorRun {
  const versions = new Set(run.clusters.filter(counts).map(({ installed }) => installed?.release.name));
  return {
    ...run,
    clusters: run.clusters.filter((each) => counts(each) || !versions.has(each.installed?.release.name)),
  };
}
