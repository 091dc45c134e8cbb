import { ApiError, type WriteResult } from '../../../index.js';
import type { CelBudget } from '../../../slices/cel.js';
import { isKept } from '../../../slices/kept.js';
import { markOf } from '../../../slices/mark.js';
import { afterPatch } from './compare-patch.js';
import { differences } from './drift.js';
import { absent, applied, failed } from './entry-state.js';
import type { Instant, EntryState, NextStep, ObjectWrite } from './entry-state.js';
import { condense, type Applied } from './managed-fields.js';
import {
  afterRefusal,
  failsOnlyBecauseItExists,
  isAlreadyExists,
  isInvalid,
  mayBeMergeConflict,
  namesImmutableField,
  startSearch,
} from './refusals.js';
import { mergeEntry } from './writes.js';

const mostConflicts = 5;
/** For how many milliseconds a dry run counts, as when a gate holds the delete. */
const dryRunLife = 30_000;

/** Whether the entry's next write follows at once, so that the stages after it have to wait for another run. */
export function needsFollowUp({ purpose, verb }: ObjectWrite, result: WriteResult): boolean {
  if (purpose === 'remove' || purpose === 'patch' || purpose === 'delete part') return false;
  if (purpose !== 'apply') return true;
  if (result.type !== 'failed') return false;
  return isAlreadyExists(result.error) || (verb !== 'create' && ApiError.is(result.error, 422));
}

/** The entry's state after its pending write. It stays pending if another write has to follow. */
export function afterWrite(
  state: EntryState,
  write: ObjectWrite,
  result: WriteResult,
  clock: Instant,
  budget: CelBudget,
): EntryState {
  if (result.type === 'skipped') return state;
  const isStale = provesStale(write, result);
  if (isStale && state.conflicts < mostConflicts) return { ...state, conflicts: state.conflicts + 1, live: undefined };
  if (isStale || result.type === 'stale')
    return failed(state, 'it keeps changing between being read and being written', clock);
  if (result.type === 'failed') return afterFailure(state, write, result.error, clock);

  const live = result.object && condense(result.object);
  if (write.purpose === 'remove' && (!live || write.verb === 'patch')) return absent(state, clock);
  if (write.purpose === 'patch' && write.verb === 'patch') return lookAgain(afterPatch(state, live!, clock, budget));
  if (write.purpose === 'patch' && !live) return absent(state, clock);
  // Compared again: the object is still being deleted, or the write was only a step on the way.
  const isLastTry = write.purpose === 'update in place';
  if (write.purpose !== 'apply' || !live) return { ...state, next: live && { step: 'apply', isLastTry }, live };

  const left = state.entry.rules.createOnly ? [] : differences(live, state.entry.manifest, true);
  const respelled = left.length > 0 ? new Set(left.map(({ digest }) => digest)) : undefined;
  const { uid, resourceVersion: version } = live.metadata;
  return lookAgain(applied({ ...state, respelled, uid, version }, live, clock, budget));
}

/** Overrides may ask for something else of the object that they have just made. */
function lookAgain(state: EntryState): EntryState {
  return state.entry.overrides ? { ...state, version: undefined } : state;
}

/**
 * Whether the result shows that the comparison used a stale object: the server has another version, has one where none
 * was seen, or has none where one was. A dry-run create succeeds only if there is none.
 */
function provesStale({ verb, purpose, dryRun }: ObjectWrite, result: WriteResult): boolean {
  if (result.type === 'failed') return !dryRun && isAlreadyExists(result.error);
  if (result.type !== 'written') return result.type === 'stale';
  return dryRun === true || (verb === 'patch' && purpose !== 'remove' && !result.object);
}

function afterFailure(state: EntryState, write: ObjectWrite, error: Error, clock: Instant): EntryState {
  const { next, live } = state;
  const step = live && stepAfter(state, live, write, error, clock);
  if (step) return { ...state, next: step };

  // The refusal of the apply is the one that the author of the manifest can act on.
  const refusal = next && 'refusal' in next && next.step !== 'recreate' ? next.refusal : error;
  const blocksRecreate = write.purpose === 'validate' && mayRecreate(state, refusal);
  const message = blocksRecreate
    ? `it has to be made again, and stays as it is since the server refuses the new one: ${error.message}`
    : refusal.message;
  return failed(state, message, clock, isInvalid(refusal));
}

/**
 * The server refuses an apply for what the manifest says, or for what it is merged with. A dry-run create tells which.
 * Only a manifest that is valid by itself is worth deleting the object for, or dropping one of its fields.
 */
function stepAfter(
  state: EntryState,
  live: Applied,
  write: ObjectWrite,
  error: Error,
  { now }: Instant,
): NextStep | undefined {
  const { next, entry } = state;
  if (next?.step === 'update in place') {
    const search = afterRefusal(next.search, error);
    return search && { ...next, search };
  }
  if (next?.step === 'validate') {
    const { refusal } = next;
    if (!failsOnlyBecauseItExists(error)) return undefined;
    if (mayRecreate(state, refusal)) return { step: 'recreate', refusal, validUntil: now + dryRunLife };
    const { hash = entry.mark.hash } = markOf(live) ?? {};
    const search = startSearch(refusal, mergeEntry(state, live, []).extras, hash !== entry.mark.hash);
    return { step: 'update in place', refusal, search };
  }
  // A policy may refuse the object as it is. An update makes the same claim, and carries the new manifest too.
  if (write.purpose === 'claim fields' && entry.rules.force)
    return { step: 'update in place', refusal: error, search: startSearch(error, [], true) };
  if (next?.step === 'apply' && next.isLastTry) return undefined;
  const mayMerge = write.verb === 'apply' && entry.rules.force && mayBeMergeConflict(error);
  const isWorthAsking = write.purpose === 'apply' && (mayMerge || mayRecreate(state, error));
  return isWorthAsking ? { step: 'validate', refusal: error } : undefined;
}

function mayRecreate({ entry }: EntryState, refusal: Error): boolean {
  return entry.rules.recreate && !isKept(entry.manifest) && namesImmutableField(refusal);
}
