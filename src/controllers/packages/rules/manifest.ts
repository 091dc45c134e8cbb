import rcompare from 'semver/functions/rcompare.js';
import { headsOf } from '../../../olm/catalog/heads.js';
import type { BundleSummary, CatalogPackage, Channel } from '../../../olm/catalog/model.js';
import { isLabelKey, isLabelValue } from '../../../types/names.js';
import { CatalogSource } from '../../../types/olm/index.js';
import { PackageManifest, type PackageChannel } from '../../../types/olm/package-manifest.js';

/** A package as one catalog has it. */
export interface Listing {
  readonly source: CatalogSource;
  readonly pkg: CatalogPackage;
  /** Those of its channels' heads, by name. */
  readonly summaries: ReadonlyMap<string, BundleSummary>;
}

/** Well below what etcd takes, in bytes of JSON. */
const largest = 512 * 1024;

export function manifestOf({ source, pkg, summaries }: Listing, name: string): PackageManifest {
  const { name: catalog, namespace = '', uid = '' } = source.metadata;
  const channels = [...pkg.channels.keys()]
    .sort()
    .flatMap((name) => channelOf(pkg, pkg.channels.get(name)!, summaries));
  const main = channels.find(({ name }) => name === pkg.defaultChannel) ?? channels[0];
  const { provider = {} } = main?.currentCSVDesc ?? {};
  const labels = {
    ...source.metadata.labels,
    provider: provider.name ?? '',
    'provider-url': provider.url ?? '',
    ...withPlatform(summaries.get(main?.currentCSV ?? '')?.labels ?? {}),
    catalog,
    'catalog-namespace': namespace,
  };
  return {
    apiVersion: PackageManifest.apiVersion,
    kind: PackageManifest.kind,
    metadata: {
      name,
      namespace,
      labels: Object.fromEntries(Object.entries(labels).filter(isLabel)),
      ownerReferences: [{ apiVersion: CatalogSource.apiVersion, kind: CatalogSource.kind, name: catalog, uid }],
    },
    spec: {},
    status: {
      catalogSource: catalog,
      catalogSourceNamespace: namespace,
      catalogSourceDisplayName: source.spec.displayName ?? '',
      catalogSourcePublisher: source.spec.publisher ?? '',
      packageName: pkg.name,
      provider,
      ...deprecationOf(pkg),
      defaultChannel: pkg.defaultChannel,
      channels: fitted(channels, main),
    },
  };
}

/** Nothing can be installed from a channel that has no head or several, so it is not offered. */
function channelOf(pkg: CatalogPackage, channel: Channel, summaries: Listing['summaries']): PackageChannel[] {
  const [head, ...others] = headsOf(channel);
  if (head === undefined || others.length > 0) return [];
  const entries = channel.entries
    .flatMap(({ skips, ...entry }) => {
      const bundle = pkg.bundles.get(entry.name)!;
      const shown = {
        ...entry,
        version: bundle.version,
        ...(skips && { skips: [...skips] }),
        ...deprecationOf(bundle),
      };
      return bundle.withdrawn ? [] : [shown];
    })
    .sort((a, b) => rcompare(a.version, b.version) || (a.name < b.name ? 1 : -1));
  const currentCSVDesc = { ...summaries.get(head)?.description, version: pkg.bundles.get(head)!.version };
  return [{ name: channel.name, currentCSV: head, currentCSVDesc, ...deprecationOf(channel), entries }];
}

const deprecationOf = ({ deprecation }: { deprecation?: string }): Pick<PackageChannel, 'deprecation'> =>
  deprecation ? { deprecation: { message: deprecation } } : {};

/** A package that is too large loses the long descriptions of its other channels, and then of its default one. */
function fitted(channels: PackageChannel[], main: PackageChannel | undefined): PackageChannel[] {
  const fits = (list: PackageChannel[]): boolean => Buffer.byteLength(JSON.stringify(list)) <= largest;
  const brief = ({ currentCSVDesc: { displayName, version, installModes } = {}, ...rest }: PackageChannel) => {
    return { ...rest, currentCSVDesc: { displayName, version, installModes } };
  };
  if (fits(channels)) return channels;
  const shorter = channels.map((channel) => (channel === main ? channel : brief(channel)));
  return fits(shorter) ? shorter : channels.map(brief);
}

/** A bundle that names no system or no processor is taken to run on Linux, or on amd64. */
function withPlatform(labels: BundleSummary['labels']): Record<string, string> {
  const unless = (aspect: string, usual: string): Record<string, string> => {
    const prefix = `operatorframework.io/${aspect}`;
    return Object.keys(labels).some((key) => key.startsWith(prefix)) ? {} : { [`${prefix}.${usual}`]: 'supported' };
  };
  return { ...labels, ...unless('os', 'linux'), ...unless('arch', 'amd64') };
}

/** OLM stores nothing, and so gets away with labels such as `provider: Example, Inc.`, which the server refuses. */
function isLabel([key, value]: [string, string]): boolean {
  return isLabelKey(key) && isLabelValue(value);
}
