import compare from 'semver/functions/compare.js';
import type { Subscription } from '../../types/olm/index.js';
import type { CatalogView } from '../catalog/catalogs.js';
import type { BundleRecord, CatalogPackage, Channel, ChannelEntry } from '../catalog/model.js';
import { annotations } from '../names.js';
import { listOf, orRefusal, Refusal } from '../refusal.js';
import { channelsOf, installOrder, upgradesFrom, type Version } from './channel.js';
import { parseRange, type Range } from './range.js';

/** A bundle, and where it was found. */
export interface Offer {
  readonly source: CatalogView;
  readonly channel: string;
  readonly record: BundleRecord;
}

/** What a Subscription follows: one package of one catalog, in some of its channels, within a range of versions. */
export interface SubscribedPackage {
  readonly source: CatalogView;
  readonly package: CatalogPackage;
  /** Best first. */
  readonly channels: readonly Channel[];
  readonly range?: { readonly text: string; readonly holds: Range };
}

export function unsatisfiable(message: string): Refusal {
  return new Refusal('ConstraintsNotSatisfiable', message);
}

/** Finds what a Subscription names, or refuses with what was asked for and what exists. */
export function subscribedPackage(subscription: Subscription, catalogs: readonly CatalogView[]): SubscribedPackage {
  const { name, channel: channelName } = subscription.spec;
  const source = sourceOf(subscription, catalogs);
  const label = `${source.namespace}/${source.name}`;
  const unreadable = (what: string, why = 'it is still loading'): Refusal =>
    new Refusal('ErrorPreventedResolution', `Fix ${what}, which cannot be read: ${why}`);
  if (!source.catalog) throw unreadable(`catalog ${label}`, source.error);

  const { packages, broken } = source.catalog;

  const pkg = packages.get(name);
  if (!pkg && broken.has(name)) throw unreadable(`package ${name} of catalog ${label}`, broken.get(name));
  if (!pkg) {
    const known = listOf(likeliestFirst([...packages.keys()], name));
    throw unsatisfiable(`Catalog ${label} has no package ${name}; set spec.name to one that it has: ${known}.`);
  }
  const channel = pkg.channels.get(channelName ?? '');
  if (channelName && !channel) {
    const known = listOf(
      channelsOf(pkg).map(({ name }) => name),
      30,
    );
    throw unsatisfiable(
      `Package ${name} has no channel ${channelName}; set spec.channel to one that it has: ${known}.`,
    );
  }
  return { source, package: pkg, channels: channel ? [channel] : channelsOf(pkg), range: rangeOf(subscription) };
}

export function findSource({ spec }: Subscription, catalogs: readonly CatalogView[]): CatalogView | undefined {
  return catalogs.find(({ name, namespace }) => name === spec.source && namespace === spec.sourceNamespace);
}

function sourceOf(subscription: Subscription, catalogs: readonly CatalogView[]): CatalogView {
  const source = findSource(subscription, catalogs);
  if (source) return source;
  const { spec, metadata } = subscription;
  const visible = listOf(catalogs.map(({ namespace, name }) => `${namespace}/${name}`));
  throw unsatisfiable(
    `Catalog ${spec.sourceNamespace}/${spec.source} is not among those visible from namespace ${metadata.namespace} ` +
      `(${visible}); create it, or correct spec.source and spec.sourceNamespace.`,
  );
}

/** A catalog has hundreds of packages and a message room for ten, so those that start like the name come first. */
function likeliestFirst(names: string[], wanted: string): string[] {
  const likeness = (name: string): number =>
    name.includes(wanted) ? wanted.length : [...`${wanted}\0`].findIndex((letter, at) => letter !== name[at]);
  return names.sort().sort((a, b) => likeness(b) - likeness(a));
}

function rangeOf({ metadata }: Subscription): SubscribedPackage['range'] {
  const text = metadata.annotations?.[annotations.version];
  if (text === undefined) return undefined;
  const holds = parseRange(text);
  if (holds) return { text, holds };
  throw unsatisfiable(
    `${annotations.version} is "${text}", which is not a range; write one like ">=1.2.0 <2.0.0" or "1.2.x".`,
  );
}

/** What a first install may take, best first. Never empty. */
export function firstInstalls(subscribed: SubscribedPackage, startingCSV?: string): Offer[] {
  const { package: pkg, channels, range } = subscribed;
  const where = channels.length === 1 ? `channel ${channels[0]!.name} of ${pkg.name}` : `package ${pkg.name}`;
  const namesIn = (offers: Offer[]): string => listOf(new Set(offers.map(({ record }) => record.name)));
  const all = offersOf(subscribed, (channel) => installOrder(pkg, channel));
  const offers = startingCSV
    ? offersOf(subscribed, ({ entries }) => entries.filter(({ name }) => name === startingCSV))
    : all;
  if (offers.length === 0) {
    throw unsatisfiable(
      startingCSV
        ? `${startingCSV} is not offered by ${where}; set spec.startingCSV to one that is: ${namesIn(all)}.`
        : `Every bundle in ${where} has been withdrawn; choose another channel.`,
    );
  }
  const allowed = offers.filter(
    ({ record }) => inRange(subscribed, record) || (startingCSV && leadsIntoRange(subscribed, record)),
  );
  if (allowed.length > 0) return allowed;
  throw unsatisfiable(
    `${annotations.version} is "${range?.text}", and ${where} offers only ${namesIn(offers)}; widen the range.`,
  );
}

