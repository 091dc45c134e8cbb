import { connect, filter, groupBy, merge, mergeMap, takeLast, timer } from 'rxjs';
import type { MonoTypeOperatorFunction, SchedulerLike } from 'rxjs';

/** Up to this many sets, a run is too cheap to be worth putting off. */
const smallFleet = 20;
const millisecondsPerSet = 5;

/**
 * A run reads all of an operator's sets, and in a rollout they change all the time. So the key of an operator with many
 * is passed on once, after a wait that grows with their number, however often it has come meanwhile.
 */
export function paceLargeFleets(
  setsOf: (key: string) => number,
  scheduler: SchedulerLike,
): MonoTypeOperatorFunction<string> {
  const isLarge = (key: string): boolean => setsOf(key) > smallFleet;
  return connect((keys) =>
    merge(
      keys.pipe(filter((key) => !isLarge(key))),
      keys.pipe(
        filter(isLarge),
        groupBy((key) => key, { duration: ({ key }) => timer(setsOf(key) * millisecondsPerSet, scheduler) }),
        mergeMap((repeats) => repeats.pipe(takeLast(1))),
      ),
    ),
  );
}
