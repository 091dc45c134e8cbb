import type { SchedulerLike } from 'rxjs';
import type { Context } from './context.js';
import { failed, type Outcome } from './outcome.js';
import { after } from './time.js';

export class DeadlineError extends Error {
  override name = 'DeadlineError';
}

/**
 * Aborts the context at the deadline, and still waits for the work to settle. Work that was aborted may have stopped
 * half way without saying so, so it counts as an error however it ends.
 */
export async function withDeadline(
  deadline: number,
  context: Context,
  scheduler: SchedulerLike,
  work: () => Promise<Outcome>,
): Promise<Outcome> {
  let late: DeadlineError | undefined;
  const timer = after(deadline, scheduler, () => {
    late = new DeadlineError(`Not finished within ${deadline} ms.`);
    context.abort(late);
  });
  const outcome = await work();
  timer.unsubscribe();
  return late ? failed(late) : outcome;
}
