import type { Graph } from '../graph/graph.js';
import { RetryQueue } from '../graph/retry-queue.js';
import type { Syncable } from '../graph/vertex.js';
import type { LeaderElection } from '../kube/lease.js';
import type { Reply } from './http.js';

/** A standby counts as ready, unless it cannot read the Lease and so could never take over. */
export function notReady(unsynced: readonly Syncable[], election: LeaderElection | undefined): string[] {
  const caches = unsynced.map(({ name, problem }) => `waiting for ${name}${problem ? `: ${problem}` : ' to sync'}`);
  return election?.problem ? [...caches, `waiting for the Lease ${election.name}: ${election.problem}`] : caches;
}

/** Every request has a deadline, so a server that is down makes runs fail, not hang. A restart would not help there. */
export function stuckRuns(graph: Graph, stuckAfter: number): string[] {
  return graph
    .vertices()
    .filter((vertex) => vertex instanceof RetryQueue)
    .flatMap((queue) => queue.active().map((run) => ({ ...run, queue: queue.id })))
    .filter(({ elapsed }) => elapsed >= stuckAfter)
    .map(({ queue, key, elapsed }) => `${queue} has been running ${key} for ${Math.round(elapsed / 1000)} s`);
}

export function probeReply(faults: readonly string[]): Reply {
  return faults.length === 0 ? { body: 'ok\n' } : { status: 503, body: `${faults.join('\n')}\n` };
}
