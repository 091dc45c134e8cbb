import { step, type Subject } from '../../index.js';
import { orRefusal, Refusal } from '../../olm/refusal.js';
import type { Version } from '../../olm/resolve/channel.js';
import { findSource, subscribedPackage } from '../../olm/resolve/offers.js';
import { isPaused } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { formerScope } from './rules/group.js';
import { defaultTimeouts, healthOf, type InstallTimeouts } from './rules/health.js';
import { installOf, isDeleted, newest, recordedVersion } from './rules/operator.js';
import type { ClusterInstall, Operator } from './rules/operator.js';
import { clustersOf, isLoading } from './rules/placement.js';
import { removalOf } from './rules/removal.js';
import type { ClusterState, OperatorRun } from './rules/run.js';

/** Works out which clusters an operator should be on and which it should leave, and how it is doing on each. */
export function placeOperator(timeouts: InstallTimeouts = defaultTimeouts): Subject<Operator, OperatorRun> {
  return step('place', (stored: Operator) => placed(stored, timeouts));
}

export function placed(stored: Operator, timeouts: InstallTimeouts): OperatorRun {
  const present = stored.heads.map(installOf);
  const operator = stored.groups.length > 0 ? stored : { ...stored, scope: formerScope(present) };
  const { names, loading, subscribed, unresolved } = requestOf(operator);
  const named = names?.map((name) => present.find((install) => install.name === name) ?? { name }) ?? present;
  const removal = removalOf(operator, present, named);
  const highest = highestVersion(operator, present);

  const clusters = named
    .filter((install) => !removal.leaving.includes(install))
    .map((install) => ({ ...stateOn(operator, install, timeouts), undecided: loading }));
  return { operator, subscribed, unresolved, highest, clusters, ...removal, candidates: [] };
}

/** Leaves these sets as they are, whether or not they were to leave. */
export function withSetsKept(
  run: OperatorRun,
  heads: readonly ResourceSlice[],
  timeouts: InstallTimeouts,
): OperatorRun {
  const kept = new Set(heads.filter((head) => !isDeleted(head)));
  const states = [...kept].map((head) => ({ ...stateOn(run.operator, installOf(head), timeouts), unselected: true }));
  const clusters = [...run.clusters, ...states];
  const leaving = run.leaving.filter(({ head }) => !kept.has(head!));
  return { ...run, clusters, leaving, highest: highestVersion(run.operator, [...clusters, ...leaving]) };
}

function highestVersion(operator: Operator, clusters: readonly ClusterInstall[]): Version | undefined {
  const running = operator.running instanceof Error ? undefined : operator.running;
  return newest([recordedVersion(operator, clusters) ?? [], running ?? []].flat());
}

function stateOn(operator: Operator, install: ClusterInstall, timeouts: InstallTimeouts): ClusterState {
  const { name, head, installed } = install;
  if (head && isDeleted(head)) return install;
  return {
    ...install,
    paused: [operator.subscription, head].some((object) => object && isPaused(object)),
    labels: name === undefined ? undefined : operator.inventory?.profiles?.get(name),
    health: installed && healthOf(operator, name, installed, timeouts),
  };
}

type Request = { names?: (string | undefined)[]; loading?: boolean } & Pick<OperatorRun, 'subscribed' | 'unresolved'>;

/** The clusters and the package that the Subscription asks for, as far as they can be told. */
function requestOf({ subscription, catalogs, inherited, inventory }: Operator): Request {
  // Until it has what was installed under its former name, any hop would be a first install.
  if (!subscription || inherited) return {};
  // Even a list of names waits, since transforms and waves go by the clusters' labels.
  if (isLoading(inventory)) return { loading: true };
  const names = orRefusal(() => clustersOf(subscription, inventory));
  if (names instanceof Refusal) return { unresolved: names };
  if (findSource(subscription, catalogs)?.settled === false) return { names, loading: true };
  const subscribed = orRefusal(() => subscribedPackage(subscription, catalogs));
  return subscribed instanceof Refusal ? { names, unresolved: subscribed } : { names, subscribed };
}
