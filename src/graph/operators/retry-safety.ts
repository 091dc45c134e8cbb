import type { OperatorNames } from './names.js';

/** How operators behave when an event that they have seen is sent again, because its work failed. */
export type RetrySafety =
  /** They emit at once, and pass a repeated event like any other. */
  | { readonly type: 'immediate' }
  /** They may emit later, but keep nothing from one event to the next. So each event can have a stream of its own. */
  | { readonly type: 'independent' }
  /** This one would drop the event, hold it with others, or lose its memory in a stream of one event. */
  | { readonly type: 'unsafe'; readonly operator: string }
  /** At least one of them has no names. */
  | { readonly type: 'unknown' };

const stateless = ['filter', 'finalize', 'ignoreElements', 'map', 'tap'];
const remembering = [
  'pairwise',
  'scanInternals',
  'skipUntil',
  'skipWhile',
  'takeUntil',
  'timeInterval',
  'withLatestFrom',
];
const waiting = ['catchError', 'expand', 'mergeInternals', 'mergeMap', 'observeOn', 'retry', 'switchMap', 'timeout'];

const immediate = new Set([...stateless, ...remembering]);
const independent = new Set([...stateless, ...waiting]);

export function retrySafety(operators: readonly OperatorNames[]): RetrySafety {
  // An operator that is built on others is the last of its names.
  const names = operators.flatMap((names) => names.toReversed());
  const allNamed = operators.every((names) => names.length > 0);
  if (allNamed && names.every((name) => immediate.has(name))) return { type: 'immediate' };

  const dependent = names.filter((name) => !independent.has(name));
  const unsafe = dependent.find((name) => !immediate.has(name)) ?? dependent[0];
  if (unsafe) return { type: 'unsafe', operator: unsafe.replace(/Internals$/, '') };
  return { type: allNamed ? 'independent' : 'unknown' };
}
