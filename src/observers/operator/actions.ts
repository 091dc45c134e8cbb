import { ApiError, observer, requeueAfter, type Context, type Outcome, type TypedObserver } from '../../index.js';
import type { Action } from '../../olm/operator/changes.js';

type Named<Name> = Extract<Action, { action: Name }>;

/** A typed observer for one of a decision's actions. */
export function onAction<Name extends Action['action']>(
  name: Name,
  act: (action: Named<Name>, context: Context) => Promise<Outcome | void>,
): TypedObserver<Named<Name>> {
  const matches = (value: unknown): value is Named<Name> => (value as Partial<Action>).action === name;
  return observer({ name, matches }, (action, context) => unlessOutdated(act(action, context)));
}

/** What a write means when the object has changed since the decision: decide again, once the cache has caught up. */
const decideAgain = requeueAfter(50);

/** What it means when the server shows something that a cache has yet to. Its event will start a run sooner. */
export const awaitCache = requeueAfter(2000);

export function unlessOutdated(write: Promise<Outcome | void>): Promise<Outcome | void> {
  return write.catch((error: unknown) => {
    if (error instanceof ApiError && error.reason === 'Conflict') return decideAgain;
    throw error;
  });
}