/** What the next hop may take, best first. Empty at the latest known version. */
export function upgrades(subscribed: SubscribedPackage, installed: Version): Offer[] {
  return offersOf(subscribed, (channel) => upgradesFrom(subscribed.package, channel, installed)).filter(
    ({ record }) =>
      inRange(subscribed, record) || (!inRange(subscribed, installed) && leadsIntoRange(subscribed, record)),
  );
}

/** What a version above its range may go back to, best first. One that the channel skips is known to be bad, and comes last. */
export function downgrades(subscribed: SubscribedPackage, installed: Version): Offer[] {
  if (inRange(subscribed, installed) || leadsIntoRange(subscribed, installed)) return [];
  const entriesOf = (channel: Channel): ChannelEntry[] => [
    ...new Set([...installOrder(subscribed.package, channel), ...channel.entries]),
  ];
  const offers = orRefusal(() => offersOf(subscribed, entriesOf));
  if (offers instanceof Refusal) return [];
  return offers.filter(({ record }) => inRange(subscribed, record) && compare(record.version, installed.version) < 0);
}

/**
 * Why a version with no upgrade is not what the Subscription asks for. Undefined if it is: it heads its channel, or all
 * that follows lies outside the range.
 */
export function whyNoUpgrade(
  subscribed: SubscribedPackage,
  installed: Version,
): { reason: 'NoUpgradePath' | 'VersionOutOfRange' | 'NotInChannel'; message: string } | undefined {
  const { package: pkg, channels, range } = subscribed;
  const listing = channels.find(({ entries }) => entries.some(({ name }) => name === installed.name));
  const channel = listing ?? channels[0]!;
  const where = `channel ${channel.name} of ${pkg.name}`;
  const offered = offersOf({ ...subscribed, channels: [channel] }, () => installOrder(pkg, channel)).map(
    ({ record }) => record,
  );
  const position = offered.findIndex(({ name }) => name === installed.name);
  const later = (position < 0 ? offered : offered.slice(0, position)).find(
    (record) => inRange(subscribed, record) && compare(record.version, installed.version) > 0,
  );
  if (later) {
    const message = `Nothing in ${where} leads from ${installed.name} to ${later.name}; choose a channel that does, or add that edge to the catalog.`;
    return { reason: 'NoUpgradePath', message };
  }
  if (!inRange(subscribed, installed)) {
    const [back] = downgrades(subscribed, installed);
    const why = back
      ? `To go back to ${back.record.name}, set ${annotations.allowDowngrade} to "true".`
      : `Nor has ${where} an earlier version in it.`;
    const message = `${installed.name} is outside the range "${range?.text}" of ${annotations.version}, and no upgrade leads into it. ${why}`;
    return { reason: 'VersionOutOfRange', message };
  }
  const message = `${installed.name} is not in ${where}, which has no later version for it; it stays until there is one.`;
  return listing ? undefined : { reason: 'NotInChannel', message };
}

/** Any bundle of the package by name, whatever its channel. */
export function offerOf(subscribed: SubscribedPackage, name: string): Offer | undefined {
  const record = subscribed.package.bundles.get(name);
  return record && { source: subscribed.source, channel: subscribed.channels[0]!.name, record };
}

/** A broken channel is an error only if it is the best one. The others are a fallback. */
function offersOf(subscribed: SubscribedPackage, pick: (channel: Channel) => readonly ChannelEntry[]): Offer[] {
  const { source, package: pkg } = subscribed;
  return subscribed.channels
    .flatMap((channel, rank) => {
      const entries = rank === 0 ? pick(channel) : orRefusal(() => pick(channel));
      if (entries instanceof Refusal) return [];
      return entries.map(({ name }) => ({ source, channel: channel.name, record: pkg.bundles.get(name)! }));
    })
    .filter(({ record }) => !record.withdrawn);
}

function inRange({ range }: SubscribedPackage, { version }: Version): boolean {
  return range?.holds(version) ?? true;
}

/** An operator below its range may pass through the versions on the way to it. */
function leadsIntoRange(subscribed: SubscribedPackage, from: Version): boolean {
  return offersOf(subscribed, ({ entries }) => entries).some(
    ({ record }) => inRange(subscribed, record) && compare(record.version, from.version) > 0,
  );
}
