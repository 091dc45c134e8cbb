import { digest } from '../../formats/digest.js';
import { Gather, type Client, type Context, type KubeObject } from '../../index.js';
import { messageOf } from '../../types/errors.js';
import { abridged, summarize, summaryLines } from '../diff/summary.js';
import { readInstalledObjects } from './installed-set.js';
import type { ClusterState, OperatorRun } from './rules/run.js';
import { waitingClusters } from './rules/status/plan-status.js';

const retryDelay = 30_000;

/** Says what each hop that waits would change, for its InstallPlan. A hop that goes ahead costs nothing here. */
export class SummarizeHops extends Gather<OperatorRun> {
  /** By the cached head, so that a long wait reads its set once, and nothing outlives the set. */
  readonly #latest = new WeakMap<KubeObject, { of: string; summary: string }>();

  constructor(private readonly client: Pick<Client, 'get'>) {
    super('summarize hops');
  }

  protected async read(run: OperatorRun, { signal }: Context): Promise<OperatorRun> {
    const waiting = waitingClusters(run.clusters);
    if (waiting.length === 0) return run;
    const summarized = async (cluster: ClusterState): Promise<ClusterState> => {
      if (!waiting.includes(cluster)) return cluster;
      try {
        return { ...cluster, summary: await this.#summaryOf(cluster, signal) };
      } catch (error) {
        const recheckAt = Math.min(cluster.recheckAt ?? Infinity, run.operator.now + retryDelay);
        return { ...cluster, recheckAt, summary: `What it changes is unknown: ${messageOf(error)}` };
      }
    };
    return { ...run, clusters: await Promise.all(run.clusters.map(summarized)) };
  }

  async #summaryOf({ head, hop }: ClusterState, signal: AbortSignal): Promise<string> {
    const { packed, transformed, rendered } = hop!;
    const of = digest(JSON.stringify(packed!.record.objects));
    const latest = head && this.#latest.get(head);
    if (latest?.of === of) return latest.summary;
    const objects = head ? await readInstalledObjects(head, this.client, signal) : [];
    const sections = summarize({ objects, head }, { objects: transformed ?? rendered!.objects });
    const summary = summaryLines(abridged(sections)).join('\n');
    if (head) this.#latest.set(head, { of, summary });
    return summary;
  }
}
