import type { Hold, Kind } from '../../index.js';
import type { Plan } from '../../slices/plan.js';
import type { SetContent } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { Instant, EntryState, ObjectWrite } from './rules/entry-state.js';
import type { Leftover } from './rules/deletion.js';
import type { Retry } from './rules/pacing.js';

// The events of the slice graph. Each vertex adds to the one that it gets, and none edits it.

/** A set, as the cache has it. */
export interface GatheredSet extends Instant {
  readonly key: string;
  readonly head: ResourceSlice;
  /** The parts that the head lists and that exist. */
  readonly parts: readonly ResourceSlice[];
  /** The head is being deleted, or has gone to another cluster, so all that the set owns here has to go. */
  readonly ending: boolean;
  /** The head was deleted with `--cascade=orphan`. */
  readonly orphaning: boolean;
  /** The user that the set acts as, if not Weir, or why that is not known. */
  readonly user: string | Error | undefined;
  /** Undefined on this process's first run of the set. */
  readonly memory: SetMemory | undefined;
}

/** One version of what the set's author asks for. */
export interface Revision {
  /** Equal for as long as the head and its parts ask for the same. */
  readonly intent: unknown;
  readonly content: SetContent;
  /** There are transforms, and the content has skipped them. The objects' marks then know better than its entries. */
  readonly untransformed?: boolean;
  /** When it was first seen. Undefined if the last process had already finished with it. */
  readonly seenAt: number | undefined;
}

export interface AssembledSet extends GatheredSet {
  readonly revision: Revision;
}

export interface ServedKind {
  /** In another version than the one asked for, if only that is served. */
  readonly kind: Kind;
  readonly namespaced: boolean;
}

/** Undefined for a kind that is served in no version, which therefore has no objects. An error leaves that open. */
export type WatchedKind = ServedKind | Error | undefined;

export interface WatchedSet extends AssembledSet {
  /** Every kind of which the set may own objects, by id. */
  readonly kinds: ReadonlyMap<string, WatchedKind>;
}

export interface SetRun extends WatchedSet {
  readonly plan: Plan;
  readonly entries: ReadonlyMap<string, EntryState>;
  readonly stages: readonly (readonly ObjectWrite[])[];
  /** How many of the plan's stages have been compared, if not all. A large set takes several runs. */
  readonly comparedStages?: number | undefined;
  /** What is still to be removed, by identity or kind, with any error. Undefined if it is too early to prune. */
  readonly remaining?: ReadonlyMap<string, string | undefined> | undefined;
  /** The recorded kinds of which the server has just listed nothing that the set has to remove. */
  readonly emptyKinds?: readonly string[] | undefined;
  /** Why the set is not ready, whatever its entries say. */
  readonly hold?: Hold | undefined;
  /** The run has more to do in a moment, so the set is still syncing when it ends. */
  readonly unfinished?: boolean | undefined;
  /** When to run again, apart from the times of the entries. */
  readonly wakeAt?: number | undefined;
}

/** What a run leaves for the next. */
export interface SetMemory extends Pick<SetRun, 'revision' | 'kinds' | 'plan' | 'entries'> {
  readonly emptyKinds: readonly string[];
  /** By identity. */
  readonly removals: ReadonlyMap<string, Removal>;
}

/** How letting go of one object has gone so far. */
export interface Removal {
  readonly error?: string | undefined;
  readonly retry?: Retry;
  /** The set's account may not remove it. */
  readonly denied?: boolean;
  /** The sets that list it, and whose accounts may not write it. */
  readonly refusedOwners?: readonly string[] | undefined;
  /** It has just passed to another set, which may have been deleted at that very moment. */
  readonly handedOver?: Leftover | undefined;
}
