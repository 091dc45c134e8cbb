import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { eventually } from '../../src/testing/eventually.js';
import { hasExited, spawnTethered } from '../../src/testing/tether.js';

export const root = join(import.meta.dirname, '../..');
const tsx = pathToFileURL(createRequire(import.meta.url).resolve('tsx'));

export interface ProcessOptions {
  /** Added to this process's environment. `KUBECONFIG` is an empty file unless it is given here. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

// No test may fall back on the cluster of whoever runs it.
const environment = (env: NodeJS.ProcessEnv = {}) => ({
  ...process.env,
  KUBECONFIG: '/dev/null',
  KUBERNETES_SERVICE_HOST: undefined,
  TSX_TSCONFIG_PATH: join(root, 'tsconfig.json'),
  ...env,
});

function watch(child: ReturnType<typeof spawn>) {
  const seen = { stdout: '', stderr: '', output: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream]!.setEncoding('utf8').on('data', (text) => {
      seen[stream] += text;
      seen.output += text;
      if (process.env.WEIR_TEST_VERBOSE) process.stderr.write(text);
    });
  }
  const exited = once(child, 'close').then(([code, signal]) => ({
    code,
    signal,
    stdout: seen.stdout,
    stderr: seen.stderr,
    output: seen.output,
  }));
  return Object.assign(seen, { exited });
}

/** Runs a program to its end, and returns `{ code, signal, stdout, stderr, output }` whatever the code. */
export function run(program: string, args: string[], options: ProcessOptions & { stdin?: string | Uint8Array } = {}) {
  const child = spawn(program, args, { cwd: options.cwd, env: environment(options.env) });
  child.stdin.on('error', () => {}).end(options.stdin);
  return watch(child).exited;
}

/** Starts a program that stays up. It dies with the test process at the latest. */
export function start(program: string, args: string[], options: ProcessOptions = {}) {
  const child = spawnTethered(program, args, { cwd: options.cwd, env: environment(options.env) });
  const seen = watch(child);
  return Object.assign(seen, {
    pid: child.pid!,
    signal: (signal: NodeJS.Signals) => void child.kill(signal),

    /** Waits until the output matches, and returns the match. Fails at once, with the output, if the process ends first. */
    async waitFor(pattern: RegExp, timeout = 90_000) {
      await eventually(() => hasExited(child) || pattern.test(seen.output), { timeout }).catch(() => {});
      if (hasExited(child)) await seen.exited;
      const match = pattern.exec(seen.output);
      if (!match) throw new Error(`No ${pattern} in the output of ${[program, ...args].join(' ')}:\n${seen.output}`);
      return match;
    },

    /** Signals the process, and waits for its end. */
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      child.kill('SIGCONT');
      return seen.exited;
    },
  });
}

export type Started = ReturnType<typeof start>;

/** Node's arguments for running a TypeScript file from any folder. */
export const fromSource = (file: string) => [`--import=${tsx}`, join(root, file)];

export const runWeir = (args: string[], options?: Parameters<typeof run>[2]) =>
  run(process.execPath, [...fromSource('src/cli/main.ts'), ...args], options);

export const startWeir = (args: string[], options?: ProcessOptions) =>
  start(process.execPath, [...fromSource('src/cli/main.ts'), ...args], options);
