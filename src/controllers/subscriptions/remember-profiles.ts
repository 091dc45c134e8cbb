import { canonicalJson } from '../../formats/digest.js';
import { step, type Subject, type Write } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { isDeleted, type Operator } from './rules/operator.js';
import { selectorOf } from './rules/placement.js';
import { profileRecordOn, type ProfileRecord } from './rules/profile-record.js';
import { withWrites, type ClusterState, type OperatorRun } from './rules/run.js';
import { annotateAnyVersion } from './rules/writes.js';

/**
 * Records each cluster's profile on its head. A cluster that is no longer asked for, or whose profile cannot be found, goes
 * by the labels on record, so that transforms give it the config that it has.
 */
export function rememberProfiles(): Subject<OperatorRun> {
  return step('remember profiles', (run: OperatorRun): OperatorRun => {
    const { operator } = run;
    const isCurrent = ({ labels, unselected }: ClusterState): boolean =>
      operator.subscription !== undefined && labels !== undefined && !unselected;
    const recall = (cluster: ClusterState): ClusterState => {
      const record = isCurrent(cluster) ? undefined : profileRecordOn(cluster.head);
      return record ? { ...cluster, labels: record.labels } : cluster;
    };
    const writes = run.clusters.filter(isCurrent).flatMap((cluster) => recordOf(operator, cluster));
    return withWrites({ ...run, clusters: run.clusters.map(recall), leaving: run.leaving.map(recall) }, writes);
  });
}

function recordOf({ inventory, subscription }: Operator, { head, labels }: ClusterState): Write[] {
  if (!head || isDeleted(head)) return [];
  const record: ProfileRecord = { inventory: inventory!.id!, selector: selectorOf(subscription), labels: labels! };
  const text = canonicalJson(record);
  const isStored = head.metadata.annotations?.[annotations.clusterProfile] === text;
  return isStored ? [] : [annotateAnyVersion(head, { [annotations.clusterProfile]: text })];
}
