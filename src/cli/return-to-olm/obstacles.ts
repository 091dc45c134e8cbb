import { isApplied } from '../../controllers/subscriptions/rules/health.js';
import { isLabelValue } from '../../types/names.js';
import { isDeleted } from '../../controllers/subscriptions/rules/operator.js';
import { isForFleet } from '../../controllers/subscriptions/rules/placement.js';
import { releaseOn, renderRecordOn } from '../../controllers/subscriptions/rules/records.js';
import { hasFinalizer, keyOf, parseKey, type Deployment, type KubeObject } from '../../index.js';
import { annotations, finalizer } from '../../olm/names.js';
import { listOf } from '../../olm/refusal.js';
import { watchesAll } from '../../olm/render/placement.js';
import { finalizer as setsFinalizer, headAnnotations } from '../../slices/names.js';
import { clusterOf, isPaused } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import type { HeldOperator } from './read.js';

const limitsOnUpgrades = [annotations.version, annotations.window, annotations.onFailure];

/** Why OLM could not carry on where Weir stops, or would do what nobody asked for. Each says what to do. */
export function obstaclesTo(operators: readonly HeldOperator[], controllers: readonly Deployment[]): string[] {
  const running = controllers
    .filter(({ spec, status }) => spec?.replicas !== 0 || status?.replicas)
    .map(
      ({ metadata }) => `Weir is running; scale Deployment ${keyOf(metadata)} to zero, and wait for its pods to go.`,
    );
  const own = operators.flatMap((each) => [...obstaclesOf(each)].map((text) => `${each.key} ${text}.`));
  return [...running, ...own, ...overlapsAmong(operators)];
}

function* obstaclesOf(operator: HeldOperator): Generator<string, void, void> {
  const { key, subscriptions, csvs, groups, heads } = operator;
  if (heads.some(clusterOf) || subscriptions.some(isForFleet))
    return yield 'is on a fleet, and OLM would install it on this cluster; have Weir uninstall it first';
  if (groups.length !== 1)
    yield `has ${groups.length} OperatorGroups in its namespace, and OLM needs one; keep exactly one in ${parseKey(key).namespace}, and let Weir settle`;

  for (const subscription of subscriptions.filter(({ spec }) => spec.installPlanApproval !== 'Manual')) {
    const limit = limitsOnUpgrades.find((name) => subscription.metadata.annotations?.[name] !== undefined);
    if (limit || [subscription, ...heads].some(isPaused))
      yield (
        `has ${limit ?? headAnnotations.paused}, which OLM ignores, so it would upgrade it; ` +
        'set installPlanApproval to Manual, or remove the annotation'
      );
  }
  const awaitsWeir = (object: KubeObject): boolean =>
    isDeleted(object) && [finalizer, setsFinalizer].some((name) => hasFinalizer(object, name));
  if (csvs.some(isDeleted) || [...subscriptions, ...heads].some(awaitsWeir))
    return yield 'is being uninstalled or upgraded; let Weir finish that';

  for (const head of heads) {
    const release = releaseOn(head)!;
    const { name } = release;
    if (!isLabelValue(name))
      yield `is at ${name}, a name that OLM cannot put in a label, since it is over 63 characters; have Weir uninstall it first`;
    if (!csvs.find(({ metadata }) => metadata.name === name)?.spec.install.spec)
      yield `has no complete ClusterServiceVersion ${name} for OLM to resume from; run this release of Weir, with the operator not paused, until it has`;
    // Only an InstallPlan has OLM make CRDs, roles and what a bundle ships, and it makes none for a version that is there.
    else if (!isApplied(operator, { name: undefined, installed: { release, state: readState(head) } }))
      yield `has not got all the objects of ${name}, and OLM would not add the rest; let Weir apply them, or uninstall it`;

    const group = groups.find(({ spec }) => spec?.staticProvidedAPIs);
    const allowed = group?.metadata.annotations?.['olm.providedAPIs']?.split(',').map((api) => api.trim()) ?? [];
    const unlisted = release.provides.map(asOlmNamesIt).filter((api) => !allowed.includes(api));
    if (group && unlisted.length > 0)
      yield `provides ${listOf(unlisted)}, which its OperatorGroup's static olm.providedAPIs lacks, so OLM would delete its Deployments; add that, or unset staticProvidedAPIs`;
  }
}

/** From `group/version/Kind` to `Kind.version.group`. */
const asOlmNamesIt = (api: string): string => api.split('/').reverse().join('.');

/** OLM lets only one OperatorGroup provide an API to a namespace, and counts a group's own among its targets. */
function* overlapsAmong(operators: readonly HeldOperator[]): Generator<string, void, void> {
  const installs = operators.flatMap(({ key, heads }) =>
    heads
      .filter((head) => !clusterOf(head))
      .map((head) => ({
        key,
        namespace: head.metadata.namespace,
        apis: releaseOn(head)!.provides,
        targets: [head.metadata.namespace!, ...(renderRecordOn(head)?.targets ?? [])],
      })),
  );
  for (const [at, one] of installs.entries()) {
    for (const other of installs.slice(at + 1).filter(({ namespace }) => namespace !== one.namespace)) {
      const api = one.apis.find((each) => other.apis.includes(each));
      const meet = [one, other].some(watchesAll) || one.targets.some((each) => other.targets.includes(each));
      if (api && meet)
        yield `${one.key} and ${other.key} both provide ${api} to one namespace, so OLM would delete the Deployments of one; uninstall one, or give them different target namespaces.`;
    }
  }
}
