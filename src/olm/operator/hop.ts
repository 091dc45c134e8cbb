import { digest } from '../../slices/digest.js';
import { asRefusal, Refusal } from '../refusal.js';
import { blueprintOf } from '../render/blueprint.js';
import type { Version } from '../resolve/channel.js';
import { dependenciesOf, firstThatWorks, holderOf, type Dependencies } from '../resolve/dependencies.js';
import { firstInstalls, offerOf, unsatisfiable, upgrades, type Feed, type Offer } from '../resolve/offers.js';
import { releaseOf, type Release } from '../resolve/requirements.js';
import { assemble, type Assembly, type Inputs, type Material } from './assemble.js';
import { certificatesFor, type Certificates } from './certificates.js';
import type { Operator, Site } from './operator.js';
import { assertFitsCluster } from './preflight.js';
import type { Readers } from './readers.js';
import type { Recipe } from './records.js';

/** What every step of a decision works from. */
export interface Bench {
  readonly operator: Operator;
  readonly site: Site;
  readonly read: Readers;
  readonly now: number;
  readonly retiring?: boolean;
}

/** A set, and the certificates that must be issued before it may be written. */
export interface Prepared extends Assembly {
  readonly certificates: Certificates;
}

/** A site's next version, ready to be written or else refused. */
export interface Hop {
  readonly offer: Offer;
  readonly dependencies: Dependencies;
  readonly outcome: Prepared | Refusal;
}

/** Refusals that come from the bundle itself, so that a later one may be free of them. */
const passable = new Set(['InvalidInstallStrategy', 'RequirementsNotMet', 'StoredVersionDropped']);
const passOverLimit = 10;

/**
 * What a site may take next, best first. `known` is a version that the operator is on record as having: a site with
 * no set starts there, so that a new cluster joins the others, and a lost set is no way round an approval.
 */
export function optionsFor(
  { operator, site }: Bench,
  feed: Feed,
  known: Version | undefined,
): { offers: Offer[]; heldBy?: Release } {
  const installed = site.installed?.release;
  if (installed) {
    const all = upgrades(feed, installed);
    const holders = all.map(({ record }) =>
      holderOf(installed, releaseOf(record), operator.neighbourhood(site.cluster)),
    );
    const offers = all.filter((_, index) => !holders[index]);
    return { offers, heldBy: offers.length === 0 ? holders[0] : undefined };
  }
  if (!known) return { offers: firstInstalls(feed, operator.subscription?.spec.startingCSV) };
  const same = offerOf(feed, known.name);
  const offers = same ? [same] : upgrades(feed, known);
  if (offers.length > 0) return { offers };
  throw unsatisfiable(
    `${known.name} is on record as installed, and the catalog has neither it nor an upgrade from it; ` +
      'choose a catalog that does, or delete that ClusterServiceVersion.',
  );
}

/** Takes the best offer whose dependencies can be met. One that cannot be installed gives way to a later hop that can. */
export async function chooseHop(
  bench: Bench,
  feed: Feed,
  offers: readonly Offer[],
  replaces: string | undefined,
): Promise<Hop> {
  const around = bench.operator.neighbourhood(bench.site.cluster);
  const attempt = async (options: readonly Offer[]): Promise<Hop> => {
    const [offer, dependencies] = firstThatWorks(
      options,
      (option) => dependenciesOf(option, around),
      () => unsatisfiable('No later hop.'),
    );
    return { offer, dependencies, outcome: await prepareOffer(bench, offer, replaces) };
  };

  const first = await attempt(offers);
  // A dependency that is not installed yet is held to what its dependent has asked for.
  const accepted = bench.site.installed?.release ?? releaseOf(first.offer.record);
  const isFree = ({ record }: Offer): boolean => !holderOf(accepted, releaseOf(record), around);
  let hop: Hop | Refusal = first;
  for (let passed = 0; passed < passOverLimit && !(hop instanceof Refusal); passed++) {
    if (!(hop.outcome instanceof Refusal)) return hop;
    if (!passable.has(hop.outcome.reason)) break;
    hop = await attempt(upgrades(feed, hop.offer.record).filter(isFree)).catch(asRefusal);
  }
  return first;
}

/** Rejects if the bundle cannot be fetched, which may pass by itself. Resolves to a refusal if it cannot be installed. */
export async function prepareOffer(
  bench: Bench,
  offer: Offer,
  replaces: string | undefined,
): Promise<Prepared | Refusal> {
  const { operator, site, read } = bench;
  if (operator.scope instanceof Refusal) return operator.scope;
  const { csv, objects } = await read.bundle(offer).catch((cause: Error) => {
    throw unfetched(offer, cause);
  });
  const { record, source } = offer;
  try {
    const blueprint = blueprintOf(csv);
    const material: Material = {
      release: releaseOf(record),
      blueprint,
      shipped: objects,
      content: digest(JSON.stringify([blueprint, objects])),
      source: { name: source.name, namespace: source.namespace },
      replaces: replaces === record.name ? undefined : replaces,
    };
    const prepared = prepare(bench, material);
    if (!site.cluster) await assertFitsCluster(operator, material, read);
    return prepared;
  } catch (error) {
    return asRefusal(error);
  }
}

/** A reader that knows what to do has said so, after a semicolon. */
function unfetched({ source }: Offer, cause: Error): Error {
  const what = cause.message.replace(/\.$/, '');
  const advice = `; check that catalog ${source.namespace}/${source.name} can supply it, and Weir tries again`;
  return new Error(`${what}${what.includes('; ') ? '' : advice}.`, { cause });
}

export function prepare(bench: Bench, material: Material): Prepared {
  const { inputs, certificates } = inputsFor(bench, material.blueprint);
  return { ...assemble(bench.operator, material, inputs), certificates };
}

/** An operator that has lost its Subscription keeps the last one's config. */
export function inputsFor(
  { operator, site, now, retiring }: Bench,
  blueprint: Recipe['blueprint'],
): { inputs: Inputs; certificates: Certificates } {
  const { scope, subscription, labels } = operator;
  if (scope instanceof Refusal) throw scope;
  const { cluster, installed } = site;
  const config = subscription ? subscription.spec.config : installed?.recipe.config;
  const certificates = certificatesFor(operator, cluster, blueprint, now);
  return { inputs: { cluster, scope, config, labels, retiring, certificates: certificates.usable }, certificates };
}
