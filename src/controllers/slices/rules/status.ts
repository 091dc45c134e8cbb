import { findCondition, setCondition, type Condition } from '../../../types/conditions.js';
import type { ResourceState, SliceStatus } from '../../../types/resource-slice.js';
import { isPodFault } from '../../../slices/pod-fault.js';
import type { ReadyReason, Summary } from '../../../slices/state.js';

/** How far one entry has come. Its error, if any, is held apart. */
export interface EntryStatus extends Omit<ResourceState, 'reconciliationError'> {
  /** What it is waiting for. */
  waiting?: string | undefined;
}

export interface OutlinedSlice {
  name: string;
  uid: string | undefined;
  generation: number | undefined;
  /** What the errors and states call each entry, by position. */
  entries: readonly string[];
  /** Written after the whole set's status has been. */
  annotations?: Record<string, string> | undefined;
}

/** Where a set's status goes, and what holds for the set as a whole. */
export interface Outline {
  /** The parts, then the head. */
  slices: readonly OutlinedSlice[];
  /** The entries that a transform has added. They count for the head's conditions alone. */
  added?: readonly string[] | undefined;
  /** Why the set is not ready whatever its entries say. */
  hold?: { reason: ReadyReason | (string & {}); message: string } | undefined;
  /** Worth a write that skips the throttle. */
  urgent: boolean;
  /** Another cluster is at work on the set, which counts as syncing. */
  delivering?: boolean | undefined;
}

/** The name under which the fold holds the outline, and errors of the set as a whole. No object has it. */
export const wholeSet = '';

/** How the error of an object that has left the set begins. */
export const removalError = 'cannot be removed: ';

export type SetStatus = EntryStatus | Outline;

/** What the status fold holds for one set. */
export interface SetSnapshot {
  readonly key: string;
  readonly revision: number;
  readonly syncing: boolean;
  readonly running: boolean;
  readonly errors: readonly { object: string; message: string }[];
  readonly states: ReadonlyMap<string, SetStatus>;
}

export const outlineOf = (snapshot: SetSnapshot): Outline | undefined =>
  snapshot.states.get(wholeSet) as Outline | undefined;

const statusLimits = { errorBytes: 1024, listedErrors: 10 };

/** One state for each entry. Errors share `budget` bytes evenly. */
export function resourceStates(snapshot: SetSnapshot, entries: readonly string[], budget: number): ResourceState[] {
  const errors = new Map(snapshot.errors.map(({ object, message }) => [object, message]));
  const share = Math.min(statusLimits.errorBytes, budget / entries.filter((name) => errors.has(name)).length);
  return entries.map((name) => {
    const { reconciled, ready, deleted } = (snapshot.states.get(name) ?? {}) as EntryStatus;
    const error = errors.get(name);
    if (error !== undefined) return { reconciliationError: truncate(error, share) };
    // Eno's own patches test for absent fields, so a false one is left out.
    return { ...(reconciled && { reconciled }), ...(ready && { ready }), ...(deleted && { deleted }) };
  });
}

/** `Ready` and `Syncing` for the whole set. Times carry over from what is stored. */
export function summarize(snapshot: SetSnapshot, stored: Summary, now: number): Summary {
  const { slices, added = [], hold, delivering } = outlineOf(snapshot)!;
  const entries = [...new Set([...slices.flatMap(({ entries }) => entries), ...added])];
  // A set stays ready during a repair. It does not become ready until its run has ended, since that may still prune.
  const wasReady =
    stored.observedGeneration === snapshot.revision && findCondition(stored.conditions, 'Ready')?.status === 'True';
  const ready = readyCondition(
    snapshot,
    entries,
    snapshot.errors,
    hold ?? (snapshot.syncing && !wasReady ? progressing : undefined),
  );
  const syncing =
    snapshot.syncing || delivering
      ? ({ status: 'True', reason: 'Syncing', message: 'Applying and pruning' } as const)
      : ({ status: 'False', reason: hold?.reason === 'Paused' ? 'Paused' : 'Idle' } as const);
  return withConditions(stored, snapshot.revision, now, [ready, { type: 'Syncing', ...syncing }]);
}

