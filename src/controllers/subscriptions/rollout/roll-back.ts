import compare from 'semver/functions/compare.js';
import { findCondition, step, type Subject } from '../../../index.js';
import { annotations } from '../../../olm/names.js';
import { withConditions, type Candidate, type ClusterState, type OperatorRun } from '../rules/run.js';
import { raised } from '../rules/status/conditions.js';
import {
  configDigest,
  distinct,
  failureOf,
  historyOn,
  recordedFailures,
  revisionOf,
  type FailedRevision,
} from './history.js';
import { settingOr, rollsBack } from './settings.js';
import { failedTrial, isInstalled, judgedClusters } from './trial.js';

export const retryAdvice = `It is tried again when its bundle or spec.config changes, or when the annotation ${annotations.retry} does.`;

/**
 * Under `weir.dev/on-failure: rollback`, offers each cluster that has a failed revision the one that last worked there.
 * A failure on one cluster undoes the revision on all.
 */
export function rollBack(): Subject<OperatorRun> {
  return step('roll back', (run: OperatorRun): OperatorRun => {
    if (!settingOr(rollsBack, run.operator.subscription, false)) return run;
    const fresh = judgedClusters(run).flatMap((cluster) => failedTrial(run, cluster) ?? []);
    const failures = distinct([...recordedFailures(run), ...fresh]);
    if (failures.length === 0) return run;

    const candidates = [...run.candidates];
    const clusters = run.clusters.map((cluster): ClusterState => {
      const candidate = rollbackOf(cluster, failures);
      if (!candidate) return withoutFailedConfig(run, cluster, failures);
      candidates.push(candidate);
      const { release, config } = candidate.returnTo!;
      return { ...cluster, heldConfigs: [{ config, only: release.name }] };
    });
    const inForce = failures.find((failure) => isInForce(run, failure));
    const note = inForce && { reason: 'RolledBack', message: `${inForce.message} ${outcomeOf(run, inForce)}` };
    const settled = candidates.length === run.candidates.length;
    return withConditions({ ...run, clusters, candidates }, raised('RolledBack', settled && note));
  });
}

function rollbackOf(cluster: ClusterState, failures: readonly FailedRevision[]): Candidate | undefined {
  if (!isInstalled(cluster) || cluster.paused || cluster.unselected) return undefined;
  const failure = failureOf(revisionOf(cluster.installed!), failures);
  const returnTo = failure && historyOn(cluster.head).previous.find((revision) => !failureOf(revision, failures));
  return returnTo && { cluster: cluster.name, purpose: 'rollback', returnTo, failure, replaces: returnTo.replaces };
}

/** The Subscription still asks for the config that failed. A cluster that joins does as one that has the operator. */
function withoutFailedConfig(
  run: OperatorRun,
  cluster: ClusterState,
  failures: readonly FailedRevision[],
): ClusterState {
  const { config: wanted } = run.operator.subscription!.spec;
  const heldConfigs = (cluster.installed ? [cluster] : run.clusters).flatMap(({ installed }) =>
    installed && failureOf({ ...revisionOf(installed), config: wanted }, failures)
      ? { config: installed.rendered.config, only: installed.release.name }
      : [],
  );
  return heldConfigs.length > 0 ? { ...cluster, heldConfigs } : cluster;
}

/** Whether a failure still keeps the operator from what its Subscription asks for. */
function isInForce({ operator, clusters, subscribed }: OperatorRun, failure: FailedRevision): boolean {
  const isPast = ({ installed }: ClusterState): boolean =>
    installed?.release.name === failure.name
      ? installed.rendered.content !== failure.content
      : installed !== undefined &&
        compare(installed.release.version, failure.version) > 0 &&
        isWanted(installed.release.version);
  const isWanted = (version: string): boolean => subscribed?.range?.holds(version) ?? true;
  const isAskedFor = failure.config === configDigest(operator.subscription!.spec.config) && isWanted(failure.version);
  // While the catalog cannot be consulted, the last answer stands.
  const isOnOffer =
    subscribed?.channels.some(({ entries }) => entries.some(({ name }) => name === failure.name)) ??
    findCondition(operator.subscription!.status?.conditions, 'RolledBack') !== undefined;
  const isInUse = clusters.some(({ installed }) => installed?.release.name === failure.name);
  return isAskedFor && (isOnOffer || isInUse) && !clusters.some(isPast);
}

function outcomeOf({ clusters }: OperatorRun, { name, config }: FailedRevision): string {
  const isConfig = clusters.some(
    ({ installed }) => installed?.release.name === name && configDigest(installed.rendered.config) !== config,
  );
  return `${isConfig ? 'The change of spec.config' : name} was rolled back. ${retryAdvice}`;
}
