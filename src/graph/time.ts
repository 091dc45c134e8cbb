import { asyncScheduler, type SchedulerLike, type Subscription } from 'rxjs';

const { timeOrigin } = performance;

/** RxJS's timers on a monotonic clock, so that setting the system time moves no deadline. */
export const systemScheduler: SchedulerLike = {
  now: () => timeOrigin + performance.now(),
  schedule: asyncScheduler.schedule.bind(asyncScheduler),
};

/**
 * The date, for timestamps and certificates. The monotonic clock is no date: it ignores corrections of the system time,
 * and stands still while a machine is suspended. Any other scheduler is a test's, and its time is also the date.
 */
export function dateOn(scheduler: SchedulerLike): number {
  return scheduler === systemScheduler ? Date.now() : scheduler.now();
}

/** Node fires a longer timer at once. A requeue that is due later than this comes early instead. */
export const longestTimer = 2 ** 31 - 1;

export function after(delay: number, scheduler: SchedulerLike, work: () => void): Subscription {
  return scheduler.schedule(work, Math.min(Math.ceil(delay), longestTimer));
}

/** Resolves after the delay, or as soon as the signal aborts. */
export function sleep(delay: number, signal: AbortSignal, scheduler: SchedulerLike = systemScheduler): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const wake = (): void => {
      timer.unsubscribe();
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const timer = after(delay, scheduler, wake);
    signal.addEventListener('abort', wake);
  });
}

/** A delay that starts at `first` and doubles up to `max`, in milliseconds. */
export interface Backoff {
  readonly first: number;
  readonly max: number;
}

/** The delay at a step, counted from 1. */
export function delayAt({ first, max }: Backoff, step: number): number {
  return Math.min(max, first * 2 ** Math.min(step - 1, 64));
}
