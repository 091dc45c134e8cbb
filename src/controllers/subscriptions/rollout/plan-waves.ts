import compare from 'semver/functions/compare.js';
import { step, type Hold, type Subject } from '../../../index.js';
import { annotations } from '../../../olm/names.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import type { SubscriptionConfig } from '../../../types/olm/index.js';
import { newest } from '../rules/operator.js';
import type { ClusterState, OperatorRun } from '../rules/run.js';
import { configDigest, hadConfig, historyOn, revisionOf, type OperatorRevision } from './history.js';
import { skippedClusters, soakOf, wavesOf } from './settings.js';
import { isFailing, isInstalled, isOnTrial, judgedClusters } from './trial.js';
import { halt, holdOnVersion, notReached, splitIntoWaves, standingOf, type Wave } from './waves.js';

/**
 * Puts each cluster of a fleet in its wave, and lists the clusters in that order. One whose wave may not have the
 * Subscription's config yet keeps its own, so that it can still be repaired. One that joins is given a version to start at.
 */
export function planWaves(): Subject<OperatorRun> {
  return step('plan waves', (run: OperatorRun): OperatorRun => {
    const { subscription, now } = run.operator;
    const members = run.clusters.filter(isMember);
    if (subscription?.metadata.annotations?.[annotations.waves] === undefined || !members.some(isInstalled)) return run;

    const wanted = subscription.spec.config;
    const judged = new Set(judgedClusters(run));
    const configured = withConfig(members, wanted);
    const { waves, soak = 0, fault } = layoutOf(run, inOrder(members, judged, configured));
    const failing = [...judged].filter((cluster) => isFailing(cluster) && isOnTrial(cluster));
    const versionOf = ({ installed }: ClusterState): string => installed!.release.name;
    const halted = new Map(
      [...new Set(failing.map(versionOf))].map((name) => [
        name,
        halt(failing.filter((each) => versionOf(each) === name)),
      ]),
    );
    const failingConfig = failing.filter((cluster) => configured.has(cluster));

    const planned = waves.flatMap((clusters, index) => {
      const earlier = waves
        .slice(0, index)
        .flat()
        .filter((cluster) => judged.has(cluster));
      const { recheckAt, ...standing } = standingOf(index + 1, earlier, soak, now);
      const wave: Wave = { ...standing, blocked: fault ?? standing.blocked, halted };
      const hasReached = earlier.every((cluster) => configured.has(cluster));
      const configHold =
        (failingConfig.length > 0 ? halt(failingConfig) : wave.blocked) ??
        (hasReached ? wave.soaking : notReached(wave, 'the new spec.config'));
      const peers = waves
        .slice(index)
        .flat()
        .filter((cluster) => judged.has(cluster));
      let start: Start | undefined;
      const place = (cluster: ClusterState): ClusterState => {
        if (!isInstalled(cluster)) return joining(cluster, (start ??= startOf(wave, peers, members)), configHold);
        return configured.has(cluster) ? cluster : withConfigHeld(cluster, wanted, configHold);
      };
      return clusters.map((cluster) => ({ ...place(cluster), wave, recheckAt }));
    });
    return { ...run, clusters: [...planned, ...run.clusters.filter((cluster) => !isMember(cluster))] };
  });
}

function isMember({ name, unselected }: ClusterState): boolean {
  return name !== undefined && !unselected;
}

function withConfig(clusters: readonly ClusterState[], config: SubscriptionConfig | undefined): Set<ClusterState> {
  const wanted = configDigest(config);
  return new Set(clusters.filter(({ installed }) => installed && configDigest(installed.rendered.config) === wanted));
}

/**
 * The order in which counts and percentages take clusters. Those that are furthest on come first, so that one that joins
 * cannot push another out of a wave that has started, and one that is skipped cannot stand in for a canary.
 */
function inOrder(
  clusters: readonly ClusterState[],
  judged: ReadonlySet<ClusterState>,
  configured: ReadonlySet<ClusterState>,
): ClusterState[] {
  const versionOf = ({ installed }: ClusterState): string => installed?.release.version ?? '0.0.0-0';
  return clusters.toSorted(
    (a, b) =>
      Number(judged.has(b)) - Number(judged.has(a)) ||
      compare(versionOf(b), versionOf(a)) ||
      Number(configured.has(b)) - Number(configured.has(a)) ||
      (a.name! < b.name! ? -1 : 1),
  );
}

/** With a `fault`, no cluster may move. */
function layoutOf(
  { operator: { subscription } }: OperatorRun,
  clusters: ClusterState[],
): { waves: ClusterState[][]; soak?: number; fault?: Hold } {
  const read = orRefusal(() => ({
    steps: wavesOf(subscription)!,
    soak: soakOf(subscription),
    skipped: skippedClusters(subscription),
  }));
  if (read instanceof Refusal) return { waves: [clusters], fault: { reason: read.reason, message: read.message } };
  const waves = splitIntoWaves(read.steps, clusters);
  if (waves[0]!.length > 0) return { waves, soak: read.soak };
  // A misspelt label would otherwise send the upgrade to the second wave untried.
  const message = `No cluster matches ${JSON.stringify(read.steps[0]!.text)}, the first step of ${annotations.waves}; label a ClusterProfile, or correct the step.`;
  return { waves, fault: { reason: 'EmptyFirstWave', message } };
}

/** To go back to a config that has just worked is a rollback, and does not wait. */
function withConfigHeld(
  cluster: ClusterState,
  wanted: SubscriptionConfig | undefined,
  hold: Hold | undefined,
): ClusterState {
  if (hadConfig(cluster, wanted)) return cluster;
  if (!hold) return { ...cluster, takesConfig: true };
  const { config } = cluster.installed!.rendered;
  return { ...cluster, heldConfigs: [...(cluster.heldConfigs ?? []), { config, hold }] };
}

/** What the clusters that join a wave start with. */
type Start = Pick<ClusterState, 'joinAt'> & Pick<OperatorRevision, 'config'>;

function joining(cluster: ClusterState, { joinAt, config }: Start, configHold: Hold | undefined): ClusterState {
  return { ...cluster, joinAt, heldConfigs: [...(cluster.heldConfigs ?? []), ...(configHold ? [{ config }] : [])] };
}

/** `peers` are the clusters of this wave and of later ones. One that joins never waits: what those have is proved already. */
function startOf(wave: Wave, peers: readonly ClusterState[], fleet: readonly ClusterState[]): Start {
  const established = establishedRevision(
    peers.filter(({ installed }) => !wave.halted.has(installed?.release.name ?? '')),
    fleet,
  );
  const open = fleet
    .flatMap(({ installed }) => installed?.release ?? [])
    .filter((release) => !holdOnVersion(wave, release, undefined));
  const { name, version } = newest([established.release, ...open])!;
  return { joinAt: { name, version, isEstablished: name === established.release.name }, config: established.config };
}

/** The revision of the peer that is furthest behind. With no peer, the one that the rollout began from. */
function establishedRevision(peers: readonly ClusterState[], fleet: readonly ClusterState[]): OperatorRevision {
  const furthestBehind = (clusters: readonly ClusterState[]): ClusterState | undefined =>
    clusters
      .filter(isInstalled)
      .toSorted((a, b) => compare(b.installed!.release.version, a.installed!.release.version))
      .at(-1);
  const peer = furthestBehind(peers);
  if (peer) return revisionOf(peer.installed!);
  const { head, installed } = furthestBehind(fleet)!;
  return historyOn(head).previous.at(-1) ?? revisionOf(installed!);
}
