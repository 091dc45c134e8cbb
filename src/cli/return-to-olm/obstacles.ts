import { isDeleted } from '../../controllers/subscriptions/rules/operator.js';
import { releaseOn } from '../../controllers/subscriptions/rules/records.js';
import { keyOf, parseKey } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { headAnnotations } from '../../slices/names.js';
import { clusterOf, isPaused } from '../../slices/set.js';
import type { HeldOperator, Holdings } from './read.js';

/** Why OLM could not carry on where Weir stops, or would do what nobody asked for. Each says what to do. */
export function obstaclesTo({ operators, controllers }: Holdings): string[] {
  const running = controllers
    .filter(({ spec, status }) => spec?.replicas !== 0 || status?.replicas)
    .map(
      ({ metadata }) => `Weir is running; scale Deployment ${keyOf(metadata)} to zero, and wait for its pods to go.`,
    );
  return [...running, ...operators.flatMap((each) => [...obstaclesOf(each)].map((text) => `${each.key} ${text}.`))];
}

function* obstaclesOf({ key, subscriptions, csvs, groups, heads }: HeldOperator): Generator<string, void, void> {
  if (heads.some(clusterOf) || subscriptions.some(({ metadata }) => metadata.annotations?.[annotations.clusters]))
    return yield 'is on a fleet, and OLM would install it on this cluster; have Weir uninstall it first';
  if (groups.length !== 1)
    yield `has ${groups.length} OperatorGroups in its namespace, and OLM needs one; keep exactly one in ${parseKey(key).namespace}, and let Weir settle`;

  for (const subscription of subscriptions.filter(({ spec }) => spec.installPlanApproval !== 'Manual')) {
    const isPinned = subscription.metadata.annotations?.[annotations.version] !== undefined;
    if (isPinned || [subscription, ...heads].some(isPaused))
      yield (
        `has ${isPinned ? annotations.version : headAnnotations.paused}, which OLM ignores, so it would upgrade it; ` +
        'set installPlanApproval to Manual, or remove the annotation'
      );
  }
  if (csvs.some(isDeleted)) return yield 'is being uninstalled or upgraded; let Weir finish that';
  for (const head of heads.filter((each) => !isDeleted(each))) {
    const { name } = releaseOn(head)!;
    if (!csvs.find(({ metadata }) => metadata.name === name)?.spec.install.spec)
      yield `has no complete ClusterServiceVersion ${name} for OLM to resume from; run this release of Weir, with the operator not paused, until it has`;
  }
}
