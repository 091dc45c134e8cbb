import type { CelBudget } from '../../../slices/cel.js';
import { markOf } from '../../../slices/mark.js';
import type { KubeObject } from '../../../types/object.js';
import { comparePatch } from './compare-patch.js';
import { compareObject } from './comparison.js';
import { isGone, needsOperator } from './deletion.js';
import { absent, applied, dueBy, expired, failed, needs, pacedRepair, retried, waiting } from './entry-state.js';
import type { Instant, EntryState } from './entry-state.js';
import { jobPhaseOf } from './jobs.js';
import type { Observation } from './observation.js';
import { markWrite, removalWrite, writeFor } from './writes.js';

/** The entry's state given its object. Whatever it needs is left in `pending`, whether or not that may be written yet. */
export function compareEntry(last: EntryState, seen: Observation, clock: Instant, budget: CelBudget): EntryState {
  const state = resetForComparison(last, seen, clock);
  const { tombstone, patch, rules } = state.entry;
  if (seen.unknown instanceof Error) return failed(state, seen.unknown.message, clock);
  if (seen.unknown === 'backoff') return dueBy(state, state.retry!.at);
  if (seen.unknown === 'deferred') return dueBy(state, clock.now + 250);
  if (seen.unknown === 'not looked for') return { ...state, pending: seen.unknown };
  if (seen.unknown)
    return tombstone || rules.disabled || patch?.deletes
      ? absent(state, clock)
      : { ...state, pending: 'kind not served' };
  if (tombstone && !rules.disabled && !seen.live && !state.hasTurn && !state.status.deleted)
    return { ...state, pending: 'not looked for' };
  if (patch) return rules.disabled ? absent(state, clock) : comparePatch(state, seen, clock, budget);
  if (rules.disabled) return compareDisabled(state, seen, clock);
  return tombstone ? compareTombstone(state, seen, clock) : compareWanted(state, seen, clock, budget);
}

/** How often an object is read that has no marks, and so is in no watch. */
const pollInterval = 30_000;

function resetForComparison(last: EntryState, { version, uid }: Observation, { now }: Instant): EntryState {
  const { rules, patch, overrides } = last.entry;
  const interval = rules.interval ?? (patch || (overrides && rules.disabled) ? pollInterval : undefined);
  const isAhead = last.rereadAt !== undefined && last.rereadAt > now;
  // The jitter keeps the entries of one set from being read at the same moment.
  const rereadAt = isAhead ? last.rereadAt : interval && now + interval * (1 + Math.random() / 10);
  // An object that has been deleted or made again is worth a new try at once.
  const retry = last.retry && uid !== last.uid ? { ...last.retry, at: 0 } : last.retry;
  const dueAt = rereadAt ?? Infinity;
  const { next: step } = last;
  const next = step?.step === 'recreate' && now > step.validUntil ? { ...step, step: 'validate' as const } : step;
  return { ...last, next, version, uid, rereadAt, retry, dueAt, pending: undefined, terminatingSince: undefined };
}

function compareWanted(last: EntryState, seen: Observation, clock: Instant, budget: CelBudget): EntryState {
  const { live, deletedJob } = seen;
  const comparison = compareObject(last.entry, live, { ...seen, respelled: last.respelled, wasApplied: last.applied });
  if (comparison.type === 'applied') return applied(last, live!, clock, budget);
  if (comparison.type === 'conflict') return failed(last, comparison.message, clock);

  const state = withFinalPhase(last, live?.metadata.deletionTimestamp ? live : deletedJob);
  if (state.job && (!live || comparison.type === 'terminating')) return expired(state, clock);
  if (comparison.type === 'terminating') return waitUntilGone(state, seen, clock);

  const drift = comparison.type === 'write' ? comparison.drift : undefined;
  const isOverride = comparison.type === 'write' && comparison.overridden;
  const paced =
    state.applied || drift || isOverride
      ? pacedRepair(state, live, isOverride ? 'overrides' : drift, clock)
      : { state };
  if (paced.postponed) return paced.state;
  const write =
    comparison.type === 'mark'
      ? markWrite(live!, state.entry.mark, 'apply')
      : writeFor(paced.state, live, drift !== undefined);
  return needs(paced.state, write, live, clock);
}

/** A Job that is deleted before it has finished did not get its run, and so loses its record. */
function withFinalPhase(state: EntryState, deleted: KubeObject | undefined): EntryState {
  if (!deleted || markOf(deleted)?.hash !== state.entry.mark.hash) return state;
  const phase = jobPhaseOf(deleted);
  return { ...state, job: phase === 'Started' ? undefined : phase };
}

function compareTombstone(state: EntryState, seen: Observation, clock: Instant): EntryState {
  const { live, ownerGone, listings = [] } = seen;
  const { mark } = state.entry;
  if (!live) return absent(state, clock);
  const terminatingSince = live.metadata.deletionTimestamp;
  if (terminatingSince) {
    const next = isGone(live, mark) ? absent(state, clock) : waitUntilGone(state, seen, clock);
    // Only a watch would tell when it has gone.
    return seen.version && needsOperator(live) ? { ...next, terminatingSince } : next;
  }
  const owner = (ownerGone ? undefined : markOf(live)?.set) ?? listings[0]?.set;
  if (owner && owner !== mark.set)
    return failed(state, `it belongs to the set ${owner}, so this tombstone does not delete it`, clock);
  return needs(state, removalWrite(live, false), live, clock);
}

/** Nothing but Weir's own marks is touched. They come off, or the object would be pruned along with its entry. */
function compareDisabled(state: EntryState, { live }: Observation, clock: Instant): EntryState {
  const isMarked = live !== undefined && markOf(live)?.set === state.entry.mark.set;
  return isMarked ? needs(state, removalWrite(live, true), live, clock) : absent(state, clock);
}

/** No watch tells of an object that has no label, so that one is read again after a while. */
function waitUntilGone(state: EntryState, { version }: Observation, clock: Instant): EntryState {
  const next = waiting(state, 'it is being deleted');
  return version ? next : retried(next, clock);
}
