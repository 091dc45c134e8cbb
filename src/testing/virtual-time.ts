import { VirtualAction, VirtualTimeScheduler, type SchedulerLike } from 'rxjs';

/**
 * A scheduler whose clock moves only when told to. Unlike RxJS's own, it lets promises settle between timers, as real
 * time does. It works with any test runner, since it replaces no global.
 */
export class VirtualTime implements SchedulerLike {
  readonly #clock = new VirtualTimeScheduler(VirtualAction);
  readonly schedule: SchedulerLike['schedule'] = this.#clock.schedule.bind(this.#clock);

  now(): number {
    return this.#clock.frame;
  }

  /** Lets pending promises settle, then moves the clock, running each timer on the way at its own time. */
  async advance(milliseconds = 0): Promise<void> {
    const end = this.now() + milliseconds;
    await settle();
    for (let due = this.#nextTimer(); due <= end; due = this.#nextTimer()) {
      this.#clock.maxFrames = due;
      this.#clock.flush();
      await settle();
    }
    this.#clock.frame = end;
  }

  /** Work that takes this long in virtual time. */
  sleep(milliseconds: number): Promise<void> {
    return new Promise((resolve) => this.schedule(() => resolve(), milliseconds));
  }

  /** How many timers are set. */
  get timers(): number {
    return this.#clock.actions.length;
  }

  #nextTimer(): number {
    return this.#clock.actions[0]?.delay ?? NaN;
  }
}

/** Two turns of the event loop, because a busy queue gives up one. */
async function settle(): Promise<void> {
  await new Promise(setImmediate);
  await new Promise(setImmediate);
}
