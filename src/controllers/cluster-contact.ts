import type { ResourceSlice } from '../types/resource-slice.js';

/** Asks clusters now, for those who must not go by a stored status alone: that outlives its cluster, and a restart. */
export interface ClusterContact {
  /**
   * Asks the set's cluster for the status of each slice. True only if it has answered since the call began, and the answers
   * are what this head's status describes. That status may be a bad one: whether the set is ready is the caller's question.
   *
   * False after 5 s, and as soon as the cluster is known to be silent, the stored head says something else than this
   * one, or the signal aborts. Nothing announces that a later call would succeed, so the caller has to try again.
   */
  confirm(head: ResourceSlice, signal: AbortSignal): Promise<boolean>;
}
