import type { ObjectHealth } from '../types/health.js';

/** Tells the live page how a controller's objects are doing. It is asked only while the page is open, and must change nothing. */
export interface HealthSource {
  /** The queues that it speaks for. The page then makes no rows of its own from their keys. */
  readonly queues: readonly string[];
  objects(): readonly ObjectHealth[];
  /** For a hub: each cluster, with what is delivered to it. */
  clusters?(): readonly ObjectHealth[];
  /** The keys whose runs explain an object. */
  keysOf(object: ObjectHealth): readonly { queue: string; key: string }[];
}
