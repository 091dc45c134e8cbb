import { run, start } from '../../support/process.js';

/** Runs a program, fails with its output unless it succeeds, and returns its standard output. */
export async function succeed(program: string, args: string[], options = {}) {
  // `start` ties the program's life to the test's, and has no input.
  const { code, stdout, output } = await (options.stdin
    ? run(program, args, options)
    : start(program, args, options).exited);
  if (code !== 0) throw new Error(`${[program, ...args].join(' ')}: ${output.trim()}`);
  return stdout;
}
