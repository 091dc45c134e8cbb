import type { Operator } from './operator.js';

/** A timer follows the monotonic clock and reaches only so far, so a wait for a date checks that date hourly. */
export const longestWait = 3600_000;

/**
 * When to look again at something that no watch tells of. The wait is a tenth of the time for which the hop has been
 * stopped, from 2 seconds to a minute.
 */
export function nextRecheck({ subscription, now }: Operator): number {
  const times = (subscription?.status?.conditions ?? [])
    .filter(({ type }) => type === 'InstallPlanPending' || type === 'InstallPlanFailed')
    .map(({ lastTransitionTime }) => Date.parse(lastTransitionTime ?? '') || now);
  const stoppedFor = times.length > 0 ? now - Math.max(...times) : 0;
  return now + Math.min(Math.max(stoppedFor / 10, 2000), 60_000);
}
