import compare from 'semver/functions/compare.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import type { Version } from '../../../olm/resolve/channel.js';
import { blockingDependent, dependenciesOf, firstThatWorks } from '../../../olm/resolve/dependencies.js';
import type { Neighbourhood } from '../../../olm/resolve/neighbourhood.js';
import { firstInstalls, offerOf, unsatisfiable, upgrades, whyNoUpgrade } from '../../../olm/resolve/offers.js';
import type { Offer, SubscribedPackage } from '../../../olm/resolve/offers.js';
import { releaseOf } from '../../../olm/resolve/requirements.js';
import { isReached } from '../rollout/waves.js';
import type { Operator } from './operator.js';
import { isApproved } from './plans.js';
import type { ClusterState, HopCandidate } from './run.js';
import { failedDependency } from './subscriptions.js';

export interface HopQuery {
  readonly operator: Operator;
  readonly cluster: ClusterState;
  readonly subscribed: SubscribedPackage;
  readonly around: Neighbourhood;
  /** The highest version that a set or a ClusterServiceVersion has. It was approved when it was installed. */
  readonly recorded: Version | undefined;
  /** That, or the version that is found running if it is higher. */
  readonly highest: Version | undefined;
}

export type NextHops = { hops: HopCandidate[] } & Pick<
  ClusterState,
  'queued' | 'lostDependencies' | 'noUpgrade' | 'unresolved' | 'undecided' | 'error'
>;

/** A cluster's next hop, followed by as many later ones as the operator's hints ask for, or else why there is none. */
export function nextHops(query: HopQuery): NextHops {
  const { running } = query.operator;
  if (running instanceof Error)
    return running instanceof Refusal ? { hops: [], unresolved: running } : { hops: [], error: running };
  const found = orRefusal(() => findHops(query));
  // What is missing may be in a catalog that is still loading.
  return found instanceof Refusal ? { hops: [], unresolved: found, undecided: isLoading(query) } : found;
}

function findHops(query: HopQuery): NextHops {
  const { operator, cluster, subscribed, around } = query;
  const installed = cluster.installed?.release;
  const { offers, noUpgrade } = offersFor(query);
  // A user who asks to go back does not wait for the installed version to succeed or fail.
  if (offers.length === 0 || (cluster.health?.settled === false && !cluster.downgrades)) {
    const current =
      installed?.requires.length && !cluster.paused && !isLoading(query) && offerOf(subscribed, installed.name);
    const lostDependencies = current ? dependenciesOf(current, around).missing : [];
    return { hops: [], queued: offers[0], noUpgrade, lostDependencies };
  }

  const best = orRefusal(() => bestHop(query, offers, offers[0]!));
  if (best instanceof Refusal) {
    // A paused operator takes no hop, so it is no failure that it could not.
    if (cluster.paused) return { hops: [], queued: offers[0] };
    throw best;
  }
  const hops = [best];
  // Passing over a bundle must not lead to a version that a dependent cannot use, even on a first install.
  const accepted = installed ?? releaseOf(best.offer.record);
  const isFree = (offer: Offer): boolean => !blockingDependent(accepted, offer, around);
  while (hops.length <= operator.hints.lookahead) {
    const later = orRefusal(() =>
      bestHop(query, upgrades(subscribed, hops.at(-1)!.offer.record).filter(isFree), offers[0]!),
    );
    if (later instanceof Refusal) break;
    hops.push(later);
  }
  return { hops };
}

/**
 * What a cluster may take next, best first. One with no set starts at the operator's highest version, so that a new
 * cluster joins the others, and losing a set can neither downgrade the operator nor bypass an approval.
 */
function offersFor(query: HopQuery): { offers: Offer[] } & Pick<ClusterState, 'noUpgrade'> {
  const { operator, cluster, subscribed, around } = query;
  const installed = cluster.installed?.release;
  const highest = cluster.joinAt ?? query.highest;
  if (installed) {
    const all = cluster.downgrades ?? provedFirst(upgrades(subscribed, installed), cluster);
    if (all.length === 0) return { offers: [], noUpgrade: whyNoUpgrade(subscribed, installed) };
    const dependents = all.map((offer) => blockingDependent(installed, offer, around));
    const offers = all.filter((_, index) => !dependents[index]);
    if (offers.length > 0) return { offers };
    const [other, remedy] = cluster.downgrades ? ['earlier', 'take that back'] : ['later', 'upgrade that'];
    const message = `${dependents[0]!.name} can do with ${installed.name} and with no ${other} version on offer; ${remedy} first.`;
    return { offers, noUpgrade: { reason: 'RequiredByDependent', message } };
  }
  if (!highest) return { offers: firstInstalls(subscribed, operator.subscription?.spec.startingCSV) };
  const same = offerOf(subscribed, highest.name);
  const offers = same ? [same] : upgrades(subscribed, highest);
  if (offers.length > 0) return { offers };
  const [state, remedy] =
    highest === operator.running
      ? ['running', 'restore its ResourceSlice']
      : ['on record as installed', 'delete that ClusterServiceVersion'];
  throw unsatisfiable(
    `${highest.name} is ${state}, and the catalog has neither it nor an upgrade from it; choose a catalog that does, or ${remedy}.`,
  );
}

/** A later wave takes what the earlier ones have, though the catalog may have moved on since. */
function provedFirst(offers: readonly Offer[], { wave, installed }: ClusterState): readonly Offer[] {
  const isProved = ({ record }: Offer): number => Number(!wave || isReached(wave, record, installed?.release));
  return offers.toSorted((a, b) => isProved(b) - isProved(a));
}

/** The first of the offers whose dependencies can be met. */
function bestHop(query: HopQuery, offers: readonly Offer[], preferred: Offer): HopCandidate {
  const { operator, cluster, around, recorded, highest } = query;
  const [offer, dependencies] = firstThatWorks(
    offers,
    (option) => dependenciesOf(option, around, cluster.installed?.release),
    () => unsatisfiable('No later hop.'),
  );
  const { name, version } = offer.record;
  const installed = cluster.installed?.release;
  const from = installed ?? cluster.joinAt;
  const lagging = from && recorded && from.name !== recorded.name && compare(version, recorded.version) < 0;
  const downgrade = cluster.downgrades !== undefined;
  const needsPlan = downgrade || (!lagging && name !== recorded?.name);
  const previous = (from ?? highest)?.name;
  const needsOtherCatalog = dependencies.missing.some(({ source }) => source.uid !== offer.source.uid);
  return {
    cluster: cluster.name,
    purpose: 'hop',
    offer,
    ...(downgrade && { downgrade }),
    replaces: downgrade || previous === name ? undefined : previous,
    dependencies,
    failedDependency: failedDependency(name, dependencies.awaited, around),
    needsPlan,
    approved: !needsPlan || isApproved(operator, name),
    provisional: isLoading(query) && (offer !== preferred || needsOtherCatalog),
  };
}

function isLoading({ operator }: HopQuery): boolean {
  return operator.catalogs.some(({ settled }) => !settled);
}
