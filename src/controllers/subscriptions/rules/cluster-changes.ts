import { annotations } from '../../../olm/names.js';
import { listOf } from '../../../olm/refusal.js';
import type { KubeObject } from '../../../types/object.js';

/** One install or uninstall that an InstallPlan asks approval for. `cluster` is a cluster's name, or `theHub`. */
export interface ClusterChange {
  readonly verb: 'install' | 'uninstall';
  readonly cluster: string;
}

export function nameOfChange({ verb, cluster }: ClusterChange): string {
  return `${verb} ${cluster}`;
}

/** Such as `install east, uninstall west`. The same changes always give the same text. */
export function encodeChanges(changes: readonly ClusterChange[]): string {
  return changes.map(nameOfChange).sort().join(', ');
}

function decodeChanges(text = ''): ClusterChange[] {
  return text.split(', ').flatMap((each) => {
    const [verb, cluster] = each.split(' ');
    return cluster && (verb === 'install' || verb === 'uninstall') ? { verb, cluster } : [];
  });
}

export function changesOn({ metadata }: KubeObject): ClusterChange[] {
  return decodeChanges(metadata.annotations?.[annotations.clusterChanges]);
}

/** Those of a plan's changes that have been neither made nor called off. */
export function openChangesOn(plan: KubeObject): ClusterChange[] {
  const closed = new Set(decodeChanges(plan.metadata.annotations?.[annotations.closedChanges]).map(nameOfChange));
  return changesOn(plan).filter((change) => !closed.has(nameOfChange(change)));
}

export function describeChanges(changes: readonly ClusterChange[]): string {
  const sentence = (start: string, wanted: ClusterChange['verb']): string[] => {
    const clusters = changes.filter(({ verb }) => verb === wanted).map(({ cluster }) => cluster);
    return clusters.length > 0 ? [`${start} ${listOf(clusters, 20)}.`] : [];
  };
  return [...sentence('Installs on', 'install'), ...sentence('Uninstalls from', 'uninstall')].join(' ');
}
