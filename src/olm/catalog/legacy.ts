import { z } from 'zod';
import { readDocuments } from '../../formats/documents.js';
import { messageOf } from '../../types/errors.js';
import type { Unstructured } from '../../types/object.js';
import { bundleOf, manifestsOf } from './bundle.js';
import { bundleDocument, entryOf, ownedCrds } from './describe.js';
import { checked } from './errors.js';
import type { ChannelEntry } from './model.js';
import { listOf } from './properties.js';

const Package = z.object({
  packageName: z.string().min(1),
  defaultChannel: z.string().nullish(),
  channels: listOf(z.object({ name: z.string(), currentCSV: z.string() })),
});
const CrdVersions = z.object({
  spec: z.object({
    version: z.string().nullish(),
    versions: listOf(z.object({ name: z.string(), served: z.boolean().nullish() })),
    validation: z.unknown().optional(),
  }),
});

const keys = ['customResourceDefinitions', 'clusterServiceVersions', 'packages'];

export const isLegacy = (data: Record<string, string>): boolean => keys.some((key) => key in data);

/** Turns the data of a ConfigMap in OLM's own format into a file-based catalog, less the packages that are broken. */
export function convertLegacy(data: Record<string, string>): { documents: object[]; broken: Map<string, string> } {
  const list = (key: string): unknown[] => {
    if (data[key] === undefined) throw new Error(`it has no key ${key}, and OLM's format needs ${keys.join(', ')}`);
    return readDocuments(data[key], key).flatMap(({ value }) => checked(z.array(z.unknown()), value, key));
  };
  // OLM knows an item's type from its key, so items get away with leaving it out.
  const manifests = (key: string, kind: string, apiVersionOf: (item: unknown) => string): Unstructured[] =>
    manifestsOf(
      list(key).map((item, index) => {
        const given = Object(item) as Partial<Unstructured>;
        const value = { ...given, apiVersion: given.apiVersion || apiVersionOf(item), kind: given.kind || kind };
        return { value, origin: `${key}, item ${index + 1}` };
      }),
    );
  const crds = manifests('customResourceDefinitions', 'CustomResourceDefinition', crdApiVersion);
  const csvs = manifests('clusterServiceVersions', 'ClusterServiceVersion', () => 'operators.coreos.com/v1alpha1');
  const csvsByName = new Map(csvs.map((csv) => [csv.metadata.name, csv]));

  const broken = new Map<string, string>();
  const documents = checked(z.array(Package), list('packages'), 'packages').flatMap((listed) => {
    try {
      return documentsOfPackage(listed, csvsByName, crds);
    } catch (error) {
      broken.set(listed.packageName, messageOf(error));
      return [];
    }
  });
  return { documents, broken };
}

function documentsOfPackage(
  { packageName, defaultChannel, channels: heads }: z.output<typeof Package>,
  csvs: ReadonlyMap<string, Unstructured>,
  crds: readonly Unstructured[],
): object[] {
  const channels = heads.map(({ name, currentCSV }) => {
    return { schema: 'olm.channel', package: packageName, name, entries: entriesFrom(currentCSV, csvs) };
  });
  const names = new Set(channels.flatMap(({ entries }) => entries.map(({ name }) => name)));
  const bundles = [...names]
    .flatMap((name) => csvs.get(name) ?? [])
    .map((csv) => bundleDocument(bundleOf([csv, ...crdsOf(csv, crds)]), packageName));
  return [{ schema: 'olm.package', name: packageName, defaultChannel }, ...channels, ...bundles];
}

/** Of several CRDs with one name, a CSV gets the one that serves most of the versions that it owns, or else the last. */
function crdsOf(csv: Unstructured, crds: readonly Unstructured[]): Unstructured[] {
  const owned = ownedCrds(csv);
  const fit = (crd: Unstructured): number =>
    owned.filter(({ name, version }) => name === crd.metadata.name && serves(crd, version ?? '')).length;
  return [...new Set(owned.map(({ name }) => name))].flatMap((name) => {
    const named = crds.filter(({ metadata }) => metadata.name === name);
    return named.sort((a, b) => fit(a) - fit(b)).slice(-1);
  });
}

function serves(crd: Unstructured, wanted: string): boolean {
  const { version, versions = [] } = CrdVersions.safeParse(crd).data?.spec ?? {};
  return version === wanted || versions.some(({ name, served }) => name === wanted && served !== false);
}

/** Only the older type has `version` or `validation` directly in its spec. */
function crdApiVersion(crd: unknown): string {
  const { version, validation } = CrdVersions.safeParse(crd).data?.spec ?? {};
  return `apiextensions.k8s.io/${version || validation ? 'v1beta1' : 'v1'}`;
}

/** A channel is its head and whatever can be reached from there. A missing head is listed, and so gets reported. */
function entriesFrom(head: string, csvs: ReadonlyMap<string, Unstructured>): ChannelEntry[] {
  const entries: ChannelEntry[] = [];
  const reached = new Set([head]);
  for (const name of reached) {
    const csv = csvs.get(name);
    const entry = csv ? entryOf(csv) : { name };
    entries.push(entry);
    for (const older of [entry.replaces ?? '', ...(entry.skips ?? [])]) if (csvs.has(older)) reached.add(older);
  }
  return entries;
}
