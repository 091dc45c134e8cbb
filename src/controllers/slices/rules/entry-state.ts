import { canonicalJson } from '../../../formats/digest.js';
import type { Write } from '../../../index.js';
import type { CelBudget } from '../../../slices/cel.js';
import type { Mark } from '../../../slices/mark.js';
import type { Entry } from '../../../slices/plan.js';
import { readinessOf } from '../../../slices/readiness.js';
import { timestamp } from '../../../types/object.js';
import { jobPhaseOf, type JobPhase } from './jobs.js';
import type { Applied } from './managed-fields.js';
import { describeFight, fightEndsAt, foundUndone, nextRepairAt, nextRetry, repaired } from './pacing.js';
import type { Repairs, Retry, Undoing } from './pacing.js';
import type { Search } from './refusals.js';
import type { EntryStatus } from './status.js';

/** One moment, in milliseconds. */
export interface Instant {
  /** Monotonic, for delays. */
  readonly now: number;
  readonly date: number;
}

/** A write for one object of a set, and what it is for. */
export type ObjectWrite = Write & {
  /** The identity of the object. */
  readonly id: string;
  readonly purpose:
    | 'apply'
    /** Settles who owns which fields, ahead of an apply. */
    | 'claim fields'
    /** Asks whether a refused manifest is valid by itself. */
    | 'validate'
    /** An update in place of a refused apply. */
    | 'update in place'
    /** The delete that comes before an object is made again. */
    | 'recreate'
    /** The set lets go of the object, which is deleted or loses its marks. */
    | 'remove'
    /** What a Patch asks for, which may be a delete. */
    | 'patch'
    | 'delete part';
  /** The set that a removed object passes to, and whether the object would otherwise have been kept. */
  readonly nextOwner?: { readonly mark: Mark; readonly kept: boolean };
  /** The sets that list a removed object, and have no account to take it with. */
  readonly skippedOwners?: readonly string[];
};

/** What an entry does next, when one write was not enough. */
export type NextStep =
  /** If an apply is refused even after an update in place, another round would end the same way. */
  | { readonly step: 'apply'; readonly isLastTry: boolean }
  | { readonly step: 'validate'; readonly refusal: Error }
  | { readonly step: 'update in place'; readonly refusal: Error; readonly search: Search }
  | { readonly step: 'recreate'; readonly refusal: Error; readonly validUntil: number };

/** What is remembered about one entry between runs. It is replaced, never edited. Losing it costs a few requests. */
export interface EntryState {
  readonly entry: Entry;
  readonly status: EntryStatus;
  /** Stays until another result takes its place, so it never blinks off during a retry. */
  readonly error?: string | undefined;
  /** The cached version, or '' for none, that was last compared. The result stands while that does, until `dueAt`. */
  readonly version?: string | undefined;
  readonly dueAt: number;
  /** Of the cached object that was last compared. */
  readonly uid?: string | undefined;
  /** This manifest has been applied, so a write is a repair and waits for no readiness group. */
  readonly applied: boolean;
  /** What the entry needs and has not had yet. */
  readonly pending?: ObjectWrite | 'kind not served' | 'not looked for' | undefined;
  /** The readiness group of a tombstone or a Patch has begun. Until then, the groups before it may yet create its object. */
  readonly hasTurn?: boolean | undefined;
  readonly next?: NextStep | undefined;
  /** The server's copy, for as long as the pending write rests on it and the cache may not have it. */
  readonly live?: Applied | undefined;
  /** Writes in a row that found the object changed. After one, the object is read from the server. */
  readonly conflicts: number;
  /** The digests of the differences that were left in the server's reply to the last apply. */
  readonly respelled?: ReadonlySet<string> | undefined;
  readonly retry?: Retry | undefined;
  /** When its reconcile interval next passes. */
  readonly rereadAt?: number | undefined;
  readonly repairs?: Repairs | undefined;
  /** When a tombstone's object began to wait for its finalizers. */
  readonly terminatingSince?: string | undefined;
  readonly job?: JobPhase | undefined;
  /** For a workload that is not ready: when its pods are next read, and what was last wrong with them. */
  readonly pods?: { readonly unreadySince: number; readonly readAt: number; readonly fault?: string } | undefined;
}

/** Continues from `last` if the entry is unchanged, and otherwise from its `stored` status, if one is given. */
export function initialState(entry: Entry, last: EntryState | undefined, stored: Entry['stored'] = {}): EntryState {
  const before = last?.entry.planned ?? last?.entry;
  if (last && before?.tombstone === entry.tombstone && canonicalJson(before.mark) === canonicalJson(entry.mark))
    return {
      ...ended(last, last.status, last.error),
      entry,
      version: undefined,
      retry: last.retry && { ...last.retry, at: 0 },
    };
  const { reconciliationError, ...status } = stored;
  const error = last?.error ?? (reconciliationError || undefined);
  return { entry, status, error, applied: Boolean(status.reconciled && !status.deleted), dueAt: 0, conflicts: 0 };
}

/** Whether the object is as this manifest asks, or was until a fight over it began. Pruning waits for this. */
export function isApplied({ status, pending, error, repairs }: EntryState): boolean {
  const isFighting = repairs !== undefined && error === describeFight(repairs);
  return !pending && (status.reconciled === true || isFighting);
}

