// Installs the locked dependencies unless they are all there, so that each npm script works in a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const read = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));

const isInstalled = ([folder, { version, optional }]) =>
  folder === '' ||
  optional ||
  (existsSync(join(root, folder, 'package.json')) && read(folder, 'package.json').version === version);

if (!Object.entries(read('package-lock.json').packages).every(isInstalled)) {
  console.error('Installing dependencies with npm ci');
  // An outer npm hands its own flags down through the environment, and some of them would defeat this install.
  const overrides = ['--include=dev', '--global=false', '--dry-run=false'];
  const quiet = ['--no-audit', '--no-fund', '--loglevel=error'];
  // Standard output stays clean for the command that follows, as `npm pack --json` needs.
  const options = { cwd: root, stdio: ['ignore', 2, 2] };
  process.exitCode = spawnSync('npm', ['ci', '--ignore-scripts', ...overrides, ...quiet], options).status ?? 1;
}
