import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { dirname } from 'node:path';

// No exit handler runs in a process that is killed, but the kernel does close its pipes. So each thing that must not
// outlive its owner has a shell beside it, which blocks on a pipe from the owner and cleans up when that pipe closes.
const killGroupOnHangUp = 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';
const removeOnHangUp = 'read _ || rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }';

export interface TetherOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** Where standard output and standard error go: a file descriptor, or by default a pipe each. */
  output?: number | 'pipe' | 'ignore';
}

/** Starts a program that dies with this process, however this process ends. Ctrl-C in the terminal does not reach it. */
export function spawnTethered(program: string, args: readonly string[], options: TetherOptions = {}): ChildProcess {
  const { output = 'pipe', ...rest } = options;
  const stdio: StdioOptions = ['pipe', output, output];
  return spawn('/bin/sh', ['-c', killGroupOnHangUp, 'sh', program, ...args], { ...rest, stdio, detached: true });
}

export function hasExited(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}

/** Signals a process and waits until it is gone. */
export async function terminate(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
  if (hasExited(child)) return;
  child.kill(signal);
  await once(child, 'exit');
}

export interface TetheredFolder {
  readonly path: string;
  remove(): Promise<void>;
  /** Lets the folder outlive this process. */
  keep(): Promise<void>;
}

/** Makes a folder, named `prefix` and a random ending, that is removed when this process ends. */
export async function tetheredFolder(prefix: string): Promise<TetheredFolder> {
  await mkdir(dirname(prefix), { recursive: true });
  const path = await mkdtemp(prefix);
  const guard = spawn('/bin/sh', ['-c', removeOnHangUp, 'sh', path], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  const exited = once(guard, 'exit');
  const release = async (message: string): Promise<void> => {
    if (guard.stdin.writable) guard.stdin.end(message);
    await exited;
  };
  return { path, remove: () => release(''), keep: () => release('keep\n') };
}