/**
 * Whether the pending write creates an object that the entry has never had. That write depends only on the manifest, so
 * it stays valid while it waits.
 */
export function awaitsCreation({ entry, pending, applied, version, live, conflicts }: EntryState): boolean {
  const isAbsent = version === '' && !live && conflicts === 0;
  return typeof pending === 'object' && pending.purpose === 'apply' && !applied && isAbsent && !entry.overrides;
}

/** Until a workload has rolled out, its old pods may be running with rights that have left the set. */
export function holdsRights(states: Iterable<EntryState>): boolean {
  return [...states].some(({ entry, status }) => entry.rules.holdsRights && !status.ready);
}

export function dueBy(state: EntryState, time: number): EntryState {
  return { ...state, dueAt: Math.min(state.dueAt, time) };
}

/** Ends whatever writes were under way for the entry. */
export function ended(state: EntryState, status: EntryStatus, error?: string): EntryState {
  return { ...state, status, error, pending: undefined, next: undefined, live: undefined, conflicts: 0 };
}

function readyStatus({ status }: EntryState, { date }: Instant, since = status.ready ?? timestamp(date)): EntryStatus {
  return { reconciled: true, ready: since };
}

/** The object is as the entry wants it. It may still be unready. */
export function applied(last: EntryState, live: Applied, clock: Instant, budget: CelBudget): EntryState {
  const repairs = last.repairs && repaired(last.repairs, clock.now);
  const state = { ...last, applied: true, repairs, job: jobPhaseOf(live) };
  if (repairs && fightEndsAt(repairs) > clock.now)
    return dueBy(withError(state, describeFight(repairs), clock), fightEndsAt(repairs));

  const readiness = readinessOf(live, state.entry.checks, budget);
  if (readiness.ready)
    return ended({ ...state, retry: undefined, pods: undefined }, readyStatus(state, clock, readiness.since));
  const unready = { reconciled: true, waiting: readiness.why };
  // Other sets get the processor first. Until then the last answer stands.
  if (readiness.deferred) {
    const status = state.status.reconciled || state.error ? state.status : unready;
    return dueBy(ended(state, status, state.error), clock.now + 250);
  }
  if (readiness.failed && state.entry.checks.length > 0) return failed(state, readiness.why, clock);
  return ended({ ...state, retry: undefined }, unready);
}

/** The write is left pending, unless the entry has to wait for its retry. */
export function needs(state: EntryState, write: ObjectWrite, live: Applied | undefined, { now }: Instant): EntryState {
  return isBackingOff(state, now) ? dueBy(state, state.retry!.at) : { ...state, pending: write, live };
}

/** Counts one more repair. In a fight it is `postponed`, and the entry has the fight's error. */
export function pacedRepair(
  last: EntryState,
  live: Applied | undefined,
  how: Undoing,
  clock: Instant,
): { state: EntryState; postponed?: boolean } {
  if (isBackingOff(last, clock.now)) return { state: last };
  const repairs = foundUndone(last.repairs, live, how, clock.now);
  const state = { ...last, applied: true, repairs };
  const at = nextRepairAt(repairs);
  return at > clock.now
    ? { state: dueBy(withError(state, describeFight(repairs), clock), at), postponed: true }
    : { state };
}

/** There is no object and none is wanted, or the entry leaves it alone. */
export function absent(state: EntryState, clock: Instant): EntryState {
  return ended(state, { ...readyStatus(state, clock), deleted: true });
}

/** The entry's Job has finished, and has been deleted after its TTL. */
export function expired(state: EntryState, clock: Instant): EntryState {
  if (state.job === 'Complete') return ended(state, readyStatus(state, clock));
  const what =
    state.job === 'Failed' ? 'it failed and has been deleted' : 'it was deleted before Weir saw how it ended';
  return ended(state, { reconciled: true, waiting: `${what}; change its manifest to run it again` });
}

/** There is nothing to write until something else has happened. */
export function waiting(state: EntryState, why: string): EntryState {
  return ended(state, { waiting: why });
}

/** Sets the error, and schedules no retry. An entry that fails open counts as reconciled. */
function withError(state: EntryState, message: string, clock: Instant): EntryState {
  const { rules, checks, tombstone } = state.entry;
  const open = rules.failOpen && !(tombstone && rules.deletionStrategy === 'foreground');
  if (!open) return ended(state, {}, message);
  return ended(state, checks.length > 0 ? { reconciled: true, waiting: message } : readyStatus(state, clock));
}

/** The entry is compared again after its backoff. A failure within that time does not lengthen it. */
export function retried(state: EntryState, { now }: Instant, invalid = false): EntryState {
  const retry = isBackingOff(state, now) ? state.retry! : nextRetry(state.retry, invalid, now);
  return dueBy({ ...state, retry }, retry.at);
}

export function failed(state: EntryState, message: string, clock: Instant, invalid = false): EntryState {
  return retried(withError(state, message, clock), clock, invalid);
}

export function isBackingOff({ retry }: EntryState, now: number): boolean {
  return retry !== undefined && retry.at > now;
}
