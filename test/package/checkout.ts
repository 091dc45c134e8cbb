import { expect } from 'chai';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, temporaryFolder } from '../support/index.js';

/** A suite that installs packages from the npm registry, and takes minutes. */
export function describePackaging(title: string, body: () => void) {
  describe(title, function () {
    this.timeout(20 * 60_000);
    body();
  });
}

/** A copy of the work tree as a clone would have it: no dependencies, no build, and nothing beside it. */
export function freshCheckout() {
  const folder = join(temporaryFolder(), 'weir');
  const listing = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root });
  const files = String(listing)
    .split('\0')
    .filter((file) => file && existsSync(join(root, file)));
  for (const file of files) cpSync(join(root, file), join(folder, file));
  return folder;
}

/** Runs a line of shell as a user would, fails unless it succeeds, and returns its standard output. */
export async function shell(line: string, cwd: string) {
  // The npm that runs these tests describes this project in the environment, which an inner npm must not inherit.
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(package|lifecycle|config_(local_)?prefix)/.test(name),
  );
  const PATH = process.env.PATH.split(':')
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(':');
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    PATH,
    npm_config_prefer_offline: 'true',
  };
  const { code, stdout, output } = await run('/bin/sh', ['-ec', line], { cwd, env });
  expect(code, `${line}\n${output}`).to.equal(0);
  return stdout;
}

let tarball: Promise<string> | undefined;

/** The path of what `npm pack` makes of a fresh checkout. */
export function packed() {
  return (tarball ??= (async () => {
    const checkout = freshCheckout();
    const [{ filename }] = JSON.parse(await shell('npm pack --json', checkout));
    return join(checkout, filename);
  })());
}
