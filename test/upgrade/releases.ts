import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { shell } from '../package/checkout.js';
import { fromSource, root, run, temporaryFolder } from '../support/index.js';

/** A version of Weir, as a user meets it: a command and CRDs. */
export interface Release {
  /** Node's arguments for the command. */
  command: string[];
  /** Paths of manifests. */
  crds: string[];
}

const releasedCommit = '7a88050c432842361cbd3b3aac2c5a9d57f58f5b';

const crdsIn = (checkout: string) =>
  readdirSync(join(checkout, 'deploy/crds'))
    .filter((name) => name !== 'kustomization.yaml')
    .map((name) => join(checkout, 'deploy/crds', name));

export const current: Release = { command: fromSource('src/cli/main.ts'), crds: crdsIn(root) };

let built: Promise<Release> | undefined;

/** A folder with the first release's files, from this repository's history. */
export async function checkOutFirstRelease() {
  const folder = temporaryFolder();
  await shell(`git archive ${releasedCommit} | tar -x -C '${folder}'`, root);
  return folder;
}

/** Builds the release with the dependencies that it locked. It needs the npm registry. */
async function build(): Promise<Release> {
  const folder = await checkOutFirstRelease();
  await shell('node scripts/setup.js && node scripts/build.js --cli', folder);
  return { command: [join(folder, 'dist/cli/main.js')], crds: crdsIn(folder) };
}

/** The first release, filled in before the enclosing suite's first test. The suite is skipped if git lacks it. */
export function useFirstRelease(): Release {
  const release = {} as Release;
  before(async function buildFirstRelease() {
    this.timeout(20 * 60_000);
    const found = await run('git', ['cat-file', '-e', releasedCommit], { cwd: root }).catch(() => undefined);
    if (found?.code !== 0) {
      console.log(`    Skipped. It needs a git clone with commit ${releasedCommit} (git fetch --unshallow).`);
      this.skip();
    }
    Object.assign(release, await (built ??= build()));
  });
  return release;
}
