import type { Syncable } from '../../graph/index.js';
import type { Metadata } from '../codec.js';

/** What a source keeps at hand about one resource on one cluster. */
export interface ResourceRecord {
  id: string;
  /** Rises with each change of the spec. 0 means unversioned: such a resource is sent whenever there is doubt. */
  version: number;
  /** The record stays until a status confirms the deletion. */
  deleting?: boolean | undefined;
  /** The hash of the last status of this version that was processed, not merely received. */
  statusHash?: string | undefined;
}

export type Outgoing<Spec> = { version: number; metadata?: Metadata } & ({ spec: Spec } | { deleting: true });

/** It is asked nothing before it has synced, and never for every resource at once. */
export interface SourceStore<Spec> extends Syncable {
  clusters(): Iterable<string>;
  list(cluster: string): Iterable<ResourceRecord>;
  find(cluster: string, id: string): ResourceRecord | undefined;
  /** Called just before each send. Undefined means that there is nothing to send for now. */
  read(
    cluster: string,
    id: string,
    signal: AbortSignal,
  ): Outgoing<Spec> | undefined | Promise<Outgoing<Spec> | undefined>;
  /**
   * Can forbid deleting resources that an agent has from this source and the store lacks. It is asked only once
   * the cluster has other resources, each with a processed status, and after a no not before `settle`. Default yes.
   */
  mayWithdraw?(cluster: string, ids: readonly string[], signal: AbortSignal): boolean | Promise<boolean>;
}

/** In milliseconds. */
export interface Pace {
  /** Until something unanswered is sent again. It doubles up to `probe`. Default 5 s. */
  retry: number;
  /** Between status resyncs, each of which also asks for a sign of life. Default 60 s. */
  probe: number;
  /** Until a cluster that answers nothing counts as silent. Default 30 s. */
  silence: number;
  /** For how long a cluster's resources must be settled before unknown ones are withdrawn. Default 15 s. */
  settle: number;
}

export const defaultPace: Pace = { retry: 5_000, probe: 60_000, silence: 30_000, settle: 15_000 };
