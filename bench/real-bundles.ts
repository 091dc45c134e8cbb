import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import semver from 'semver';
import { readBundleFolder } from '../src/olm/catalog/folder.js';
import { readCatalog } from '../src/olm/catalog/paths.js';
import { parseCsv } from '../src/olm/render/csv.js';
import { allNamespaces } from '../src/olm/render/placement.js';
import { render } from '../src/olm/render/render.js';
import { releaseOf } from '../src/olm/resolve/requirements.js';
import { times } from './workloads.js';

export interface RealBundle {
  folder: string;
  package: string;
  /** Whether it is installed for its own namespace. If not, it is for all. */
  ownNamespace: boolean;
  provides: readonly string[];
}

const builtInGroups = /^(v1|(apps|policy|[a-z.]+\.k8s\.io)\/v1)$/;

/** It throws for a bundle that needs another operator, or an API that plain Kubernetes lacks. */
async function standingAlone(folder: string): Promise<RealBundle> {
  const { catalog } = await readCatalog([folder]);
  const release = releaseOf([...[...catalog.packages.values()][0].bundles.values()][0]);
  const bundle = await readBundleFolder(folder);
  const { installModes, nativeAPIs = [] } = bundle.csv.spec as {
    installModes: { type: string; supported: boolean }[];
    nativeAPIs?: unknown[];
  };
  const ownNamespace = installModes.some(({ type, supported }) => type === 'OwnNamespace' && supported);
  const objects = render(parseCsv(bundle.csv), bundle.objects, {
    namespace: 'own',
    targets: [ownNamespace ? 'own' : allNamespaces],
  });
  const isPlain = [...objects, ...bundle.objects].every(({ apiVersion }) => builtInGroups.test(apiVersion));
  if (!isPlain || release.requires.length > 0 || nativeAPIs.length > 0) throw new Error('It does not stand alone.');
  return { folder, package: release.package, ownNamespace, provides: release.provides };
}

/**
 * From a folder of `PACKAGE/VERSION/`, the newest bundles that stand alone and share no API. Of more than `count`, it
 * takes some at even steps through the alphabet, since neighbours are often one vendor's near copies.
 */
export async function realBundles(root: string, count: number): Promise<RealBundle[]> {
  const usable: RealBundle[] = [];
  for (const name of (await readdir(root)).sort()) {
    const [newest] = semver.rsort((await readdir(join(root, name))).filter((version) => semver.valid(version)));
    const bundle = newest && (await standingAlone(join(root, name, newest)).catch(() => undefined));
    if (bundle && !usable.some(({ provides }) => provides.some((api) => bundle.provides.includes(api)))) {
      usable.push(bundle);
    }
  }
  const taken = Math.min(count, usable.length);
  return times(taken, (n) => usable[Math.floor((n * usable.length) / taken)]);
}
