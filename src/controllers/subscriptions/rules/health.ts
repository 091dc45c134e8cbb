import type { ClusterServiceVersion } from '../../../types/olm/index.js';
import { Refusal } from '../../../olm/refusal.js';
import type { Installed, Operator } from './operator.js';

export interface InstallTimeouts {
  /** How long an operator may take to become ready, in milliseconds, before it counts as failed. */
  readonly install: number;
  /** How long a failure has to last before a later hop is tried, so that a passing fault skips no version. */
  readonly failure: number;
}

export const defaultTimeouts: InstallTimeouts = { install: 5 * 60_000, failure: 10_000 };

/** How an installed release is doing on one cluster. */
export interface Health {
  readonly failure?: Refusal;
  /** Whether the next hop may start. */
  readonly settled: boolean;
  /** The date at which time alone will change the above. */
  readonly recheckAt?: number;
}

const overdue = new Set(['InstallCheckFailed', 'ComponentUnhealthy']);

export function csvOf({ csvs }: Pick<Operator, 'csvs'>, name: string): ClusterServiceVersion | undefined {
  return csvs.find(({ metadata }) => metadata.name === name);
}

/** Whether `Succeeded` is in its history of phases, whatever its phase is now. */
export function hasSucceeded(csv: ClusterServiceVersion | undefined): boolean {
  return csv?.status?.conditions?.some(({ phase }) => phase === 'Succeeded') ?? false;
}

/** Whether a cluster has, or has had, every object of its version. A later repair or change of config is no new install. */
export function isApplied(
  operator: Pick<Operator, 'csvs'>,
  { name, installed }: { name: string | undefined; installed?: Pick<Installed, 'release' | 'state'> | undefined },
): boolean {
  if (!installed) return false;
  return installed.state.applied || (!name && hasSucceeded(csvOf(operator, installed.release.name)));
}

/**
 * Times run from the ClusterServiceVersion's last change of phase and the set's last change of readiness, so they outlast
 * a restart, and each revision has its full time.
 */
export function healthOf(
  operator: Operator,
  cluster: string | undefined,
  { release, state }: Installed,
  timeouts: InstallTimeouts,
): Health {
  const { now } = operator;
  const csv = csvOf(operator, release.name);
  const { phase, reason = '', lastTransitionTime } = csv?.status ?? {};
  const since = lastTransitionTime ? Date.parse(lastTransitionTime) : now;
  // A fleet's ClusterServiceVersion speaks for all of its clusters, and one of those may never answer.
  const succeeded = cluster ? state.ready : hasSucceeded(csv);
  if (state.ready || !state.current) return { settled: succeeded };

  const detail = (state.errors.join('; ') || state.message).replace(/\.$/, '');
  const failed = (why: string, message: string): Health => {
    const movesOnAt = Math.max(phase === 'Failed' ? since : now, state.since ?? 0) + timeouts.failure;
    const failure = new Refusal(why, message);
    return movesOnAt <= now ? { failure, settled: true } : { failure, settled: succeeded, recheckAt: movesOnAt };
  };
  if (state.reason === 'ClusterSilent') {
    return {
      settled: false,
      failure: new Refusal(state.reason, `${release.name} is unconfirmed: ${detail}; check that cluster's agent.`),
    };
  }
  if (state.reason === 'Failed') {
    return failed(
      'InstallComponentFailed',
      `${release.name} is not fully installed: ${detail}; fix that, and Weir carries on.`,
    );
  }
  if (!state.applied) return { settled: succeeded };

  const ofSet = state.since === undefined ? undefined : state.since + timeouts.install;
  const ofCsv =
    phase === 'Failed' && overdue.has(reason) ? now : (phase === 'Installing' ? since : now) + timeouts.install;
  // On a fleet the phase may be due to another cluster.
  const deadline = cluster ? (ofSet ?? ofCsv) : Math.max(ofCsv, ofSet ?? 0);
  if (deadline > now) return { settled: succeeded, recheckAt: deadline };
  return failed(
    hasSucceeded(csv) ? 'ComponentUnhealthy' : 'InstallCheckFailed',
    `${release.name} has not become ready: ${detail}; look at its pods' events and logs.`,
  );
}
