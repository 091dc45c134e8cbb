import { ensurePrograms, type ProgramSet } from '../../src/testing/programs.js';

/**
 * Gives the enclosing suite an extra program, by a function that finds it or throws an error that says how to get it.
 * The suite is then skipped with that line, or fails if `WEIR_TEST_STRICT` is set.
 */
export function useExtra<T extends object>(find: () => T | Promise<T>): T {
  const found = {} as T;
  before(async function findExtraProgram() {
    this.timeout(20 * 60_000);
    try {
      Object.assign(found, await find());
    } catch (error) {
      if (process.env.WEIR_TEST_STRICT) throw error;
      console.log(`    Skipped. ${(error as Error).message.split('\n')[0]}`);
      this.skip();
    }
  });
  return found;
}

/** The paths of a set of programs, installed if need be. They are filled in before the suite's first test. */
export function usePrograms<Program extends string>(set: ProgramSet<Program>) {
  return useExtra(() => ensurePrograms(set));
}
