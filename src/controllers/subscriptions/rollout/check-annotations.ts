import { step, type Subject } from '../../../index.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import type { Subscription } from '../../../types/olm/index.js';
import { isStopped, withConditions, type ClusterState, type OperatorRun } from '../rules/run.js';
import { raised } from '../rules/status/conditions.js';
import { windowOf } from '../rules/window.js';
import { hadConfig, isSameConfig } from './history.js';
import { allowsDowngrade, rollsBack, skippedClusters, soakOf, wavesOf } from './settings.js';

type Reader = (subscription: Subscription | undefined) => unknown;

/** These say how a revision is tried, and so govern a change of config too. */
const trialReaders: Reader[] = [rollsBack, wavesOf, soakOf, skippedClusters];
const hopReaders: Reader[] = [allowsDowngrade, (subscription) => windowOf(subscription?.metadata.annotations)];

/** Names each setting that cannot be parsed, before an upgrade needs it, and holds upgrades until it is corrected. */
export function checkAnnotations(): Subject<OperatorRun> {
  return step('check annotations', (run: OperatorRun): OperatorRun => {
    const faultsOf = (readers: Reader[]): Refusal[] =>
      readers.map((read) => orRefusal(() => read(run.operator.subscription))).filter((each) => each instanceof Refusal);
    const trialFaults = faultsOf(trialReaders);
    const faults = [...trialFaults, ...faultsOf(hopReaders)];
    if (faults.length === 0) return run;

    const hold = { reason: 'InvalidAnnotation', message: faults.map(({ message }) => message).join(' ') };
    const clusters = run.clusters.map((cluster): ClusterState => {
      const { hop, update, installed } = cluster;
      if (!installed) return cluster;
      return {
        ...cluster,
        hop: hop && !hop.downgrade && !isStopped(hop) ? { ...hop, hold } : hop,
        update: trialFaults.length > 0 && triesNewConfig(cluster) ? { ...update!, hold } : update,
      };
    });
    return withConditions({ ...run, clusters }, raised('InvalidAnnotation', hold));
  });
}

function triesNewConfig(cluster: ClusterState): boolean {
  const { update, installed } = cluster;
  if (!update || isStopped(update) || update.purpose === 'rollback') return false;
  const { config } = update.rendered!;
  return !isSameConfig(config, installed!.rendered.config) && !hadConfig(cluster, config);
}
