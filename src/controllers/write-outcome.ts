import { done, failed, type Attempt, type Outcome } from '../index.js';

/** Retries the key if a write failed. The failure names the observer, which has logged and counted it already. */
export function outcomeOfWrites(attempts: readonly Attempt[]): Outcome {
  for (const { write, result } of attempts)
    if (result.type === 'failed') return { ...failed(result.error), vertex: write.verb };
  return done;
}
