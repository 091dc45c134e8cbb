import { step, type Subject } from '../../../index.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import type { Subscription } from '../../../types/olm/index.js';
import { isStopped, withConditions, type ClusterState, type OperatorRun } from '../rules/run.js';
import { raised } from '../rules/status/conditions.js';
import { windowOf } from '../rules/window.js';
import { allowsDowngrade, rollsBack, skippedClusters, soakOf, wavesOf } from './settings.js';

const readers = [
  allowsDowngrade,
  rollsBack,
  wavesOf,
  soakOf,
  skippedClusters,
  (subscription: Subscription | undefined) => windowOf(subscription?.metadata.annotations),
];

/** Names each setting that cannot be parsed, before an upgrade needs it, and holds upgrades until it is corrected. */
export function checkAnnotations(): Subject<OperatorRun> {
  return step('check annotations', (run: OperatorRun): OperatorRun => {
    const faults = readers
      .map((read) => orRefusal(() => read(run.operator.subscription)))
      .filter((each) => each instanceof Refusal);
    if (faults.length === 0) return run;
    const hold = { reason: 'InvalidAnnotation', message: faults.map(({ message }) => message).join(' ') };
    const clusters = run.clusters.map((cluster): ClusterState => {
      const { hop, installed } = cluster;
      return installed && hop && !hop.downgrade && !isStopped(hop) ? { ...cluster, hop: { ...hop, hold } } : cluster;
    });
    return withConditions({ ...run, clusters }, raised('InvalidAnnotation', hold));
  });
}
