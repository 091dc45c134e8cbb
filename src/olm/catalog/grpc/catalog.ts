import { status, type ServiceError } from '@grpc/grpc-js';
import { createHash } from 'node:crypto';
import { readDocuments } from '../../../formats/documents.js';
import { messageOf } from '../../../types/errors.js';
import { assemble, type Declaration, type Deprecation } from '../assemble.js';
import { bundleOf, manifestsOf, type Bundle } from '../bundle.js';
import { compactor } from '../compact.js';
import { headsOf } from '../heads.js';
import { ByteBudget, limits } from '../limits.js';
import type { BundleRecord, ChannelEntry, Property, Revision } from '../model.js';
import { recordOf, requirementOf } from '../properties.js';
import { compressed, summaryOfManifests } from '../summary.js';
import { RegistryClient } from './client.js';
import type { BundleMessage, PackageMessage, Typed } from './protocol.js';

/** What `ListBundles` has said about one package. */
interface Listing {
  readonly bundles: Map<string, BundleRecord>;
  readonly channels: Map<string, Map<string, ChannelEntry>>;
  fault?: string;
}

/** These say nothing about the package that was asked for. */
const connectionFaults = [status.UNAVAILABLE, status.DEADLINE_EXCEEDED, status.CANCELLED];
const graphProperties = /^olm\.(gvk|gvk\.required|package\.required|constraint|deprecated)$/;

export function queryCatalog(address: string, last?: Revision, signal?: AbortSignal): Promise<Revision> {
  return RegistryClient.use(address, signal, async (registry) => {
    const hash = createHash('sha256');
    const budget = new ByteBudget(limits.catalog, 'the catalog');
    const listings = new Map<string, Listing>();
    const compact = compactor();
    let count = 0;
    for await (const { message, bytes } of registry.listBundles()) {
      if (++count > limits.graphNodes) throw new Error(`it has over ${limits.graphNodes} channel entries`);
      budget.spend(bytes.length);
      hash.update(bytes);
      const listing = listings.get(message.packageName) ?? { bundles: new Map(), channels: new Map() };
      listings.set(message.packageName, listing);
      note(listing, message, () => compact(recordFrom(message, address)));
    }

    const declarations: Declaration[][] = [];
    for (const [name, listing] of listings) {
      const described = await registry.getPackage(name).catch((error: ServiceError) => {
        if (connectionFaults.includes(error.code)) throw error;
        return `the server cannot describe it (${error.details})`;
      });
      hash.update(JSON.stringify(described));
      declarations.push(declarationsOf(name, listing, described, address));
    }
    const digest = `sha256:${hash.digest('hex')}`;
    return digest === last?.digest ? last : { digest, catalog: assemble(declarations.flat()) };
  });
}

function note(listing: Listing, message: BundleMessage, record: () => BundleRecord): void {
  const { csvName: name, channelName, replaces, skipRange } = message;
  const entries = listing.channels.get(channelName) ?? new Map<string, ChannelEntry>();
  listing.channels.set(channelName, entries);
  // A SQLite registry may send an entry once for each of its edges.
  const first = entries.get(name) ?? { name, ...(replaces && { replaces }), ...(skipRange && { skipRange }) };
  const edges = new Set([...(first.skips ?? []), ...message.skips, ...(replaces === first.replaces ? [] : [replaces])]);
  edges.delete('');
  entries.set(name, { ...first, ...(edges.size > 0 && { skips: [...edges] }) });
  try {
    if (!listing.bundles.has(name)) listing.bundles.set(name, record());
  } catch (error) {
    listing.fault ??= messageOf(error);
  }
}

function recordFrom(message: BundleMessage, address: string): BundleRecord {
  const { csvName, packageName, channelName, bundlePath, version, deprecation } = message;
  const parse = ({ type, value }: Typed): Property => {
    try {
      return { type, value: JSON.parse(value || 'null') };
    } catch (cause) {
      throw new Error(`property ${type} of bundle ${csvName} is not JSON`, { cause });
    }
  };
  const record = recordOf({ name: csvName, package: packageName, image: bundlePath }, [
    { type: 'olm.package', value: { packageName, version } },
    ...message.providedApis.map((value) => ({ type: 'olm.gvk', value })),
    ...message.requiredApis.map((value) => ({ type: 'olm.gvk.required', value })),
    ...message.dependencies
      .filter(({ type }) => type)
      .map(parse)
      .map(requirementOf),
    ...message.properties.filter(({ type }) => graphProperties.test(type)).map(parse),
  ]);
  return {
    ...record,
    ...(deprecation?.message && { deprecation: deprecation.message.trim() }),
    // With an image, `GetBundle` may answer with a made-up CSV that has no Deployments.
    ...(!bundlePath && { inlined: fetcher(address, { pkgName: packageName, channelName, csvName }) }),
  };
}

function fetcher(address: string, request: Parameters<RegistryClient['getBundle']>[0]) {
  return (signal?: AbortSignal): Promise<Bundle> =>
    RegistryClient.use(address, signal, async (registry) => {
      const { object, csvJson } = await registry.getBundle(request);
      const manifests = manifestsOf(object.flatMap((text, index) => readDocuments(text, `object ${index + 1}`)));
      const hasCsv = manifests.some(({ kind }) => kind === 'ClusterServiceVersion');
      return bundleOf(hasCsv ? manifests : [...manifestsOf(readDocuments(csvJson, 'csvJson')), ...manifests]);
    });
}

/** `ListBundles` leaves descriptions out. Each is asked for when it is first wanted, so that no install waits for them. */
function summarizer(address: string, request: Parameters<RegistryClient['getBundle']>[0]): BundleRecord['summary'] {
  let known: BundleRecord['summary'];
  const manifests = (registry: RegistryClient): Promise<string[]> =>
    registry.getBundle(request).then(
      ({ csvJson, object }) => [csvJson, ...object],
      (error: ServiceError) => {
        if (connectionFaults.includes(error.code)) throw error;
        return [];
      },
    );
  return async (signal) => {
    known ??= compressed(summaryOfManifests(await RegistryClient.use(address, signal, manifests)));
    return known();
  };
}

function declarationsOf(
  name: string,
  listing: Listing,
  described: PackageMessage | string,
  address: string,
): Declaration[] {
  if (typeof described === 'string') return [{ package: name, fault: described }];
  if (listing.fault !== undefined) return [{ package: name, fault: listing.fault }];
  const deprecations = [
    { of: 'package' as const, message: described.deprecation?.message },
    ...described.channels.map(({ name, deprecation }) => ({ of: 'channel', name, message: deprecation?.message })),
  ].filter((one): one is Deprecation & typeof one => Boolean(one.message));
  const channels = [...listing.channels].map(([name, entries]) => ({ name, entries: [...entries.values()] }));
  const headed = new Map(channels.flatMap((channel) => headsOf(channel).map((head) => [head, channel.name] as const)));
  const summarized = (bundle: BundleRecord): BundleRecord => {
    const channelName = headed.get(bundle.name);
    if (channelName === undefined) return bundle;
    return { ...bundle, summary: summarizer(address, { pkgName: name, channelName, csvName: bundle.name }) };
  };
  return [
    { defaultChannel: described.defaultChannelName },
    { deprecations },
    ...channels.map((channel) => ({ channel })),
    ...[...listing.bundles.values()].map((bundle) => ({ bundle: summarized(bundle) })),
  ].map((declared) => ({ package: name, ...declared }));
}
