import compare from 'semver/functions/compare.js';
import SemVer from 'semver/classes/semver.js';
import type { CatalogPackage, Channel, ChannelEntry } from '../catalog/model.js';
import { listOf, Refusal } from '../refusal.js';
import { parseRange } from './range.js';

/** A ClusterServiceVersion's name and its version. Neither can be derived from the other. */
export interface Version {
  readonly name: string;
  readonly version: string;
}

/** The entries that may be installed, best first: the head, then what it replaces, less those that are skipped. */
export function installOrder(pkg: CatalogPackage, channel: Channel): ChannelEntry[] {
  const skipped = new Set(channel.entries.flatMap(({ name, skips = [] }) => skips.filter((other) => other !== name)));
  const replaced = new Set(channel.entries.map(({ replaces }) => replaces));
  const heads = channel.entries.filter(({ name }) => !replaced.has(name) && !skipped.has(name));
  const broken = (fault: string): Refusal =>
    new Refusal(
      'ErrorPreventedResolution',
      `Channel ${channel.name} of ${pkg.name} has ${fault}; fix its edges in the catalog.`,
    );
  if (heads.length > 1) throw broken(`several heads (${listOf(heads.map(({ name }) => name))})`);

  const byName = new Map(channel.entries.map((entry) => [entry.name, entry]));
  const chain = new Set<ChannelEntry>();
  for (let entry = heads[0]; entry; entry = byName.get(entry.replaces ?? '')) {
    if (chain.has(entry)) throw broken(`a cycle through ${entry.name}`);
    chain.add(entry);
  }
  if (chain.size === 0) throw broken('no head, since its entries form a cycle');
  return [...chain].filter(({ name }) => !skipped.has(name));
}

/** The entries that one hop from `installed` can reach, best first. */
export function upgradesFrom(
  pkg: CatalogPackage,
  channel: Channel,
  installed: Version & { package?: string },
): ChannelEntry[] {
  const order = installOrder(pkg, channel);
  // A package that was renamed may number its versions afresh.
  const isRenamed = (installed.package ?? pkg.name) !== pkg.name;
  // An open skipRange holds the entry's own version and later ones, so only what lies nearer the head counts.
  const position = order.findIndex(({ name }) => name === installed.name);
  return (position < 0 ? order : order.slice(0, position)).filter(({ name, replaces, skips, skipRange }) => {
    const { version } = pkg.bundles.get(name)!;
    // Publishers number a rebuild of 1.2.3 as 1.2.3-1, which sorts lower. A named edge to one is no downgrade.
    const named = replaces === installed.name || skips?.includes(installed.name);
    if (named) return isRenamed || new SemVer(version).compareMain(installed.version) >= 0;
    return compare(version, installed.version) >= 0 && parseRange(skipRange ?? '')?.(installed.version);
  });
}

/** The default channel, then the rest by name. */
export function channelsOf(pkg: CatalogPackage): Channel[] {
  const others = [...pkg.channels.keys()].filter((name) => name !== pkg.defaultChannel).sort();
  return [pkg.defaultChannel, ...others].map((name) => pkg.channels.get(name)!);
}
