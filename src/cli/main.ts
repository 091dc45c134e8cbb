#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { messageOf } from '../types/errors.js';

// Left alone, V8 lets garbage grow to three times the live heap, which more than doubles the peak of a large catalog.
setFlagsFromString('--heap-growing-percent=50');

/** Only the command that is asked for is loaded, so `weir run` does not carry the demo. */
const commands = new Map<string, () => Promise<{ command: Command }>>([
  ['demo', () => import('./demo.js')],
  ['run', () => import('./run.js')],
  ['agent', () => import('./agent.js')],
  ['status', () => import('./status.js')],
  ['diff', () => import('./diff.js')],
  ['packages', () => import('./packages.js')],
  ['migrate', () => import('./migrate.js')],
  ['return-to-olm', () => import('./return-to-olm.js')],
  ['slice', () => import('./slice.js')],
  ['catalog', () => import('./catalog.js')],
  ['render', () => import('./render.js')],
  ['init', () => import('./init.js')],
  ['graph', () => import('./graph.js')],
]);

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string;
};
const program = new Command('weir').description('Takes OLM Subscriptions to running operators').version(version);

// A reader such as `head` may close the pipe early, which is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  const asked = commands.get(process.argv[2] ?? '');
  for (const load of asked ? [asked] : commands.values()) program.addCommand((await load()).command);
  await program.parseAsync();
} catch (error) {
  console.error(`weir: ${messageOf(error)}`);
  process.exitCode = 1;
}
