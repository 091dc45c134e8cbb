import type { SchedulerLike } from 'rxjs';
import { atLeastOne } from './limits.js';
import { systemScheduler } from './time.js';

/** A rate limit that several queues can share. */
export class TokenBucket {
  readonly #interval: number;
  readonly #burst: number;
  readonly #scheduler: SchedulerLike;
  /** When the bucket will be full again, if nobody takes more. */
  #fullAt = -Infinity;

  constructor(options: { perSecond: number; burst: number; scheduler?: SchedulerLike }) {
    if (!(options.perSecond > 0)) throw new RangeError(`perSecond must be above 0, not ${options.perSecond}.`);
    this.#interval = 1000 / options.perSecond;
    this.#burst = atLeastOne(options.burst, 'burst');
    this.#scheduler = options.scheduler ?? systemScheduler;
  }

  /** Takes a token, and returns how many milliseconds to wait before using it. */
  reserve(): number {
    const now = this.#scheduler.now();
    this.#fullAt = Math.max(this.#fullAt, now) + this.#interval;
    return Math.max(0, this.#fullAt - this.#burst * this.#interval - now);
  }
}
