/** When to try an object again. Times are in milliseconds. */

export interface Setback {
  message: string;
  /** Failures in a row. */
  count: number;
  retryAt: number;
}

/** A refused manifest is unlikely to mend by itself. A missing right or namespace often does. */
export function nextSetback(last: Setback | undefined, message: string, lasting: boolean, now: number): Setback {
  const count = (last?.count ?? 0) + 1;
  const [first, longest] = lasting ? [2000, 300_000] : [250, 30_000];
  return { message, count, retryAt: now + Math.min(longest, first * 2 ** (count - 1)) };
}

/** A streak of repairs, each undone soon after it was made. */
export interface Repairs {
  count: number;
  lastAt: number;
  /** When the last one was found undone. */
  undoneAt?: number;
}

/** A repair that lasts this long ends the streak. */
const peace = 10_000;
/** More repairs in a row than this are a fight. */
const tolerated = 5;

/** The streak on finding drift. */
export function undone(repairs: Repairs | undefined, now: number): Repairs {
  if (repairs?.undoneAt !== undefined) return repairs;
  return repairs && now < repairs.lastAt + peace
    ? { ...repairs, undoneAt: now }
    : { count: 0, lastAt: now, undoneAt: now };
}

export function repaired({ count }: Repairs, now: number): Repairs {
  return { count: count + 1, lastAt: now };
}

export function nextRepairAt({ count, lastAt }: Repairs): number {
  return count < tolerated ? lastAt : lastAt + Math.min(60_000, 1000 * 2 ** (count - tolerated));
}

/** When the fight will be over if nothing more happens. In the past if there is none. */
export function fightEndsAt({ count, lastAt, undoneAt }: Repairs): number {
  if (undoneAt !== undefined) return count >= tolerated ? Infinity : 0;
  return count > tolerated ? lastAt + peace : 0;
}
