import { ApiError, holdOf, isFailure, Port, Subject } from '../../index.js';
import type { Context, Hold, Outcome, Output } from '../../index.js';
import type { GatheredSet } from './set-run.js';

/** A run that a vertex has ended with an error or a hold. */
export interface StoppedSet extends Pick<GatheredSet, 'key' | 'head' | 'parts'> {
  readonly stoppedBy: Error | Hold;
}

/** Passes each set on, and tells `stopped` if any vertex after it fails or holds the run, so that the head says why. */
export class CatchStops extends Subject<GatheredSet> {
  readonly #stopped = new Port<StoppedSet>(this, 'stopped');
  readonly stopped: Output<StoppedSet> = this.#stopped;

  constructor() {
    super('catch errors and holds');
  }

  protected async handle(set: GatheredSet, context: Context): Promise<Outcome> {
    const outcome = await this.emit(set, context);
    const stoppedBy = isFailure(outcome) ? outcome.error : holdOf(outcome);
    // A conflict on the head is over by the next try.
    if (stoppedBy && !ApiError.is(stoppedBy, 409)) await this.#stopped.emit({ ...set, stoppedBy }, context);
    return outcome;
  }
}
