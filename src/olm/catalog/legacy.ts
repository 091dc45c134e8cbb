import { z } from 'zod';
import { readDocuments } from '../../formats/documents.js';
import type { Unstructured } from '../../types/object.js';
import { bundleOf, manifestsOf } from './bundle.js';
import { bundleDocument, entryOf, ownedCrdNames } from './describe.js';
import { checked } from './errors.js';
import type { ChannelEntry } from './model.js';
import { listOf } from './properties.js';

const Package = z.object({
  packageName: z.string().min(1),
  defaultChannel: z.string().nullish(),
  channels: listOf(z.object({ name: z.string(), currentCSV: z.string() })),
});

const keys = ['customResourceDefinitions', 'clusterServiceVersions', 'packages'];

export const isLegacy = (data: Record<string, string>): boolean => keys.some((key) => key in data);

/** Turns the data of a ConfigMap in OLM's own format into a file-based catalog. */
export function documentsOfLegacy(data: Record<string, string>): object[] {
  const list = (key: string): unknown[] => {
    if (data[key] === undefined) throw new Error(`it has no key ${key}, and OLM's format needs ${keys.join(', ')}`);
    return readDocuments(data[key], key).flatMap(({ value }) => checked(z.array(z.unknown()), value, key));
  };
  const byName = (key: string): Map<string, Unstructured> => {
    const manifests = manifestsOf(list(key).map((value, index) => ({ value, origin: `${key}, item ${index + 1}` })));
    return new Map(manifests.map((manifest) => [manifest.metadata.name, manifest]));
  };
  const crds = byName('customResourceDefinitions');
  const csvs = byName('clusterServiceVersions');

  return checked(z.array(Package), list('packages'), 'packages').flatMap(({ packageName, defaultChannel, ...rest }) => {
    const channels = rest.channels.map(({ name, currentCSV }) => {
      return { schema: 'olm.channel', package: packageName, name, entries: entriesFrom(currentCSV, csvs) };
    });
    const names = new Set(channels.flatMap(({ entries }) => entries.map(({ name }) => name)));
    const bundles = [...names]
      .flatMap((name) => csvs.get(name) ?? [])
      .map((csv) => bundleOf([csv, ...[...new Set(ownedCrdNames(csv))].flatMap((name) => crds.get(name) ?? [])]))
      .map((bundle) => bundleDocument(bundle, packageName));
    return [{ schema: 'olm.package', name: packageName, defaultChannel }, ...channels, ...bundles];
  });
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
