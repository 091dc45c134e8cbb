import type { KubeObject } from '../../../types/object.js';
import type { Applied } from './managed-fields.js';

/** What was found for one entry. */
export interface Observation {
  /** The version in the cache, or '' for none, and the UID there. */
  readonly version: string;
  readonly uid?: string | undefined;
  /** The object, from the cache or the server. */
  readonly live?: Applied | undefined;
  /**
   * Why there is no answer. `backoff` means that a read is needed, and has to wait for the entry's retry, and `deferred`
   * that the run has no budget left for its overrides.
   */
  readonly unknown?: Error | 'unserved' | 'backoff' | 'deferred' | 'not looked for';
  /** The object's mark names a set that no longer exists. */
  readonly ownerGone?: boolean;
  /** The other sets that list the object. */
  readonly listings?: readonly { readonly set: string; readonly object: KubeObject }[];
  /** Whether this set lists it, which for the target of a Patch it need not. */
  readonly isListed?: boolean;
  /** The last state of a Job whose deletion the watch has just delivered. */
  readonly deletedJob?: KubeObject | undefined;
}
