import { scraped, type Manager } from '../../index.js';
import type { HubStore } from './hub-store.js';

export function measureClusters(
  { registry }: Manager,
  store: HubStore,
  source: { isSilent(cluster: string): boolean | undefined },
): void {
  const metric = {
    name: 'weir_clusters',
    help: 'Clusters that have sets, by whether they answer.',
    labelNames: ['state'],
  };
  const stateOf = (silent: boolean | undefined): string =>
    silent === undefined ? 'Unknown' : silent ? 'Silent' : 'Answering';
  scraped(registry, metric, () => [
    ...[undefined, true, false].map((silent) => [{ state: stateOf(silent) }, 0] as const),
    ...(store.synced ? store.clusters() : []).map(
      (cluster) => [{ state: stateOf(source.isSilent(cluster)) }, 1] as const,
    ),
  ]);
}