/** A part's own `Ready`, so that waiting on every slice of a set ends. */
export function summarizePart(
  snapshot: SetSnapshot,
  entries: readonly string[],
  stored: SliceStatus,
  generation: number,
  now: number,
): Summary {
  const own = new Set(entries);
  const errors = snapshot.errors.filter(({ object }) => own.has(object));
  return withConditions(stored, generation, now, [readyCondition(snapshot, entries, errors, undefined)]);
}

function withConditions(stored: Summary, observedGeneration: number, now: number, conditions: Condition[]): Summary {
  const stamp = (all: Condition[], condition: Condition): Condition[] =>
    setCondition(all, { ...condition, observedGeneration }, now);
  // Soaks and deadlines run from the time of `Ready`, so that time restarts with a new generation, and after a period
  // in which Weir could not observe the set.
  const isLapsed = ({ type, reason = '' }: Condition): boolean =>
    type === 'Ready' &&
    (stored.observedGeneration !== observedGeneration ||
      (unobservedReasons.has(reason) && reason !== conditions[0]!.reason));
  const standing = stored.conditions?.map((each) =>
    isLapsed(each) ? { ...each, lastTransitionTime: undefined } : each,
  );
  return { observedGeneration, conditions: conditions.reduce(stamp, standing ?? []) };
}

const unobservedReasons = new Set(['ClusterSilent', 'Paused', 'MissingParts']);

const progressing = { reason: 'Progressing', message: 'Applying and pruning' };

/** The message is one line, and then one for each of the first few errors. */
function readyCondition(
  snapshot: SetSnapshot,
  entries: readonly string[],
  errors: SetSnapshot['errors'],
  hold: Outline['hold'],
): Condition {
  const unready = (reason: string, message: string): Condition => ({ type: 'Ready', status: 'False', reason, message });
  const blocked = hold && hold.reason !== 'Progressing';
  if (errors.length > 0)
    return blocked
      ? unready(hold.reason, `${hold.message}. ${errorLines(errors)}`)
      : unready('Failed', errorLines(errors));

  const stateOf = (name: string): EntryStatus => (snapshot.states.get(name) ?? {}) as EntryStatus;
  const pending = entries.filter((name) => !stateOf(name).ready);
  if (hold && (blocked || pending.length === 0)) return unready(hold.reason, hold.message);
  if (pending.length === 0) return { type: 'Ready', status: 'True', reason: 'Ready', message: 'Every object is ready' };
  // While a run goes on the message stays the same, since under Eno's CRD each new one costs a write.
  if (snapshot.syncing) return unready(progressing.reason, progressing.message);

  const waiting = pending.filter((name) => stateOf(name).waiting);
  const first = waiting.find((name) => isPodFault(stateOf(name).waiting)) ?? waiting[0] ?? pending[0]!;
  const why = stateOf(first).waiting ? ` (${stateOf(first).waiting})` : '';
  const others = pending.length > 1 ? `, and for ${pending.length - 1} more` : '';
  const applied = !hold && pending.every((name) => stateOf(name).reconciled);
  return unready(
    applied ? 'NotReady' : 'Progressing',
    truncate(`Waiting for ${first}${why}${others}`, statusLimits.errorBytes),
  );
}

function errorLines(errors: SetSnapshot['errors']): string {
  const lines = errors
    .toSorted((a, b) => (a.object < b.object ? -1 : 1))
    .slice(0, statusLimits.listedErrors)
    .map(({ object, message }) => truncate(object ? `${object}: ${message}` : message, statusLimits.errorBytes));
  const total = `${errors.length} ${errors.length === 1 ? 'error' : 'errors'}`;
  return [
    errors.length > lines.length ? `${total}, of which the first ${lines.length} are:` : `${total}:`,
    ...lines,
  ].join('\n');
}

/** One line, of at most so many bytes as the server stores it. */
export function truncate(text: string, bytes: number): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  // The ellipsis takes 3 bytes. Go's JSON writes `<`, `>` and `&` as 6 bytes each, and `"` and `\` as 2.
  let [used, length] = [3, 0];
  for (const character of line) {
    used += /[<>&]/.test(character) ? 6 : Buffer.byteLength(character) + Number(/["\\]/.test(character));
    if (used > bytes) return `${line.slice(0, length)}...`;
    length += character.length;
  }
  return line;
}
