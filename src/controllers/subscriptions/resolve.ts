import { step, type Subject } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { orRefusal, Refusal } from '../../olm/refusal.js';
import { findSource, offerOf, subscribedPackage, type SubscribedPackage } from '../../olm/resolve/offers.js';
import { isPaused } from '../../slices/set.js';
import { formerScope } from './rules/group.js';
import { defaultTimeouts, healthOf, type InstallTimeouts } from './rules/health.js';
import { nextHops } from './rules/hops.js';
import { clustersOf, installOf, isDeleted, newest, versionOf } from './rules/operator.js';
import type { ClusterInstall, Operator, OtherOperators } from './rules/operator.js';
import { transformStamp } from './rules/records.js';
import { removalOf, turnsConversionOffFirst } from './rules/removal.js';
import { inputsFor } from './rules/render-inputs.js';
import type { Candidate, ClusterState, OperatorRun } from './rules/run.js';

/** Works out which clusters an operator should be on, and which versions are worth preparing for each. */
export function resolveOperator(
  others: Pick<OtherOperators, 'neighbourhood'>,
  timeouts: InstallTimeouts = defaultTimeouts,
): Subject<Operator, OperatorRun> {
  return step('resolve', (stored: Operator): OperatorRun => {
    const present = stored.heads.map(installOf);
    const operator = stored.groups.length > 0 ? stored : { ...stored, scope: formerScope(present) };
    const { names, loading, subscribed, unresolved } = requestOf(operator);
    const named = names?.map((name) => present.find((install) => install.name === name) ?? { name }) ?? present;
    const removal = removalOf(operator, present, named);
    const recorded =
      newest(present.flatMap(({ installed }) => installed?.release ?? [])) ??
      newest(operator.csvs.filter((csv) => !isDeleted(csv)).map(versionOf));
    const running = operator.running instanceof Error ? undefined : operator.running;
    const highest = newest([recorded ?? [], running ?? []].flat());

    const candidates: Candidate[] = [];
    const stay = (install: ClusterInstall): ClusterState => {
      const { name, head, installed } = install;
      if (head && isDeleted(head)) return { ...install, undecided: loading };
      const paused = [operator.subscription, head].some((object) => object && isPaused(object));
      const cluster = { ...install, paused, health: installed && healthOf(operator, name, installed, timeouts) };
      const around = others.neighbourhood(operator, name);
      const { hops = [], ...next } = subscribed
        ? nextHops({ operator, cluster, subscribed, around, recorded, highest })
        : { undecided: loading };
      const { updates = [], renewAt } = installed && !paused ? updatesFor(operator, cluster, subscribed) : {};
      candidates.push(...hops, ...updates);
      return { ...cluster, ...next, renewAt };
    };
    const leave = (install: ClusterInstall): ClusterState => {
      if (!turnsConversionOffFirst(install)) return install;
      const cluster = { ...install, retiring: true };
      candidates.push(...updatesFor(operator, cluster, undefined).updates);
      return cluster;
    };
    const clusters = named.filter((install) => !removal.leaving.includes(install)).map(stay);
    const leaving = removal.leaving.map(leave);
    return { operator, subscribed, unresolved, highest, clusters, ...removal, leaving, candidates };
  });
}

type Request = { names?: (string | undefined)[]; loading?: boolean } & Pick<OperatorRun, 'subscribed' | 'unresolved'>;

/** The clusters and the package that the Subscription asks for, as far as they can be told. */
function requestOf({ subscription, catalogs, inherited }: Operator): Request {
  // Until it has what was installed under its former name, any hop would be a first install.
  if (!subscription || inherited) return {};
  const names = orRefusal(() => clustersOf(subscription));
  if (names instanceof Refusal) return { unresolved: names };
  if (findSource(subscription, catalogs)?.settled === false) return { names, loading: true };
  const subscribed = orRefusal(() => subscribedPackage(subscription, catalogs));
  return subscribed instanceof Refusal ? { names, unresolved: subscribed } : { names, subscribed };
}

/** Keeps the installed version in step with its config, its OperatorGroup, its certificates and the transforms. */
function updatesFor(
  operator: Operator,
  cluster: ClusterState,
  subscribed: SubscribedPackage | undefined,
): { updates: Candidate[]; renewAt?: number } {
  const { release, rendered, state } = cluster.installed!;
  const head = cluster.head!;
  const again: Candidate = { cluster: cluster.name, purpose: 'installed', replaces: rendered.replaces };
  const inputs = orRefusal(() => inputsFor(operator, cluster, rendered.csv));
  if (inputs instanceof Refusal) return { updates: [{ ...again, refusal: inputs }] };

  // A version that works is never fetched again. One that fails may have been published again with a fix.
  const failing = state.reason === 'MissingParts' || cluster.health?.failure;
  const offer = failing && subscribed && offerOf(subscribed, release.name);
  const transformsDiffer = operator.hasTransforms
    ? !operator.hints.transformed.includes(transformStamp(head, operator.subscription))
    : rendered.untransformed !== undefined;
  const outdated =
    inputs.certificates.due.length > 0 ||
    inputs.digest !== head.metadata.annotations?.[annotations.inputs] ||
    (transformsDiffer && !cluster.retiring);
  const republished: Candidate[] = offer ? [{ ...again, purpose: 'republished', offer }] : [];
  return { updates: [...republished, ...(outdated ? [again] : [])], renewAt: inputs.certificates.renewAt };
}
