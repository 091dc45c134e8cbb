import compareBuild from 'semver/functions/compare-build.js';
import { bundleAnnotation, type Bundle } from './bundle.js';
import { bundleDocument, entryOf, propertiesOf } from './describe.js';
import type { ChannelEntry } from './model.js';
import { recordOf } from './properties.js';

/** A bundle, with the place that it claims in a catalog. */
export interface Member {
  readonly package: string;
  readonly version: string;
  readonly channels: readonly string[];
  readonly defaultChannel: string | undefined;
  readonly entry: ChannelEntry;
  readonly document: object;
}

export function memberOf(bundle: Bundle): Member {
  const packageName = annotationOf(bundle, 'package') ?? missing('package');
  const defaultChannel = annotationOf(bundle, 'channel.default');
  const channels = (annotationOf(bundle, 'channels') ?? '').split(/\s*,\s*/).filter(Boolean);
  if (channels.length === 0) missing('channels');
  const entry = entryOf(bundle.csv);
  return {
    package: packageName,
    version: recordOf({ name: entry.name, package: packageName }, propertiesOf(bundle, packageName)).version,
    channels,
    defaultChannel,
    entry,
    document: bundleDocument(bundle, packageName),
  };
}

function annotationOf({ annotations }: Bundle, name: string): string | undefined {
  const value = annotations[bundleAnnotation(name)] ?? '';
  if (typeof value === 'string') return value.trim() || undefined;
  // YAML has by now turned a channel named 4.10 into 4.1.
  throw new Error(`${bundleAnnotation(name)} is not text in metadata/annotations.yaml; put it in quotes`);
}

function missing(name: string): never {
  throw new Error(`metadata/annotations.yaml does not give ${bundleAnnotation(name)}`);
}

/** The file-based catalog that some bundles make up. The order in which they are given does not matter. */
export function documentsOfBundles(members: readonly Member[]): object[] {
  return [...new Set(members.map((member) => member.package))].sort().flatMap((name) => {
    const own = members
      .filter((member) => member.package === name)
      .sort((a, b) => compareBuild(a.version, b.version) || (a.entry.name < b.entry.name ? -1 : 1));
    const channels = [...new Set(own.flatMap((member) => member.channels))].sort();
    const defaultChannel =
      own.findLast(({ defaultChannel = '' }) => channels.includes(defaultChannel))?.defaultChannel ??
      own.at(-1)!.channels[0];
    return [
      { schema: 'olm.package', name, defaultChannel },
      ...channels.map((channel) => {
        const entries = own.filter((member) => member.channels.includes(channel)).map(({ entry }) => entry);
        return { schema: 'olm.channel', package: name, name: channel, entries: withOneHead(entries) };
      }),
      ...own.map(({ document }) => document),
    ];
  });
}

/**
 * Takes entries in version order. If their own edges leave several heads, each entry that none skips replaces the one
 * before it, so that every version has a way up. An edge to a bundle outside the channel lives on as a skip.
 */
export function withOneHead(entries: readonly ChannelEntry[]): readonly ChannelEntry[] {
  const names = new Set(entries.map(({ name }) => name));
  const skipped = new Set(entries.flatMap(({ skips = [] }) => skips));
  const replaced = new Set(entries.map(({ replaces }) => replaces));
  if (entries.filter(({ name }) => !skipped.has(name) && !replaced.has(name)).length <= 1) return entries;

  const chain = entries.filter(({ name }) => !skipped.has(name));
  return entries.map((entry) => {
    const previous = chain[chain.indexOf(entry) - 1];
    if (!previous) return entry;
    const { replaces, skips = [] } = entry;
    const lost = replaces !== undefined && (!names.has(replaces) || skipped.has(replaces));
    return { ...entry, replaces: previous.name, ...(lost && { skips: [...new Set([...skips, replaces])] }) };
  });
}
