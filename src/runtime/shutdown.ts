import { setMaxListeners } from 'node:events';
import type { SchedulerLike } from 'rxjs';
import { onAbort } from '../graph/lazy-abort.js';
import { sleep } from '../graph/time.js';
import type { Shutdown } from '../graph/vertex.js';

/** Keys that still wait after this long are left to the next leader, whose first list holds them all. */
const backlogGrace = 1000;

/** How long aborted work is waited for. It is less than the 5 s between losing a Lease and the next leader's start. */
const abortGrace = 2000;

interface Limits {
  /** Milliseconds until running work is aborted. */
  grace: number | undefined;
  /** Aborts it sooner. */
  lost: AbortSignal;
  scheduler: SchedulerLike;
}

/** Runs a shutdown within its time limits. Resolves with false if work goes on after it was aborted. */
export async function shutDown(
  { grace = 25_000, lost, scheduler }: Limits,
  complete: (shutdown: Shutdown) => Promise<void>,
): Promise<boolean> {
  const [hurry, abort, over] = [new AbortController(), new AbortController(), new AbortController()];
  const wait = (milliseconds: number): Promise<void> => sleep(milliseconds, over.signal, scheduler);
  // Every vertex adds a listener to this signal.
  setMaxListeners(0, abort.signal);
  onAbort(lost, () => abort.abort(lost.reason));
  void wait(backlogGrace).then(() => hurry.abort());
  void wait(grace).then(() => abort.abort(new Error('The manager is stopping.')));
  const outlasted = new Promise<void>((resolve) => onAbort(abort.signal, resolve)).then(() => wait(abortGrace));

  const completed = complete({ hurry: hurry.signal, abort: abort.signal });
  const finished = await Promise.race([completed.then(() => true), outlasted.then(() => false)]);
  over.abort();
  return finished;
}
