import { step, type Subject, type Write } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { orRefusal, Refusal } from '../../olm/refusal.js';
import { subscriberTo } from '../../olm/resolve/dependencies.js';
import type { Subscription } from '../../types/olm/index.js';
import type { OtherOperators } from './rules/operator.js';
import { clustersOf, isForFleet, selectorOf } from './rules/placement.js';
import { withWrites, type ClusterState, type OperatorRun } from './rules/run.js';
import { dependencyPlacement, uninstallsOnDelete } from './rules/subscriptions.js';
import { patchMetadata } from './rules/writes.js';

/**
 * Brings a dependency to the clusters where a hop waits for it. A Subscription that Weir made is extended, and never
 * taken off a cluster. One that somebody else looks after is named, since the hop would otherwise wait for ever.
 */
export function placeDependencies(others: Pick<OtherOperators, 'neighbourhood'>): Subject<OperatorRun> {
  return step('place dependencies', (run: OperatorRun): OperatorRun => {
    const lacking = new Map<Subscription, string[]>();
    for (const cluster of run.clusters) {
      for (const dependency of absentFrom(cluster, run, others))
        lacking.set(dependency, [...(lacking.get(dependency) ?? []), cluster.name!]);
    }
    const writes: Write[] = [];
    const refusals = new Map<string | undefined, Refusal>();
    for (const [dependency, names] of lacking) {
      const extension = extended(dependency, names, run);
      if (extension) writes.push(patchMetadata(dependency, { annotations: extension }));
      else for (const name of names) refusals.set(name, notPlaced(dependency));
    }
    const clusters = run.clusters.map((each) =>
      refusals.has(each.name) ? { ...each, hop: { ...each.hop!, failedDependency: refusals.get(each.name) } } : each,
    );
    return withWrites({ ...run, clusters }, writes);
  });
}

/** The Subscriptions that a cluster's approved hop waits for, and that leave that cluster out. */
function absentFrom(
  { name, hop, awaitedPlan, paused }: ClusterState,
  { operator }: OperatorRun,
  others: Pick<OtherOperators, 'neighbourhood'>,
): Subscription[] {
  if (!name || !hop?.approved || !hop.packed || hop.refusal || awaitedPlan || paused) return [];
  return hop.dependencies.awaited
    .flatMap((pkg) => subscriberTo(pkg, others.neighbourhood(operator, name)) ?? [])
    .filter((dependency) => {
      const names = orRefusal(() => clustersOf(dependency, operator.inventory));
      return !(names instanceof Refusal) && !names.includes(name);
    });
}

function extended(dependency: Subscription, names: string[], run: OperatorRun): Record<string, string> | undefined {
  const dependent = dependency.metadata.annotations?.[annotations.dependencyOf];
  if (dependent === undefined || !isForFleet(dependency)) return undefined;
  if (selectorOf(dependency) === undefined)
    return { [annotations.clusters]: [...clustersOf(dependency), ...names].join() };
  // Two selectors cannot be joined, so it follows only the one that it was copied from, and only if that uninstalls nothing.
  const selector = dependencyPlacement(run)[annotations.clusterSelector];
  const follows = selector !== undefined && dependent === run.operator.package && !uninstallsOnDelete(dependency);
  return follows ? { [annotations.clusterSelector]: selector } : undefined;
}

function notPlaced({ metadata, spec }: Subscription): Refusal {
  const message = `It needs ${spec.name}, which Subscription ${metadata.name} does not install there; add the cluster to that Subscription.`;
  return new Refusal('DependencyFailed', message);
}
