import { step, type Subject } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { orRefusal, Refusal } from '../../olm/refusal.js';
import { offerOf, type SubscribedPackage } from '../../olm/resolve/offers.js';
import { placed } from './place.js';
import { defaultTimeouts, type InstallTimeouts } from './rules/health.js';
import { nextHops } from './rules/hops.js';
import { isDeleted, recordedVersion, type Operator, type OtherOperators } from './rules/operator.js';
import { transformStamp } from './rules/records.js';
import { turnsConversionOffFirst } from './rules/removal.js';
import { inputsFor } from './rules/render-inputs.js';
import type { Candidate, ClusterState, OperatorRun } from './rules/run.js';

/** Works out which versions are worth preparing for each cluster. */
export function resolveHops(others: Pick<OtherOperators, 'neighbourhood'>): Subject<OperatorRun> {
  return step('resolve', (run: OperatorRun) => resolved(run, others));
}

/** `place` and `resolve` as one vertex, with nothing between them. */
export function resolveOperator(
  others: Pick<OtherOperators, 'neighbourhood'>,
  timeouts: InstallTimeouts = defaultTimeouts,
): Subject<Operator, OperatorRun> {
  return step('resolve', (stored: Operator) => resolved(placed(stored, timeouts), others));
}

function resolved(run: OperatorRun, others: Pick<OtherOperators, 'neighbourhood'>): OperatorRun {
  const { operator, highest } = run;
  const recorded = recordedVersion(operator, [...run.clusters, ...run.leaving]);
  const candidates = [...run.candidates];
  const stay = (cluster: ClusterState): ClusterState => {
    const { name, head, installed, paused } = cluster;
    if (head && isDeleted(head)) return cluster;
    const subscribed = cluster.unselected ? undefined : run.subscribed;
    const around = others.neighbourhood(operator, name);
    const { hops = [], ...next } = subscribed
      ? nextHops({ operator, cluster, subscribed, around, recorded, highest })
      : {};
    const { updates = [], renewAt } = installed && !paused ? updatesFor(operator, cluster, subscribed) : {};
    candidates.push(...hops, ...updates);
    return { ...cluster, ...next, renewAt };
  };
  const leave = (install: ClusterState): ClusterState => {
    if (!turnsConversionOffFirst(install)) return install;
    const cluster = { ...install, retiring: true };
    candidates.push(...updatesFor(operator, cluster, undefined).updates);
    return cluster;
  };
  return { ...run, clusters: run.clusters.map(stay), leaving: run.leaving.map(leave), candidates };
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
    ? !operator.hints.transformed.includes(transformStamp(head, operator.subscription, cluster))
    : rendered.untransformed !== undefined;
  const outdated =
    inputs.certificates.due.length > 0 ||
    inputs.digest !== head.metadata.annotations?.[annotations.inputs] ||
    (transformsDiffer && !cluster.retiring && !cluster.unselected);
  const republished: Candidate[] = offer ? [{ ...again, purpose: 'republished', offer }] : [];
  return { updates: [...republished, ...(outdated ? [again] : [])], renewAt: inputs.certificates.renewAt };
}
