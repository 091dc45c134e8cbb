import compare from 'semver/functions/compare.js';
import type { Hold } from '../../../index.js';
import { annotations } from '../../../olm/names.js';
import { listOf } from '../../../olm/refusal.js';
import type { Version } from '../../../olm/resolve/channel.js';
import { timestamp } from '../../../types/object.js';
import type { ResourceSlice } from '../../../types/resource-slice.js';
import type { ClusterState } from '../rules/run.js';
import type { WaveStep } from './settings.js';
import { isFailing, isInstalled, isSilent, soakedAt } from './trial.js';

// Nothing about a rollout is stored. What a wave may take follows from the sets of the waves before it, so a hub that is
// killed at any point goes on where it was.

/** What the waves before one have proved. */
export interface Wave {
  /** From 1. */
  readonly number: number;
  /** The heads of the earlier waves' clusters, less those that are skipped. */
  readonly earlier: readonly ResourceSlice[];
  /** The versions that those have, each with the name of the one that it replaced. */
  readonly versions: readonly (Version & { readonly replaces?: string | undefined })[];
  /** Why nothing new may start: an earlier cluster is not healthy, or the waves cannot be told. */
  readonly blocked?: Hold | undefined;
  /** Present until every earlier cluster has been healthy for the soak time. */
  readonly soaking?: Hold | undefined;
  /** By name, the versions that are failing their trial on a cluster of any wave. */
  readonly halted: ReadonlyMap<string, Hold>;
}

/** Each step takes its clusters from those that are left, in the order given. The rest are the last wave. */
export function splitIntoWaves<T extends Pick<ClusterState, 'labels'>>(
  steps: readonly WaveStep[],
  clusters: readonly T[],
): T[][] {
  const left = new Set(clusters);
  const waves = steps.map((step) => {
    const taken =
      'selects' in step
        ? [...left].filter(({ labels }) => step.selects(labels))
        : [...left].slice(0, 'count' in step ? step.count : Math.ceil((clusters.length * step.percent) / 100));
    for (const cluster of taken) left.delete(cluster);
    return taken;
  });
  return [...waves, [...left]];
}

const namesOf = (clusters: readonly ClusterState[]): string =>
  listOf(
    clusters.map(({ name }) => name!),
    5,
  );
const skipAdvice = `To go on regardless, add the name to ${annotations.skipClusters}.`;

export function halt(failing: readonly ClusterState[]): Hold {
  const { name } = failing[0]!.installed!.release;
  return {
    reason: 'RolloutHalted',
    message: `The rollout is halted, since ${name} fails on ${namesOf(failing)}. Publish a fix. If the fault is the cluster's own, ${annotations.skipClusters} lets the next wave have it.`,
  };
}

/** How the earlier waves' clusters stand, and the date at which time alone will change that. */
export function standingOf(
  number: number,
  earlier: readonly ClusterState[],
  soak: number,
  now: number,
): Omit<Wave, 'halted'> & { recheckAt?: number } {
  const installs = earlier.filter(isInstalled);
  const versions = installs.map(({ installed }) => {
    const { release, rendered } = installed!;
    return [
      `${release.name} ${rendered.replaces}`,
      { name: release.name, version: release.version, replaces: rendered.replaces },
    ] as const;
  });
  const wave = { number, earlier: installs.map(({ head }) => head!), versions: [...new Map(versions).values()] };

  const [failing, silent] = [earlier.filter(isFailing), earlier.filter(isSilent)];
  const unready = earlier.filter((cluster) => soakedAt(cluster, soak) === Infinity);
  if (failing.length > 0) return { ...wave, blocked: halt(failing) };
  if (silent.length > 0)
    return {
      ...wave,
      blocked: unanswered(
        number,
        silent.map(({ name }) => name!),
      ),
    };
  if (unready.length > 0)
    return {
      ...wave,
      blocked: { reason: 'WaitingForWave', message: `Wave ${number} waits for ${namesOf(unready)} to be ready.` },
    };

  const opensAt = Math.max(0, ...earlier.map((cluster) => soakedAt(cluster, soak)));
  if (opensAt <= now) return wave;
  const message = `Wave ${number} starts at ${timestamp(opensAt)}, if the waves before it stay healthy.`;
  return { ...wave, soaking: { reason: 'Soaking', message }, recheckAt: opensAt };
}

export function unanswered(wave: number, clusters: readonly string[]): Hold {
  return {
    reason: 'ClusterSilent',
    message: `Wave ${wave} waits for an answer from ${listOf(clusters, 5)}. ${skipAdvice}`,
  };
}

export function notReached({ number }: Wave, what: string): Hold {
  return { reason: 'WaitingForWave', message: `Wave ${number} waits for the waves before it to have ${what}.` };
}

/** Whether each cluster of the earlier waves has a version, or has gone beyond it. */
export function isReached({ versions }: Wave, to: Version, from: Version | undefined): boolean {
  // Versions do not always rise along a channel, so one that is no further than this cluster has proved nothing.
  const isBeyond = ({ version }: Version): boolean =>
    [to, from ?? to].every((other) => compare(version, other.version) > 0);
  return versions.every((each) => each.name === to.name || each.replaces === to.name || isBeyond(each));
}

/** Why a cluster of this wave may not go to a version yet. */
export function holdOnVersion(wave: Wave, to: Version, from: Version | undefined): Hold | undefined {
  return (
    wave.halted.get(to.name) ?? wave.blocked ?? (isReached(wave, to, from) ? wave.soaking : notReached(wave, to.name))
  );
}
