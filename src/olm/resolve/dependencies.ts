import compare from 'semver/functions/compare.js';
import type { Subscription } from '../../types/olm/index.js';
import type { CatalogView } from '../catalog/catalogs.js';
import type { CatalogPackage, Constraint } from '../catalog/model.js';
import { listOf, orRefusal, Refusal } from '../refusal.js';
import { channelsOf } from './channel.js';
import { givesUp, handoversTo, rivalsOf, takesOver } from './handovers.js';
import type { Neighbourhood } from './neighbourhood.js';
import { subscribedPackage, firstInstalls, unsatisfiable, upgrades, type Offer } from './offers.js';
import { apiName, assertEvaluable, describe, meets, packagesAndApisOf, releaseOf } from './requirements.js';
import type { Release } from './requirements.js';

/** What has to happen before a bundle can be installed. */
export interface Dependencies {
  /** Bundles that need a Subscription. Each of those then sees to its own dependencies. */
  readonly missing: readonly Offer[];
  /** Packages to wait for, the missing ones included. */
  readonly awaited: readonly string[];
  /** The installed versions of other packages that have to give up one of its APIs first. */
  readonly handovers: readonly string[];
  /** The dependencies that take over an API of the version that it replaces. */
  readonly heirs: readonly Release[];
}

/** Ends a search through a catalog whose dependencies branch without end. */
const searchLimit = 2_000;

/** Finds a provider for each of a bundle's requirements, or refuses with the one that cannot be met. */
export function dependenciesOf(root: Offer, around: Neighbourhood, replaced?: Release): Dependencies {
  const own = releaseOf(root.record);
  let tried = 0;

  /** `path` holds the dependents that led here. `needsBack` names those of them that this release depends on in turn. */
  const search = (
    offer: Offer,
    path: readonly Release[],
  ): Omit<Dependencies, 'handovers'> & { needsBack: Set<string> } => {
    const release = releaseOf(offer.record);
    if (++tried > searchLimit)
      throw unsatisfiable(`The dependencies of ${root.record.name} branch too widely; subscribe to them yourself.`);
    assertEvaluable(release);
    assertSoleProvider(release, around);
    const chosen = [...path, release];
    const found = {
      missing: [] as Offer[],
      awaited: [] as string[],
      heirs: [] as Release[],
      needsBack: new Set<string>(),
    };

    // A namespace gets one version of a package, so the version that meets the most needs comes first.
    const needsMetBy = ({ record }: Offer): number =>
      release.requires.filter((need) => meets(releaseOf(record), need)).length;

    for (const constraint of release.requires) {
      const known = chosen.find((other) => meets(other, constraint));
      if (known) {
        if (path.includes(known)) found.needsBack.add(known.package);
        continue;
      }
      const installed = packagesAndApisOf(constraint)
        .flatMap((name) => around.offering(name))
        .find(({ installed }) => installed && meets(installed, constraint));
      if (installed) {
        if (!installed.applied) found.awaited.push(installed.installed!.package);
        continue;
      }

      const options = providersOf(constraint, offer.source, around)
        .filter(({ record }) => !chosen.some((other) => other.package === record.package))
        .sort((a, b) => needsMetBy(b) - needsMetBy(a));
      const [provider, { needsBack }] = firstThatWorks(
        options,
        (option) => search(option, chosen),
        () => unmet(release, constraint, around),
      );
      const provided = releaseOf(provider.record);
      chosen.push(provided);
      if (!subscriberTo(provided.package, around)) found.missing.push(provider);
      // A dependency that takes over an API cannot be installed before this hop, so it is awaited only until it is
      // ready to go.
      const isHeir = takesOver(provided, replaced, own);
      if (isHeir) found.heirs.push(provided);
      const isAwaited = isHeir
        ? !around
            .offering(provided.package)
            .some(({ standingBy }) => standingBy && takesOver(standingBy, replaced, own))
        : // Two operators that need each other would wait for ever.
          !needsBack.has(release.package);
      if (isAwaited) found.awaited.push(provided.package);
      needsBack.forEach((name) => found.needsBack.add(name));
    }
    return found;
  };

  const { missing, awaited, heirs } = search(root, []);
  // A dependency that has an API to give up is waited for by the handover, which lets it go first.
  const givers = rivalsOf(own, around).map(({ rival }) => rival.installed!.package);
  const others = [...new Set(awaited)].filter((name) => !givers.includes(name));
  return { missing, awaited: others, heirs, handovers: handoversTo(own, replaced, around) };
}

/** The first option that is not refused, with its result. Failing that, throws the best option's refusal. */
export function firstThatWorks<Option, Result>(
  options: readonly Option[],
  attempt: (option: Option) => Result,
  whenNone: () => Refusal,
): [Option, Result] {
  let first: Refusal | undefined;
  for (const option of options) {
    const result = orRefusal(() => attempt(option));
    if (!(result instanceof Refusal)) return [option, result];
    first ??= result;
  }
  throw first ?? whenNone();
}

