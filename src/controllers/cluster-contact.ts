import type { ResourceSlice } from '../types/resource-slice.js';

/**
 * Checks a set's stored status against its cluster. A stored status can be stale, since it outlasts both the cluster
 * and a restart of the hub.
 */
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
