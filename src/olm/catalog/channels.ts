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
  const annotation = (name: string) => bundle.annotations[bundleAnnotation(name)]?.trim() || undefined;
  const required = (name: string, value = annotation(name)): string => {
    if (value === undefined) throw new Error(`metadata/annotations.yaml does not give ${bundleAnnotation(name)}`);
    return value;
  };
  const packageName = required('package');
  const defaultChannel = annotation('channel.default');
  const channels = required('channels', annotation('channels')?.replace(/^[,\s]+$/, '') || defaultChannel).split(',');
  const entry = entryOf(bundle.csv);
  return {
    package: packageName,
    version: recordOf({ name: entry.name, package: packageName }, propertiesOf(bundle, packageName)).version,
    channels: channels.map((channel) => channel.trim()).filter(Boolean),
    defaultChannel,
    entry,
    document: bundleDocument(bundle, packageName),
  };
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
