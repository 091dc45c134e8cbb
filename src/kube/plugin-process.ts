import { spawn } from 'node:child_process';
import type { SchedulerLike } from 'rxjs';
import { onAbort } from '../graph/lazy-abort.js';
import { after } from '../graph/time.js';
import type { ExecConfig } from './kubeconfig-schema.js';

interface Run {
  /** How an error begins. */
  name: string;
  /** The request, as JSON. */
  info: string;
  /** Whether the plugin gets standard input. */
  interactive: boolean;
  /** It does not apply at a terminal, where a login takes as long as the person does. */
  timeout: number;
  scheduler: SchedulerLike;
  signal: AbortSignal;
}

const longestOutput = 1024 * 1024;

export const atTerminal = (): boolean => Boolean(process.stdin.isTTY || process.stderr.isTTY);

/** Runs an exec plugin and returns its output. Its prompts and complaints go straight to standard error. */
export async function runPlugin({ command, args, env, installHint }: ExecConfig, run: Run): Promise<string> {
  const { name, info, interactive, timeout, scheduler, signal } = run;
  const variables = Object.fromEntries((env ?? []).map(({ name, value }) => [name, value ?? '']));
  // A process group of its own lets a plugin be stopped with all that it started, but costs it the terminal.
  const detached = !atTerminal() && process.platform !== 'win32';
  const child = spawn(command, args ?? [], {
    env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    detached,
  });
  let resolve!: (output: string) => void;
  let reject!: (error: Error) => void;
  const outcome = new Promise<string>((...settle) => ([resolve, reject] = settle));
  const stop = (why: string): void => {
    reject(new Error(`${name} ${why}.`));
    child.stdout.destroy();
    try {
      if (detached && child.pid) process.kill(-child.pid, 'SIGKILL');
      else if (child.pid) child.kill('SIGKILL');
    } catch {
      // It has ended by itself.
    }
  };
  const abandon = (): void => stop('was stopped, since the client has closed');

  let output = '';
  child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    if ((output += chunk).length > longestOutput) stop('printed more than 1 MiB');
  });
  child.on('error', ({ code }: NodeJS.ErrnoException) => {
    const hint = installHint ? `\n${installHint.trim().replace(/(?![\n\t])\p{Cc}/gu, '')}` : '';
    reject(new Error(code === 'ENOENT' ? `${name} is not installed.${hint}` : `${name} cannot be run: ${code}.`));
  });
  child.on('close', (code, killedBy) => {
    if (code === 0) resolve(output);
    else reject(new Error(`${name} ended with ${killedBy ?? `exit code ${code}`}. See its standard error.`));
  });

  const timer = atTerminal() ? undefined : after(timeout, scheduler, () => stop(`did not answer within ${timeout} ms`));
  const stopListening = onAbort(signal, abandon);
  process.on('exit', abandon);
  try {
    return await outcome;
  } finally {
    timer?.unsubscribe();
    stopListening();
    process.off('exit', abandon);
  }
}
