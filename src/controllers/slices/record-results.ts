import { ApiError, done, hold, mergeOutcomes, requeueAfter, Subject } from '../../index.js';
import type { Attempt, Context, Outcome, Written } from '../../index.js';
import { CelBudget } from '../../slices/cel.js';
import { recordAnnotations } from '../../slices/names.js';
import type { Instant, ObjectWrite } from './rules/entry-state.js';
import { jobRecords } from './rules/head-records.js';
import { nextRetry } from './rules/pacing.js';
import { afterWrite } from './rules/write-results.js';
import type { Removal, SetMemory, SetRun } from './set-run.js';

export interface RecordedSet extends SetRun {
  /** What the next run starts from. */
  readonly memory: SetMemory;
  /** Nothing is left to do but wait, so the sync is over. */
  readonly finished: boolean;
}

/**
 * Takes the results of the writes into the entries' states, and says when the set runs again. A run that has written is
 * followed at once by another, which sees what that has made possible.
 * For a set that is ending, the outcome is a plain `done` only when nothing is left, since that removes the finalizer.
 */
export class RecordResults extends Subject<Written<SetRun>, RecordedSet> {
  constructor(private readonly clock: () => Instant) {
    super('record results');
  }

  protected async handle({ attempts, ...before }: Written<SetRun>, context: Context): Promise<Outcome> {
    const clock = this.clock();
    const { entries, removals } = withResults(before, attempts, clock);
    const run = { ...before, entries };
    const { revision, kinds, plan, ending, head, remaining, emptyKinds = [] } = run;
    const isOver = ending && remaining?.size === 0 && attempts.length === 0 && !run.hold;
    if (isOver) return done;

    const isRecorded =
      emptyKinds.length === 0 && jobRecords(run) === (head.metadata.annotations?.[recordAnnotations.jobs] ?? null);
    const again = attempts.length > 0 || run.comparedStages !== undefined || !isRecorded;
    const cleared = [...emptyKinds, ...(ending ? (run.memory?.emptyKinds ?? []) : [])];
    const memory = { revision, kinds, plan, entries, removals, emptyKinds: cleared };
    // Some entry of a large failing set is always due, and retries that fail again are no part of a sync.
    const hasFailedAgain = ({ write, result }: Attempt<ObjectWrite>): boolean => {
      const { error, retry } = before.entries.get(write.id) ?? run.memory?.removals.get(write.id) ?? {};
      return error !== undefined && retry !== undefined && result.type !== 'written';
    };
    const finished =
      !run.unfinished && run.comparedStages === undefined && isRecorded && attempts.every(hasFailedAgain);
    const outcome = await this.emit({ ...run, memory, finished }, context);

    let wakeAt = again ? clock.now : (run.wakeAt ?? Infinity);
    for (const { dueAt } of ending ? [] : entries.values()) wakeAt = Math.min(wakeAt, dueAt);
    if (wakeAt < Infinity) return mergeOutcomes([outcome, requeueAfter(Math.max(0, wakeAt - clock.now))]);
    return ending ? hold(run.hold!.reason, run.hold!.message) : outcome;
  }
}

function withResults(
  run: SetRun,
  attempts: readonly Attempt<ObjectWrite>[],
  clock: Instant,
): Pick<SetMemory, 'entries' | 'removals'> {
  const entries = new Map(run.entries);
  const earlier = [...(run.memory?.removals ?? [])];
  // A new revision drops all backoffs. Within one, a removal is forgotten once `find leftovers` no longer finds its
  // object.
  const isCurrent = (id: string): boolean => run.remaining?.has(id) !== false || Boolean(entries.get(id)?.pending);
  const removals = new Map(run.memory?.revision === run.revision ? earlier.filter(([id]) => isCurrent(id)) : []);
  const budget = new CelBudget();

  for (const attempt of attempts) {
    const { write, result } = attempt;
    const state = run.ending ? undefined : entries.get(write.id);
    if (write.purpose === 'delete part' && result.type === 'failed') throw result.error;
    if (write.purpose === 'remove') removals.set(write.id, afterRemoval(removals.get(write.id), attempt, clock));
    if (state && !isRefusedHandover(attempt)) entries.set(write.id, afterWrite(state, write, result, clock, budget));
  }
  return { entries, removals };
}

function afterRemoval(last: Removal = {}, attempt: Attempt<ObjectWrite>, { now }: Instant): Removal {
  const { write, result } = attempt;
  const { nextOwner, user } = write;
  if (result.type === 'skipped') return last;
  if (result.type === 'stale') {
    const retry = nextRetry(last.retry, false, now);
    const error = retry.failures > 5 ? 'it keeps changing between being read and being deleted' : last.error;
    return { ...last, retry, error, handedOver: undefined };
  }
  // A cache that is behind may go on showing an object that had gone already.
  const retry = { failures: 0, at: now + 1000 };
  if (result.type === 'written')
    return nextOwner && result.object ? { handedOver: { ...nextOwner, object: result.object } } : { retry };
  if (isRefusedHandover(attempt))
    return { ...last, refusedOwners: [...(last.refusedOwners ?? []), nextOwner!.mark.set] };
  const denied = user !== undefined && ApiError.is(result.error, 401, 403);
  return { ...last, error: result.error.message, retry: nextRetry(last.retry, false, now), denied };
}

function isRefusedHandover({ write, result }: Attempt<ObjectWrite>): boolean {
  return Boolean(write.nextOwner && write.user) && result.type === 'failed' && ApiError.is(result.error, 403);
}
