import { Gather, type Context } from '../../../index.js';
import { clusterOf } from '../../../slices/set.js';
import type { ClusterContact } from '../../cluster-contact.js';
import { goingAhead, isStopped, type ClusterState, type OperatorRun } from '../rules/run.js';
import { raised } from '../rules/status/conditions.js';
import { unanswered } from './waves.js';

const askAgainAfter = 1000;

/**
 * Asks the earlier waves' clusters before a wave starts. A stored status says only what was last heard, and a cluster
 * may have died during the soak, or while the hub was down.
 */
export class ConfirmWaves extends Gather<OperatorRun> {
  /** With no `contact`, this process does not speak to the fleet, and the stored statuses have to do. */
  constructor(private readonly contact?: ClusterContact) {
    super('confirm waves');
  }

  protected async read(run: OperatorRun, { signal }: Context): Promise<OperatorRun> {
    const { contact } = this;
    const starting = run.clusters.filter(restsOnEarlierWaves);
    // The clusters are in the order of their waves, so the last has the most before it.
    const heads = starting.at(-1)?.wave!.earlier ?? [];
    if (!contact || heads.length === 0) return run;
    const answers = await Promise.all(heads.map((head) => contact.confirm(head, signal)));
    const silent = heads.filter((_, index) => !answers[index]);

    const holds = new Map(
      starting.flatMap((cluster) => {
        const { number, earlier } = cluster.wave!;
        const names = silent.filter((head) => earlier.includes(head)).map((head) => clusterOf(head)!);
        return names.length > 0 ? [[cluster, unanswered(number, names)] as const] : [];
      }),
    );
    if (holds.size === 0) return run;
    const clusters = run.clusters.map((cluster): ClusterState => {
      const hold = holds.get(cluster);
      if (!hold) return cluster;
      const { hop, update, takesConfig } = cluster;
      return {
        ...cluster,
        hop: hop && !isStopped(hop) ? { ...hop, hold } : hop,
        update: update && takesConfig ? { ...update, hold } : update,
        recheckAt: run.operator.now + askAgainAfter,
      };
    });
    const others = run.conditions?.filter(({ type }) => type !== 'RolloutHeld') ?? [];
    return { ...run, clusters, conditions: [...others, ...raised('RolloutHeld', [...holds.values()][0])] };
  }
}

function restsOnEarlierWaves(cluster: ClusterState): boolean {
  const { wave, hop, joinAt, takesConfig } = cluster;
  const candidate = wave && goingAhead(cluster);
  if (!candidate || candidate.purpose === 'rollback') return false;
  if (candidate !== hop) return takesConfig === true;
  return !hop.downgrade && !(joinAt?.isEstablished && joinAt.name === hop.offer.record.name);
}
