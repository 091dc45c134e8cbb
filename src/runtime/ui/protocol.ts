import type { GraphDescription } from '../../graph/index.js';
import type { Health, ObjectHealth } from '../../types/health.js';
import type { Explanation, Listing } from './inspector.js';

// What `/state` answers with. The page's scripts are checked against these types.

/** What the address of the page holds after its `#`, and what the page sends on to `/state`. */
export interface Choice {
  view?: string;
  /** The `id` of a row. */
  object?: string;
  search?: string;
  health?: string;
  kind?: string;
  /** How many rows to list. */
  limit?: string;
  queue?: string;
  key?: string;
  run?: string;
}

export interface Row extends Omit<ObjectHealth, 'messages' | 'children'> {
  /** `Kind/namespace/name`, and then `@cluster` for an object that is on one. */
  readonly id: string;
  /** The cluster of the fleet that it is on. */
  readonly on?: string | undefined;
  readonly cause?: string | undefined;
}

/** The first rows of a list, worst first. */
export interface Rows<R = Row> {
  readonly rows: readonly R[];
  readonly total: number;
}

export interface Branch extends Row {
  readonly messages: readonly string[];
  readonly children: Rows<Branch>;
}

export type Picked =
  | { readonly type: 'found'; readonly object: Branch; readonly above: readonly Row[]; readonly why: Explanation[] }
  /** `key` is one that has run, and that no row stands for. */
  | { readonly type: 'gone' | 'not found' | 'not known yet' | 'key'; readonly id: string; readonly why: Explanation[] };

export interface Rollout extends Row {
  readonly messages: readonly string[];
  /** How many clusters have each version, and on how many of those it is ready. */
  readonly versions: readonly { version: string; clusters: number; ready: number }[];
}

export interface State extends GraphDescription {
  now: number;
  /** The date, for ages. */
  date: number;
  leading: boolean;
  /** Present while the controller cannot vouch for its caches. */
  stale?: { age: number; cause: string } | undefined;
  waitingFor: { name: string; problem: string | undefined }[];

  objects: Rows & { kinds: string[] };
  /** Of the objects that are listed when nothing is asked for. */
  counts: Record<Health, number>;
  picked?: Picked | undefined;
  /** Present on a hub. Only the fleet's own view gets rows. */
  fleet?: { clusters: Rows<Branch>; rollouts: Rows<Rollout>; silent: number } | undefined;

  /** The vertices in the picture. */
  shown: string[];
  picture?: string | undefined;
  /** The keys that have run lately. The views of objects and of the fleet do without them. */
  listing?: Listing | undefined;
  explanation?: Explanation | undefined;
}
