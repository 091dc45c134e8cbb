/** A failure. `vertex` names where it began. */
export interface Failure {
  readonly type: 'error' | 'terminal';
  readonly error: Error;
  readonly vertex?: string;
  /** Never present. It lets `step` tell an outcome from data at compile time. */
  readonly '~outcome'?: true;
}

/** Why work has stopped to wait for something, in words for a status. */
export interface Hold {
  /** One word, as the reason of a condition is. */
  readonly reason: string;
  readonly message: string;
}

/** How the work for one event ended. A queue retries an `error` with backoff, and gives up on a `terminal` one. */
export type Outcome =
  | { readonly type: 'done'; readonly hold?: Hold; readonly '~outcome'?: true }
  | { readonly type: 'requeue'; readonly after: number; readonly hold?: Hold; readonly '~outcome'?: true }
  | Failure;

/** Throw it for a failure that no retry can fix. The next event for the key still starts a run. */
export class TerminalError extends Error {
  override name = 'TerminalError';
}

export const done: Outcome = Object.freeze({ type: 'done' });

/** Shared, so that a synchronous path allocates no promise and can be recognised by identity. */
export const alreadyDone: Promise<Outcome> = Promise.resolve(done);

export function requeueAfter(milliseconds: number): Outcome {
  if (!(milliseconds >= 0)) throw new RangeError(`Cannot requeue after ${milliseconds} ms.`);
  return { type: 'requeue', after: milliseconds };
}

/** What a gate returns in place of passing its event on. Without `after`, only the key's next event ends the wait. */
export function hold(reason: string, message: string, { after }: { after?: number | undefined } = {}): Outcome {
  if (typeof reason !== 'string' || !/^[A-Za-z]\w{0,127}$/.test(reason) || typeof message !== 'string')
    throw new TypeError('A hold needs a reason of one word, such as ChangeFreeze, and then a message.');
  const why = { reason, message };
  return after === undefined ? { type: 'done', hold: why } : { ...(requeueAfter(after) as Requeue), hold: why };
}

type Requeue = Extract<Outcome, { type: 'requeue' }>;

export function holdOf(outcome: Outcome): Hold | undefined {
  return isFailure(outcome) ? undefined : outcome.hold;
}

/** The outcome of throwing `cause`. */
export function failed(cause: unknown): Failure {
  const error =
    cause instanceof Error ? cause : new Error(typeof cause === 'string' ? cause : 'Not an Error', { cause });
  return { type: error instanceof TerminalError ? 'terminal' : 'error', error };
}

export function isFailure(outcome: Outcome): outcome is Failure {
  return outcome.type === 'error' || outcome.type === 'terminal';
}

const rank = { done: 0, terminal: 1, requeue: 2, error: 3 };

/** Anything that a handler returns, short of an outcome, means done. */
export function asOutcome(value: unknown): Outcome {
  const outcome = value as Outcome | undefined;
  if (outcome?.type === 'requeue') return outcome.after >= 0 ? outcome : failed('A requeue needs a delay in `after`.');
  if (!outcome || !isFailure(outcome)) return outcome?.type === 'done' && outcome.hold ? outcome : done;
  return outcome.error instanceof Error ? outcome : failed('A failure needs an Error in `error`.');
}

/**
 * What siblings' outcomes mean together: an error, else the earliest requeue, else a terminal error, else done.
 * Short of a failure, it carries the first hold.
 */
export function mergeOutcomes(outcomes: readonly Outcome[]): Outcome {
  const merged = outcomes.reduce((best, next) => {
    if (best.type === 'requeue' && next.type === 'requeue') return next.after < best.after ? next : best;
    return rank[next.type] > rank[best.type] ? next : best;
  }, done);
  const first = outcomes.map(holdOf).find(Boolean);
  return !first || isFailure(merged) ? merged : { ...merged, hold: first };
}

/** Merges two pending outcomes. Neither rejects, as no `notify` does. */
export function both(first: Promise<Outcome>, second: Promise<Outcome>): Promise<Outcome> {
  if (first === alreadyDone) return second;
  return second === alreadyDone ? first : Promise.all([first, second]).then(mergeOutcomes);
}
