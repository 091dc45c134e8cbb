import { annotations } from '../../../olm/names.js';
import { listOf, orRefusal, Refusal } from '../../../olm/refusal.js';
import { clusterOf } from '../../../slices/set.js';
import { changesOn } from './cluster-changes.js';
import { isDeleted, type Operator } from './operator.js';
import { clustersOf, isLoading, placementOn, theHub } from './placement.js';
import { plansOf } from './plans.js';

/** Why the clusters that a Subscription means cannot be told, if they cannot. */
export function placementProblem(operator: Operator): Refusal | 'loading' | undefined {
  const { subscription, inventory, inherited } = operator;
  if (!subscription || inherited) return undefined;
  if (Object.keys(placementOn(subscription)).length === 0) return lostPlacement(operator);
  if (isLoading(inventory)) return 'loading';
  const names = orRefusal(() => clustersOf(subscription, inventory));
  return names instanceof Refusal ? names : undefined;
}

/** The sets are the evidence, since they outlast a Subscription that is made again. Before there are any, its plan is. */
function lostPlacement(operator: Operator): Refusal | undefined {
  const { heads, csvs } = operator;
  const clusters =
    heads.length + csvs.length > 0
      ? heads.filter((head) => !isDeleted(head)).flatMap((head) => clusterOf(head) ?? [])
      : plansOf(operator).flatMap((plan) =>
          changesOn(plan).flatMap(({ cluster }) => (cluster === theHub ? [] : cluster)),
        );
  if (clusters.length === 0) return undefined;
  return new Refusal(
    'PlacementLost',
    `${operator.package} is placed on ${listOf(clusters.sort())}, but this Subscription has neither ${annotations.clusters} nor ${annotations.clusterSelector}, so nothing changes; put the annotation back, or set ${annotations.clusters} to "${theHub}" to uninstall it there and install it on this cluster.`,
  );
}
