import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readDocuments } from '../src/formats/documents.js';
import { keyOf, type KubeObject } from '../src/index.js';
import { packSet } from '../src/slices/pack.js';
import { readState } from '../src/slices/state.js';
import { CatalogSource, ClusterServiceVersion, type Subscription } from '../src/types/olm/index.js';
import { PackageManifest } from '../src/types/olm/package-manifest.js';
import { ResourceSlice } from '../src/types/resource-slice.js';
import type { Rig } from './rig.js';

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

export const objectsIn = (text: string): KubeObject[] =>
  readDocuments(text, 'output').map(({ value }) => value as KubeObject);

export function smallMaps(namespace: string, count: number, prefix = 'map'): KubeObject[] {
  return times(count, (n) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace, name: `${prefix}-${n}` },
    data: { n: `${n}` },
  }));
}

/** Applies a set for each list of objects, and gives the seconds until every head says that it is ready. */
export function applySets(rig: Rig, namespace: string, contents: KubeObject[][]): Promise<number> {
  const sets = contents.map((objects, n) => packSet(objects, { name: `set-${n}`, namespace }));
  // A part has a `Ready` of its own, which comes long before its set's.
  const heads = new Set(sets.map(({ head }) => keyOf(head.metadata)));
  const isReady = (slice: ResourceSlice): boolean => heads.has(keyOf(slice.metadata)) && readState(slice).ready;
  return rig.timeUntil(ResourceSlice, sets.length, isReady, () =>
    rig.applyAll(sets.flatMap(({ head, parts }) => [...parts, head])),
  );
}

/** Copies of the example operator, each with a package, an API group and a CRD of its own. Returns their folders. */
export async function operators(rig: Rig, names: string[], version = '0.1.0'): Promise<string[]> {
  const folders = names.map((name) => join(rig.folder, name, version));
  for (const [index, folder] of folders.entries()) {
    await cp(join(import.meta.dirname, '../examples/greeter-operator', version), folder, { recursive: true });
    for (const file of (await readdir(folder, { recursive: true })).filter((name) => name.endsWith('.yaml'))) {
      const text = await readFile(join(folder, file), 'utf8');
      await writeFile(
        join(folder, file),
        text.replaceAll('greeter', names[index]).replaceAll('demo.weir.dev', `${names[index]}.weir.dev`),
      );
    }
  }
  return folders;
}

/** Returns once the catalog is ready. */
export async function publishCatalog(rig: Rig, namespace: string, bundles: string[]): Promise<void> {
  const catalog = objectsIn(await rig.weir('catalog', ...bundles, '--name=catalog', `--namespace=${namespace}`));
  const isReady = ({ metadata, status }: CatalogSource): boolean =>
    metadata.namespace === namespace && status?.connectionState?.lastObservedState === 'READY';
  await rig.timeUntil(CatalogSource, 1, isReady, () => rig.applyAll(catalog));
}

export function subscriptionTo(
  name: string,
  namespace: string,
  annotations: Record<string, string> = {},
): Subscription {
  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'Subscription',
    metadata: { namespace, name, annotations },
    spec: { name: `${name}-operator`, source: 'catalog', sourceNamespace: namespace },
  };
}

/** Publishes a catalog of that many operators. The function that it returns subscribes to all, and times them. */
export async function prepareSubscriptions(rig: Rig, namespace: string, count: number): Promise<() => Promise<number>> {
  const names = times(count, (n) => `${namespace}${n}`);
  const bundles = await operators(rig, names);
  // Weir lists a catalog's packages after it has become ready, which is no part of an install.
  const isListed = ({ metadata }: KubeObject): boolean => metadata.namespace === namespace;
  await rig.timeUntil(PackageManifest, count, isListed, () => publishCatalog(rig, namespace, bundles));
  const subscriptions = names.map((name) => subscriptionTo(name, namespace));
  const hasSucceeded = ({ metadata, status }: ClusterServiceVersion): boolean =>
    metadata.namespace === namespace && status?.phase === 'Succeeded';
  return () => rig.timeUntil(ClusterServiceVersion, count, hasSucceeded, () => rig.applyAll(subscriptions));
}