/** The operator that needs the installed release and can use neither the next one nor an heir to its APIs, if there is one. */
export function blockingDependent(installed: Release, offer: Offer, around: Neighbourhood): Release | undefined {
  const isInherited = (constraint: Constraint): boolean => {
    const waiting = packagesAndApisOf(constraint).flatMap((name) =>
      around.offering(name).flatMap(({ standingBy }) => standingBy ?? []),
    );
    const dependencies = orRefusal(() => dependenciesOf(offer, around, installed));
    const brought = dependencies instanceof Refusal ? [] : dependencies.heirs;
    return [...waiting, ...brought].some((heir) => meets(heir, constraint));
  };
  return strandedDependent(installed, releaseOf(offer.record), around, isInherited);
}

/** An operator that needs something of `installed` which `next` lacks, and which no other inherits. */
export function strandedDependent(
  installed: Release,
  next: Release,
  around: Neighbourhood,
  isInherited: (constraint: Constraint) => boolean = () => false,
): Release | undefined {
  const isLost = (constraint: Constraint): boolean =>
    meets(installed, constraint) && !meets(next, constraint) && !isInherited(constraint);
  return [installed.package, ...installed.provides]
    .flatMap((name) => around.requiring(name))
    .map(({ approved, installed }) => approved ?? installed)
    .find((other) => other?.requires.some(isLost));
}

function assertSoleProvider(release: Release, around: Neighbourhood): void {
  for (const { api, rival } of rivalsOf(release, around)) {
    if (givesUp(rival, api, around)) continue;
    throw unsatisfiable(
      `${release.name} provides ${api}, as ${rival.installed?.name} in this namespace does already; remove one of them.`,
    );
  }
}

export function subscriberTo(name: string, around: Neighbourhood): Subscription | undefined {
  return around.offering(name).find(({ subscription }) => subscription?.spec.name === name)?.subscription;
}

/** Bundles that would meet a constraint, best first: subscribed packages, the dependent's catalog, then the rest. */
function providersOf(constraint: Constraint, preferred: CatalogView, around: Neighbourhood): Offer[] {
  const wanted = packagesAndApisOf(constraint);
  const mayHelp = (pkg: CatalogPackage): boolean =>
    wanted.includes(pkg.name) ||
    (!constraint.package &&
      [...pkg.bundles.values()].some(({ providedApis }) => providedApis.some((api) => wanted.includes(apiName(api)))));

  const offers = [...new Set([preferred, ...around.catalogs])].flatMap((source) =>
    [...(source.catalog?.packages.values() ?? [])]
      .filter(mayHelp)
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((pkg) => {
        const reachable = orRefusal(() => reachableIn(source, pkg, around));
        return reachable instanceof Refusal ? [] : reachable;
      }),
  );
  const subscribed = ({ record }: Offer): number => Number(subscriberTo(record.package, around) !== undefined);
  return offers
    .filter(({ record }) => meets(releaseOf(record), constraint))
    .sort((a, b) => subscribed(b) - subscribed(a));
}

/** A namespace holds one version of a package, so one that is there already can only move up, and along its own channels. */
function reachableIn(source: CatalogView, pkg: CatalogPackage, around: Neighbourhood): Offer[] {
  const subscription = subscriberTo(pkg.name, around);
  const floor = around.offering(pkg.name).find(({ installed }) => installed)?.installed;
  const subscribed = subscription
    ? subscribedPackage(subscription, around.catalogs)
    : { source, package: pkg, channels: channelsOf(pkg) };
  if (subscribed.source.uid !== source.uid || (floor && upgrades(subscribed, floor).length === 0)) return [];
  return firstInstalls(subscribed).filter(({ record }) => !floor || compare(record.version, floor.version) > 0);
}

function unmet(release: Release, constraint: Constraint, around: Neighbourhood): Refusal {
  const needs = `${release.name} needs ${describe(constraint)}${constraint.failureMessage ? ` (${constraint.failureMessage})` : ''}`;
  const [present] = packagesAndApisOf(constraint).flatMap((name) => around.offering(name));
  if (present?.subscription) {
    const at = present.installed ? `, now at ${present.installed.name},` : '';
    return unsatisfiable(
      `${needs}, and Subscription ${present.subscription.metadata.name}${at} leads to no such version; change it.`,
    );
  }
  if (present?.installed)
    return unsatisfiable(`${needs}, and ${present.installed.name} is installed; remove that first.`);
  const unread = around.catalogs
    .filter(({ catalog }) => !catalog || packagesAndApisOf(constraint).some((name) => catalog.broken.has(name)))
    .map(({ namespace, name }) => `${namespace}/${name}`);
  const advice =
    unread.length > 0 ? `fix what cannot be read of ${listOf(unread)}, or add one that does` : 'add one that does';
  return unsatisfiable(`${needs}, which no catalog visible from this namespace offers; ${advice}.`);
}
