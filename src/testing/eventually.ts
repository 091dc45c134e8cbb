import { setTimeout as sleep } from 'node:timers/promises';

export interface EventuallyOptions {
  /** Milliseconds until the last failure is thrown. Defaults to 45,000. */
  timeout?: number;
}

/**
 * Runs `check` until it neither throws nor returns `false`, and returns its result. For waits on real servers; a vertex
 * is tested on virtual time.
 */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeout = 45_000 }: EventuallyOptions = {},
): Promise<Exclude<T, false>> {
  const deadline = performance.now() + timeout;
  for (let pause = 10; ; pause = Math.min(pause * 1.5, 250)) {
    try {
      const result = await check();
      if (result !== false) return result as Exclude<T, false>;
      throw new Error(`Still false after ${timeout} ms: ${check.toString()}`);
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}
