import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { eventually } from './eventually.js';
import { hasExited, spawnTethered, terminate } from './tether.js';

export interface ServerOptions {
  /** The file that takes the server's output. Its last lines explain a failed start. */
  log: string;
  env?: NodeJS.ProcessEnv;
  /** Throws or returns `false` until the server can be used. */
  ready: () => Promise<unknown>;
}

/** Starts a server that dies with this process, and waits until it is ready. */
export async function startServer(
  program: string,
  args: string[],
  { log, env, ready }: ServerOptions,
): Promise<ChildProcess> {
  const output = openSync(log, 'w');
  // Go's collector costs much of a short-lived server's CPU at its default setting.
  const child = spawnTethered(program, args, { output, env: { GOGC: '300', ...process.env, ...env } });
  closeSync(output);
  try {
    await eventually(() => hasExited(child) || ready(), { timeout: 180_000 });
    if (hasExited(child)) throw new Error(`it exited with ${child.exitCode ?? child.signalCode}`);
    return child;
  } catch (error) {
    await terminate(child);
    const tail = readFileSync(log, 'utf8').trim().split('\n').slice(-8).join('\n');
    throw new Error(`${basename(program)} did not start: ${(error as Error).message}\n${tail}`, { cause: error });
  }
}
